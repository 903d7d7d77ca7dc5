#include "emitters/kernels/kernel_emitter.h"

#include <string>
#include <variant>
#include <vector>

#include "emitters/kernels/body_emitter.h"
#include "emitters/kernels/part_emitters.h"

namespace hlokit {
namespace {

// Its parameters are the offset, then the pointers that it needs.
void EmitFunction(Frame frame, int number) {
  const Function& function = frame.kernel.functions[number];
  std::vector<ElementType> types(1 + function.arguments.size(), ElementType::kOpaque);
  types[0] = frame.index_type();
  frame.builder.SetLocation(function.instruction);
  frame.builder.AddFunction(
      frame.FunctionName(number), types, function.instruction->shape().type(),
      frame.kernel.expand_calls, [&](std::span<const Value> parameters) {
        for (size_t i = 1; const int argument : function.arguments) {
          frame.arrays[argument] = {parameters[i++], frame.kernel.arguments[argument]};
        }
        return EmitBody(frame, function.body, {.variables = {parameters[0]}})[0];
      });
}

// Each part has a run of blocks, so all threads of a block take the same branch.
void EmitParts(const Frame& frame) {
  std::vector<int64_t> first_blocks;
  int64_t blocks = 0;
  for (const Part& part : frame.kernel.parts) {
    first_blocks.push_back(blocks);
    blocks += part.blocks;
  }
  const Value block = frame.builder.BlockId(frame.index_type());
  Dispatch(block, first_blocks, [&](size_t i) {
    const Part& part = frame.kernel.parts[i];
    const Value own = part.blocks == 1 ? frame.Index(0) : i == 0 ? block : block - first_blocks[i];
    frame.builder.SetLocation(part.hero);
    std::visit([&](const auto& schedule) { EmitPart(frame, part, schedule, own); }, part.schedule);
    return Values();
  });
}

}  // namespace

void EmitKernel(Builder& builder, std::string_view name, const KernelPlan& kernel) {
  const Routines routines(builder, std::string(name), kernel);
  Frame frame = {builder, kernel, std::string(name), routines,
                 std::vector<GlobalArray>(kernel.arguments.size())};
  for (auto number = static_cast<int>(kernel.functions.size()); number-- > 0;) {
    EmitFunction(frame, number);
  }
  builder.SetLocation(kernel.parts.front().hero);
  builder.AddKernel(name, static_cast<int>(kernel.arguments.size()), kernel.threads_per_block,
                    [&](std::span<const Value> pointers) {
                      for (size_t i = 0; i < pointers.size(); ++i) {
                        frame.arrays[i] = {pointers[i], kernel.arguments[i]};
                      }
                      EmitParts(frame);
                    });
}

}  // namespace hlokit
