#include "hlo/text/parser.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "hlo/ir/verifier.h"
#include "hlo/text/computation_parser.h"
#include "hlo/text/shape_text.h"
#include "support/status_macros.h"

namespace hlokit {
namespace {

bool ReadVerbatimAttributes(Lexer& lexer, std::vector<VerbatimAttribute>& attributes) {
  while (lexer.Try(',')) {
    std::string_view name;
    std::string_view text;
    if (!lexer.Name(name) || !lexer.Expect('=') || !lexer.Value(text)) return false;
    attributes.push_back({std::string(name), std::string(text)});
  }
  return true;
}

std::string Unindented(std::string_view text) {
  std::string lines;
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    absl::StrAppend(&lines, absl::StripAsciiWhitespace(line), "\n");
  }
  absl::StripTrailingAsciiWhitespace(&lines);
  return lines;
}

// Tables such as `FileNames 1 "model.py" 2 "layers.py"`, which metadata refers to.
bool ReadStackFrames(Lexer& lexer, std::string& tables) {
  constexpr std::string_view kTitles[] = {"FileNames", "FunctionNames", "FileLocations",
                                          "StackFrames"};
  const size_t start = lexer.Mark();
  while (true) {
    const std::string_view rows = lexer.TextFrom(start);
    const size_t title_start = lexer.Mark();
    const std::string_view title = lexer.Word();
    const bool known =
        std::ranges::count(kTitles, title) > 0 && lexer.Peek() != '{' && lexer.Peek() != '(';
    if (title.empty() || !(known || absl::ascii_isdigit(lexer.Peek()))) {
      lexer.Rewind(title_start);
      tables = Unindented(rows);
      return true;
    }
    while (absl::ascii_isdigit(lexer.Peek())) {
      int64_t id = 0;
      std::string_view row;
      if (!lexer.Integer(id) || !lexer.Value(row)) return false;
    }
  }
}

// `(x: f32[2], y: f32[2]) -> f32[2]`, if it is there. The instructions repeat the parameters.
bool ReadSignature(Lexer& lexer, std::optional<Shape>& result) {
  std::string_view parameters;
  return lexer.Peek() != '(' ||
         (lexer.Bracketed(parameters) && lexer.Expect("->") && ReadShape(lexer, result.emplace()));
}

// XLA names a module that has no HloModule line after its entry. Skims a copy of the lexer.
std::string ImpliedModuleName(Lexer lexer) {
  std::string_view entry = "main";
  for (bool is_entry = false; !is_entry;) {
    is_entry = lexer.TryWord("ENTRY");
    std::string_view name;
    std::string_view body;
    std::optional<Shape> result;
    if (!lexer.Name(name) || !ReadSignature(lexer, result) || !lexer.Bracketed(body)) break;
    entry = name;
  }
  return absl::StrCat("module_", entry);
}

std::unique_ptr<Module> ReadHeader(Lexer& lexer, const std::string& file) {
  std::string_view name;
  std::vector<VerbatimAttribute> attributes;
  Module::Unmodelled unmodelled;
  if (lexer.TryWord("HloModule")) {
    if (!lexer.Value(name) || !ReadVerbatimAttributes(lexer, attributes) ||
        !ReadStackFrames(lexer, unmodelled.stack_frames)) {
      return nullptr;
    }
  }
  auto module =
      std::make_unique<Module>(name.empty() ? ImpliedModuleName(lexer) : std::string(name), file);
  for (VerbatimAttribute& attribute : attributes) {
    module->SetAttribute(attribute.name, std::move(attribute.text));
  }
  module->set_unmodelled(std::move(unmodelled));
  return module;
}

Computation* ReadComputation(ParseContext& context) {
  Lexer& lexer = context.lexer;
  const size_t start = lexer.Mark();
  std::string_view name;
  std::optional<Shape> result;
  if (!lexer.Name(name) || !ReadSignature(lexer, result)) return nullptr;
  if (context.computations.contains(name)) {
    lexer.Fail(start, absl::StrCat("computation ", name, " is already defined"));
    return nullptr;
  }
  Computation* computation = context.module->AddComputation(name);
  computation->set_location(lexer.LocationOf(start));
  Computation::Unmodelled unmodelled;
  if (!ComputationParser(context, *computation).ReadBody() ||
      !ReadVerbatimAttributes(lexer, unmodelled.attributes)) {
    return nullptr;
  }
  computation->set_unmodelled(std::move(unmodelled));
  context.computations.emplace(name, computation);

  if (const Shape& found = computation->root()->shape();
      result && !result->EqualsIgnoringLayout(found)) {
    lexer.Fail(start, absl::StrCat("computation ", name, " is declared to return ",
                                   result->ToStringWithoutLayout(), ", but its root has shape ",
                                   found.ToStringWithoutLayout()));
    return nullptr;
  }
  return computation;
}

bool AtInstruction(Lexer& lexer) {
  const size_t start = lexer.Mark();
  std::string_view name;
  const bool found = lexer.TryWord("ROOT") || (lexer.Name(name) && lexer.Try('='));
  lexer.Rewind(start);
  return found;
}

bool ReadComputations(ParseContext& context) {
  Lexer& lexer = context.lexer;
  Module& module = *context.module;
  if (AtInstruction(lexer)) {
    module.set_entry(module.AddComputation("main"), /*is_explicit=*/false);
    Computation& entry = *module.entry();
    if (!ComputationParser(context, entry).ReadLooseInstructions()) return false;
    // XLA takes a lone fusion for a scheduled module.
    if (entry.root()->op() == Op::kFusion && entry.size() == std::ssize(entry.parameters()) + 1) {
      module.set_entry(&entry, /*is_explicit=*/true);
      module.set_is_scheduled(true);
    }
    return true;
  }
  if (lexer.AtEnd()) return lexer.FailExpecting("a computation");
  while (!lexer.AtEnd()) {
    const size_t start = lexer.Mark();
    if (lexer.TryWord("HloModule")) {
      return lexer.Fail(start, "a second HloModule starts here: a file holds one module");
    }
    const bool is_entry = lexer.TryWord("ENTRY");
    if (is_entry && module.has_explicit_entry()) {
      return lexer.Fail(start, "the module has a second ENTRY computation");
    }
    Computation* computation = ReadComputation(context);
    if (computation == nullptr) return false;
    if (!module.has_explicit_entry()) module.set_entry(computation, is_entry);
  }
  return true;
}

bool CheckEntryLayout(Lexer& lexer, const Module& module) {
  const std::optional<EntryLayout> layout =
      EntryLayout::Parse(module.attribute("entry_computation_layout"));
  return !layout || layout->Fits(*module.entry()) ||
         lexer.Fail(
             module.entry()->location(),
             absl::StrCat("entry_computation_layout does not match the parameters and result of ",
                          module.entry()->name(),
                          module.has_explicit_entry()
                              ? ": correct or delete it"
                              : ", and there is no ENTRY: is the file truncated?"));
}

void WarnOfElidedConstants(const Module& module, std::vector<std::string>& warnings) {
  std::vector<const Instruction*> elided;
  for (const Computation* computation : module.computations()) {
    for (const Instruction* instruction : computation->instructions()) {
      if (instruction->is_elided()) elided.push_back(instruction);
    }
  }
  if (elided.empty()) return;
  const std::string message =
      absl::StrCat(elided.size(), elided.size() == 1 ? " constant is" : " constants are",
                   " elided as {...}; made-up values stand in, so results differ from the original "
                   "program's. Dump with --xla_dump_large_constants=true to keep them");
  warnings.emplace_back(elided[0]->Error(absl::StatusCode::kInvalidArgument, message).message());
}

// XLA writes the entry last, so a dump that is cut between two computations is a valid module.
void WarnOfMissingEntry(const Module& module, std::vector<std::string>& warnings) {
  if (!module.is_scheduled() || module.has_explicit_entry()) return;
  const std::string message =
      absl::StrCat("a scheduled module has no ENTRY, so ", module.entry()->name(),
                   " stands in: is the file truncated?");
  warnings.emplace_back(
      module.entry()->root()->Error(absl::StatusCode::kInvalidArgument, message).message());
}

// A cut can look like any other mistake: half of a name is not defined.
absl::Status ExplainFailure(Lexer& lexer, std::string_view text) {
  std::string message(lexer.status().message());
  const std::string_view whole = absl::StripTrailingAsciiWhitespace(text);
  const bool is_on_last_line = whole.find('\n', text.size() - lexer.remaining()) == whole.npos;
  const bool is_open =
      !whole.ends_with('}') || std::ranges::count(whole, '{') > std::ranges::count(whole, '}');
  if (!message.ends_with("truncated?")) {
    if (!is_on_last_line || !is_open) return lexer.status();
    message += "; the file ends on this line: is it truncated?";
  }
  return Invalid(message, " Logs and terminals cut long text; --xla_dump_to writes all of it");
}

}  // namespace

absl::StatusOr<std::unique_ptr<Module>> ParseModule(std::string_view text,
                                                    const ParseOptions& options) {
  ParseContext context = {.lexer = Lexer(text, options.file)};
  Lexer& lexer = context.lexer;
  if (lexer.AtEnd()) lexer.Fail(0, "the input is empty: expected an HloModule");
  HLOKIT_RETURN_IF_ERROR(lexer.status());

  std::unique_ptr<Module> module = ReadHeader(lexer, options.file);
  context.module = module.get();
  if (module == nullptr || !ReadComputations(context) || !CheckEntryLayout(lexer, *module)) {
    return ExplainFailure(lexer, text);
  }
  HLOKIT_RETURN_IF_ERROR(VerifyInput(*module, options.warnings));
  if (options.warnings != nullptr) {
    WarnOfMissingEntry(*module, *options.warnings);
    WarnOfElidedConstants(*module, *options.warnings);
  }
  return module;
}

}  // namespace hlokit
