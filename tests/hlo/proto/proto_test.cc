#include "hlo/proto/proto.h"

#include <algorithm>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "catch2/catch_test_macros.hpp"
#include "hlo/load_module.h"
#include "hlo/text/printer.h"
#include "tests/support/inputs.h"

namespace hlokit {
namespace {

template <typename T>
T ValueOrFail(absl::StatusOr<T> result) {
  if (!result.ok()) FAIL(result.status().message());
  return *std::move(result);
}

// The wire format, spelled out here so that these tests do not rest on our own .proto.
std::string Varint(uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}
std::string Field(uint64_t number, uint64_t value) { return Varint(number << 3) + Varint(value); }
std::string Field(uint64_t number, const std::string& bytes) {
  return Varint(number << 3 | 2) + Varint(bytes.size()) + bytes;
}

// `y = f32[2] negate(x)`, with `extra` among its fields.
std::string NegateProto(const std::string& extra, const std::string& module_extra = "") {
  const std::string shape = Field(3, Field(2, 11) + Field(3, 2));
  const std::string x = Field(1, "x") + Field(2, "parameter") + shape + Field(35, 1);
  const std::string y =
      Field(1, "y") + Field(2, "negate") + shape + Field(35, 2) + Field(36, 1) + extra;
  return Field(1, "m") + Field(3, Field(1, "e") + Field(2, x) + Field(2, y) + Field(6, 2)) +
         module_extra;
}

TEST_CASE("no instruction has the id of a computation") {
  const std::string text = ValueOrFail(WriteProto(*ParseOrFail(R"(
    callee { a = f32[] parameter(0) ROOT b = f32[] negate(a) }
    ENTRY main { x = f32[] parameter(0) ROOT y = f32[] call(x), to_apply=callee })"),
                                                  {.encoding = ProtoEncoding::kText}));
  std::set<std::string_view> ids;
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    if (absl::StrContains(line, " id: ")) ids.insert(line.substr(line.find("id: ")));
  }
  CHECK(ids.size() == 6);
}

TEST_CASE("a repeated name takes none that is in use") {
  const auto module = ValueOrFail(ReadProto(ValueOrFail(WriteProto(*ParseOrFail(R"(
    first { ROOT x = f32[] parameter(0) }
    second { ROOT x = f32[] parameter(0) }
    ENTRY main {
      x.1 = f32[] parameter(0)
      y = f32[] call(x.1), to_apply=first
      ROOT z = f32[] call(y), to_apply=second
    })")))));
  CHECK(module->entry()->parameters()[0]->name() == "x.1");
}

TEST_CASE("XLA's field numbers are read, bare or wrapped") {
  const std::string bare = NegateProto(Field(7, Field(2, "neg")));
  for (const std::string& bytes : {bare, Field(1, bare), Field(1, Field(1, bare))}) {
    const LoadedModule loaded = ValueOrFail(LoadModuleFromBytes(bytes, "dump.bin"));
    CHECK(PrintInstruction(*loaded.module->entry()->root()) ==
          R"(%y = f32[2]{0} negate(%x), metadata={op_name="neg"})");
    CHECK_FALSE(loaded.module->entry()->root()->IsOpaque());
  }
}

TEST_CASE("what newer XLA writes on every dot and comparison is understood") {
  const auto read = [](const std::string& order) {
    const std::string text = absl::StrCat(R"(name: "m" computations { name: "e" root_id: 2
      instructions { name: "a" opcode: "parameter" id: 1 shape { element_type: F32 } }
      instructions { name: "b" opcode: "compare" id: 2 shape { element_type: PRED }
                     operand_ids: [1, 1] comparison_direction: "LT" block_scaling_config {}
                     comparison_order: ")",
                                          order, "\" } }");
    return ValueOrFail(ReadProto(text, {.encoding = ProtoEncoding::kText}));
  };
  CHECK_FALSE(read("PARTIAL")->entry()->root()->IsOpaque());
  CHECK(read("PARTIAL")->entry()->root()->text(Attr::kType).empty());
  CHECK(read("TOTAL")->entry()->root()->text(Attr::kType) == "TOTALORDER");
  CHECK(read("OTHER")->entry()->root()->IsOpaque());
}

TEST_CASE("unknown fields are written back once, and make their instruction opaque") {
  const std::string future = Field(999, "future");
  for (const std::string& bytes :
       {NegateProto(future), NegateProto(Field(7, Field(2, "neg") + future)),
        NegateProto("", future)}) {
    const LoadedModule loaded = ValueOrFail(LoadModuleFromBytes(bytes, "m.pb"));
    const bool in_instruction = !bytes.ends_with(future);
    CHECK(loaded.module->entry()->root()->MayHaveSideEffects() == in_instruction);
    CHECK(loaded.warnings.size() == (in_instruction ? 1 : 0));
    const std::string written = ValueOrFail(WriteProto(*loaded.module->Clone()));
    CHECK(absl::StrContains(written, future));
    CHECK(written.find(future) == written.rfind(future));
  }
}

// The words of an instruction, sorted, since a proto does not keep the order of attributes.
std::vector<std::string> Words(const Instruction* instruction) {
  std::vector<std::string> words =
      absl::StrSplit(PrintInstruction(*instruction), absl::ByAnyChar(", "));
  std::ranges::sort(words);
  return words;
}

TEST_CASE("every attribute survives each message and encoding") {
  const auto original = ParseFileOrFail("tests/support/every_op.hlo");
  for (const ProtoEncoding encoding : {ProtoEncoding::kBinary, ProtoEncoding::kText}) {
    for (const ProtoMessage message : {ProtoMessage::kHloModuleProto, ProtoMessage::kHloProto}) {
      const LoadedModule loaded = ValueOrFail(LoadModuleFromBytes(
          ValueOrFail(WriteProto(*original, {encoding, message})), "no_extension"));
      CHECK(loaded.warnings.empty());
      CHECK(loaded.module->unmodelled().stack_frames == original->unmodelled().stack_frames);
      CHECK(loaded.module->input_output_aliases() == original->input_output_aliases());
      REQUIRE(loaded.module->entry()->size() == original->entry()->size());
      for (const Instruction* instruction : original->entry()->instructions()) {
        CHECK(Words(loaded.module->entry()->instructions()[instruction->index()]) ==
              Words(instruction));
      }
    }
  }
}

TEST_CASE("a snapshot carries its arguments") {
  const auto module = ParseOrFail("e { x = (s32[2,3]{0,1}, bf16[]) parameter(0) }");
  const auto values = ParseOrFail("c = (s32[2,3]{0,1}, bf16[]) constant(({{1,2,3},{4,5,6}}, 0.5))");
  const std::span<const Literal> arguments = values->entry()->root()->literals();
  for (const ProtoEncoding encoding : {ProtoEncoding::kBinary, ProtoEncoding::kText}) {
    const std::string bytes =
        ValueOrFail(WriteProto(*module, {encoding, ProtoMessage::kHloSnapshot, arguments}));
    CHECK(std::ranges::equal(ValueOrFail(LoadModuleFromBytes(bytes, "snapshot")).arguments,
                             arguments));
  }
  CHECK_FALSE(
      WriteProto(*module, {.message = ProtoMessage::kHloSnapshot, .arguments = arguments.first(1)})
          .ok());
}

constexpr std::string_view kScheduled = R"(# A comment.
  name: "m"
  computations {
    name: "e" root_id: 2
    instructions { name: "a" opcode: "parameter" id: 1 shape { element_type: F32 } }
    instructions { name: "b" opcode: "constant" id: 2 shape { element_type: S32 }
                   literal { shape { element_type: S32 } s32s: 7 } }
  }
  schedule { sequences { key: 0 value { instruction_ids: [2, 1] } } })";

TEST_CASE("a schedule becomes the order of the instructions") {
  const LoadedModule loaded = ValueOrFail(LoadModuleFromBytes(kScheduled, "m.txt"));
  CHECK(loaded.module->is_scheduled());
  CHECK(PrintInstruction(*loaded.module->entry()->instructions()[0]) == "%b = s32[] constant(7)");
}

TEST_CASE("a bad proto gets a place and a cause") {
  struct Case {
    std::string_view from, to, error;
  };
  constexpr Case kCases[] = {
      {"[2, 1]", "[2, 2]", "m.pbtxt:1:1: the schedule does not list"},
      {"root_id: 2", "root_id: 3", "has no root"},
      {"s32s: 7", "", "needs 4 bytes, found 0"},
      {"id: 1 ", "id: 1 operand_ids: 5 ", "no earlier instruction has the id 5"},
      {R"("constant")", R"("c?nstant")", R"(its opcode "c?nstant" is no name)"},
      {"id: 1 ", R"(id: 1 fusion_kind: "a b" )", "invalid kind=a b"},
      {"F32", "F33", "m.pbtxt:5:"},
  };
  for (const auto& [from, to, error] : kCases) {
    const absl::Status status =
        LoadModuleFromBytes(absl::StrReplaceAll(kScheduled, {{from, to}}), "m.pbtxt").status();
    CAPTURE(status.message());
    CHECK(absl::StrContains(status.message(), error));
  }
  CHECK(absl::IsInvalidArgument(LoadModule("no/such.hlo").status()));
  CHECK_FALSE(InputFormatNamed("mlir").ok());
  CHECK_FALSE(LoadModuleFromBytes(kScheduled, "m.pbtxt", InputFormat::kText).ok());
}

TEST_CASE("what has no field is refused, not dropped") {
  for (const char* root : {"negate(x), future=1", "new-op(3)", "fusion-start(x)"}) {
    const auto module =
        ParseOrFail(absl::StrCat("e { x = f32[] parameter(0)  y = f32[] ", root, "}"));
    CHECK(absl::IsUnimplemented(WriteProto(*module).status()));
  }
}

TEST_CASE("a damaged proto is refused with a place, or can be printed, read back and written") {
  const std::string original =
      ValueOrFail(WriteProto(*ParseFileOrFail("tests/support/every_op.hlo")));
  std::mt19937 random(1);
  int accepted = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::string bytes = original;
    const size_t place = random() % bytes.size();
    bytes[place] = static_cast<char>(bytes[place] ^ (1 << (random() % 7)));
    const auto module = ReadProto(bytes);
    if (!module.ok()) {
      CHECK(module.status().message().starts_with("<proto>:1:1: "));
      continue;
    }
    ParseOrFail(PrintModule(**module));
    const absl::Status written = WriteProto(**module).status();
    CHECK((written.ok() || absl::IsUnimplemented(written)));
    ++accepted;
  }
  CHECK(accepted > 100);
}

}  // namespace
}  // namespace hlokit
