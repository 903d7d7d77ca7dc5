#ifndef HLOKIT_HLO_IR_MODULE_H_
#define HLOKIT_HLO_IR_MODULE_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "hlo/ir/computation.h"

namespace hlokit {

class NameTable;

// A part of the entry's result that shares its buffer with a part of a parameter. An index is a
// path through nested tuples.
struct InputOutputAlias {
  Dims output_index;
  int64_t parameter_number = 0;
  Dims parameter_index;
  bool must_alias = false;
  bool operator==(const InputOutputAlias&) const = default;
};

// A program: computations, one of which is the entry.
class Module {
 public:
  // `file` is what errors name as their place.
  explicit Module(std::string name, std::string file = "<module>");
  ~Module();

  const std::string& name() const { return name_; }
  const std::string& file() const { return file_; }

  // What follows the name on the HloModule line, verbatim.
  std::span<const VerbatimAttribute> attributes() const { return attributes_; }
  // Empty if absent.
  std::string_view attribute(std::string_view name) const;
  // Empty text erases.
  void SetAttribute(std::string_view name, std::string text);
  // Whether the order of each computation's instructions is the order in which they run.
  bool is_scheduled() const { return attribute("is_scheduled") == "true"; }
  void set_is_scheduled(bool scheduled) { SetAttribute("is_scheduled", scheduled ? "true" : ""); }
  // Needs: a verified module.
  std::vector<InputOutputAlias> input_output_aliases() const;

  // What we carry along without understanding it.
  struct Unmodelled {
    std::string stack_frames;  // The tables from `FileNames` on, as text.
    std::string proto_fields;  // In wire format.
  };
  const Unmodelled& unmodelled() const { return unmodelled_; }
  void set_unmodelled(Unmodelled unmodelled) { unmodelled_ = std::move(unmodelled); }

  // In the order they were added.
  std::span<Computation* const> computations() const { return computations_; }
  // All computations, each after those that it calls.
  std::vector<Computation*> CalleesFirst() const;

  Computation* entry() const { return entry_; }
  void set_entry(Computation* entry, bool is_explicit = true);
  // False if the text had no ENTRY, so that its last computation stands in.
  bool has_explicit_entry() const { return has_explicit_entry_; }

  // `name` is a suggestion, made unique in the module.
  Computation* AddComputation(std::string_view name);
  // A copy of `original`, under a name of its own. If it belongs to another module, so that its
  // callees are not here, they are copied too.
  Computation* AddClone(const Computation& original);
  // Deletes the computations that the entry does not reach. Returns how many.
  int RemoveDeadComputations();

  std::unique_ptr<Module> Clone() const;

 private:
  friend class Computation;
  std::string UniqueInstructionName(std::string_view suggestion);

  std::string name_;
  std::string file_;
  std::vector<std::unique_ptr<Computation>> storage_;
  std::vector<Computation*> computations_;
  Computation* entry_ = nullptr;
  bool has_explicit_entry_ = false;
  std::vector<VerbatimAttribute> attributes_;
  Unmodelled unmodelled_;
  std::unique_ptr<NameTable> computation_names_;
  std::unique_ptr<NameTable> instruction_names_;  // Built on first use: reading does not need it.
};

}  // namespace hlokit

#endif  // HLOKIT_HLO_IR_MODULE_H_
