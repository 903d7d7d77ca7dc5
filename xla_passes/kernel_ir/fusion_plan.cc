#include "xla_passes/kernel_ir/fusion_plan.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace hlokit {
namespace {

std::string Figures(Cost cost) {
  return absl::StrCat("code=", CountText(cost.code), " work=", CountText(cost.work));
}

std::string ArgumentList(const FusionPlan& plan, const KernelPlan& kernel, bool read_only) {
  std::vector<std::string_view> names;
  for (const KernelArgument& argument : kernel.arguments) {
    if ((argument.use == KernelArgument::Use::kRead) != read_only) continue;
    names.push_back(plan.buffers[argument.buffer].array->name());
  }
  return names.empty() ? "nothing" : absl::StrJoin(names, ", ");
}

}  // namespace

std::string PrintPlan(const FusionPlan& plan, const PlanOptions& options) {
  int64_t cut_bytes = 0;
  for (const PlanBuffer& buffer : plan.buffers) {
    if (buffer.kind == PlanBuffer::Kind::kTemporary) cut_bytes += buffer.array->shape().byte_size();
  }
  std::string text =
      absl::StrCat("fusion ", plan.name, ": instructions=", plan.flat->entry()->size() - 1,
                   " kernels=", plan.kernels.size(), " cut_bytes=", cut_bytes, "\n");
  absl::StrAppend(&text, "  unfused: ", Figures(plan.unfused), "\n");
  absl::StrAppend(&text, "  budget:  ", Figures(Budget(plan.unfused, options)), "\n");
  absl::StrAppend(&text, "  planned: ", Figures(plan.cost), "\n");
  for (const Remark& remark : plan.remarks) absl::StrAppend(&text, "  ", remark.ToString(), "\n");
  for (int number = 0; const KernelPlan& kernel : plan.kernels) {
    absl::StrAppend(&text, "  kernel ", number++, ": blocks=", kernel.blocks(),
                    " threads=", kernel.threads_per_block, " index_bits=", kernel.index_bits,
                    " functions=", kernel.functions.size(), "\n");
    absl::StrAppend(&text, "    reads ", ArgumentList(plan, kernel, true), "\n");
    absl::StrAppend(&text, "    writes ", ArgumentList(plan, kernel, false), "\n");
  }
  for (const PlanBuffer& buffer : plan.buffers) {
    if (buffer.starts_as < 0) continue;
    absl::StrAppend(&text, "  ", buffer.array->name(), " updates ",
                    buffer.in_place ? "" : "a copy of ",
                    plan.buffers[buffer.starts_as].array->name(),
                    buffer.in_place ? ", in place if it may" : "", "\n");
  }
  return text;
}

}  // namespace hlokit
