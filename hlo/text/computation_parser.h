#ifndef HLOKIT_HLO_TEXT_COMPUTATION_PARSER_H_
#define HLOKIT_HLO_TEXT_COMPUTATION_PARSER_H_

#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "hlo/ir/attribute_table.h"
#include "hlo/ir/module.h"
#include "hlo/text/lexer.h"

namespace hlokit {

// What the parsers of one module's computations share.
struct ParseContext {
  Lexer lexer;
  Module* module = nullptr;
  // Those that have been read to their end, by their names in the text.
  absl::flat_hash_map<std::string_view, Computation*> computations;
  // How many instructions and inline computations enclose the one being read.
  int nesting = 0;
};

// Reads the instructions of one computation. On false, the lexer holds the error.
class ComputationParser {
 public:
  ComputationParser(ParseContext& context, Computation& computation)
      : context_(context), lexer_(context.lexer), computation_(computation) {}

  // `{ instructions }`
  bool ReadBody();
  // Instructions up to the end of the text, as when pasted from a dump. An operand that has a shape
  // but no definition becomes a parameter.
  bool ReadLooseInstructions();

 private:
  using Operands = absl::InlinedVector<Instruction*, 4>;

  bool Finish();
  bool ReadInstruction();
  // All that follows the shape. An operand written in place has no name and no attributes.
  Instruction* ReadOperation(size_t start, std::string_view name, std::optional<Shape> shape);
  bool ReadArguments(Op op, Operands& operands, Instruction::Unmodelled& unmodelled);
  bool ReadOperand(Operands& operands);
  bool ReadElementSuffixes(Instruction*& operand);
  bool AtPlainOperands();
  bool ReadParameterNumber(Instruction& parameter);
  bool ReadConstant(Instruction& constant);
  bool InferOmittedShape(size_t start, Instruction& instruction);

  bool ReadAttribute(Instruction& instruction);
  bool ReadModelledValue(AttrKind kind, AttrValue& value);
  bool ReadVerbatimAttribute(std::string_view name, Instruction& instruction);
  bool ReadCallee(Computation*& callee);
  bool ReadReference(Instruction*& instruction);
  bool Nest(size_t start);

  ParseContext& context_;
  Lexer& lexer_;
  Computation& computation_;
  bool is_loose_ = false;
  absl::flat_hash_map<std::string_view, Instruction*> instructions_;
  // What `%tuple#1` stands for.
  absl::flat_hash_map<std::pair<Instruction*, int64_t>, Instruction*> elements_;
  std::vector<std::pair<int64_t, Instruction*>> numbered_parameters_;
};

}  // namespace hlokit

#endif  // HLOKIT_HLO_TEXT_COMPUTATION_PARSER_H_
