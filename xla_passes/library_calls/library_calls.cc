#include "xla_passes/library_calls/library_calls.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "hlo/builder/tuples.h"
#include "hlo/ir/float_format.h"
#include "xla_passes/common/sweep.h"
#include "xla_passes/expand/structure.h"
#include "xla_passes/library_calls/meanings.h"

namespace hlokit {

namespace library {
namespace {

struct Target {
  std::string_view name;
  Meaning* meaning;
};

// `?` is LAPACK's letter for the type.
constexpr Target kTargets[] = {
    {"__cublas$gemm", Gemm},
    {"__cublas$lt$matmul", Gemm},
    {"__cublas$lt$matmul$f8", Gemm},
    {"__cublas$triangularSolve", TriangularSolve},
    {"lapack_?trsm_ffi", TriangularSolve},
    {"__cudnn$convForward", Convolution},
    {"__cudnn$convBiasActivationForward", Convolution},
    {"__cudnn$convBackwardInput", Convolution},
    {"__cudnn$convBackwardFilter", Convolution},
    {"__cub$DeviceRadixSort", RadixSort},
    {"xla.gpu.ext.cub_sort_keys", RadixSort},
    {"xla.gpu.ext.cub_sort_pairs", RadixSort},
    {"xla.gpu.ext.cub_sort_unassigned_scratch_size", RadixSort},
    {"xla.gpu.ext.cub_scan", PrefixSum},
    {"xla.gpu.ext.cub_scan_unassigned_scratch_size", PrefixSum},
    {"__cusolver$cholesky", Cholesky},
    {"cusolver_potrf_ffi", Cholesky},
    {"lapack_?potrf_ffi", Cholesky},
    {"cusolver_getrf_ffi", Lu},
    {"lapack_?getrf_ffi", Lu},
    {"cu_lu_pivots_to_permutation", PivotsToPermutation},
    {"cusolver_geqrf_ffi", Qr},
    {"lapack_?geqrf_ffi", Qr},
    {"cusolver_orgqr_ffi", HouseholderProduct},
    {"lapack_?orgqr_ffi", HouseholderProduct},
    {"lapack_?ungqr_ffi", HouseholderProduct},
    {"cusolver_syevd_ffi", Eigh},
    {"lapack_?syevd_ffi", Eigh},
    {"lapack_?heevd_ffi", Eigh},
    {"cusolver_gesvdj_ffi", Svd},
    {"cusolver_gesvd_ffi", Svd},
    {"lapack_?gesdd_ffi", Svd},
    {"lapack_?gesvd_ffi", Svd},
    {"cpu_lgamma_ffi", LogGamma},
    {"cpu_digamma_ffi", Digamma},
};

// Null if there is none.
Meaning* MeaningOf(const Instruction& call) {
  if (call.op() != Op::kCustomCall) return nullptr;
  const auto* found = std::ranges::find_if(kTargets, [&](const Target& target) {
    return std::ranges::equal(
        target.name, call.text(Attr::kCustomCallTarget),
        [](char known, char given) { return known == given || known == '?'; });
  });
  return found != std::end(kTargets) ? found->meaning : nullptr;
}

bool IsStaticArray(const Shape& shape) {
  return shape.is_array() && !shape.is_dynamic() && shape.element_count() <= int64_t{1} << 40;
}

absl::Status CheckResults(const Values& values, const std::vector<const Shape*>& wanted) {
  HLOKIT_REQUIRE(values.size() <= wanted.size(), "it needs ", values.size(), " results");
  for (size_t i = 0; i < values.size(); ++i) {
    HLOKIT_REQUIRE(values[i].shape().EqualsIgnoringLayout(*wanted[i]), "its result ", i,
                   " should be ", Show(values[i].shape()));
  }
  return absl::OkStatus();
}

// The call becomes a tuple of what it computes and of its zeros, so that unread zeros are dead
// code.
absl::Status Expand(Instruction& instruction, Meaning& meaning) {
  const Shape& shape = instruction.shape();
  HLOKIT_REQUIRE(
      instruction.operand_count() > 0 && shape.leaf_count() > 0 &&
          std::ranges::all_of(instruction.operands(), IsStaticArray, &Instruction::shape) &&
          (shape.is_tuple() ? std::ranges::all_of(shape.elements(), IsStaticArray)
                            : IsStaticArray(shape)),
      "it needs arrays of static sizes");
  HLOKIT_ASSIGN_OR_RETURN(Config config, Config::Of(instruction));
  Computation& owner = *instruction.parent();
  LibraryCall call = {instruction,
                      instruction.text(Attr::kCustomCallTarget),
                      std::move(config),
                      {},
                      shape.leaves()};
  Instruction* computed = owner.Add(Op::kTuple, {}, {}, instruction.name());
  computed->set_location(instruction.location());
  absl::Status status;
  expand::Replace(*computed, ValuesOf(instruction.operands()), [&](const Values& operands) {
    call.operands = operands;
    const absl::StatusOr<Values> values = meaning(call);
    status = values.ok() ? CheckResults(*values, call.results) : values.status();
    const Values results = status.ok() ? *values : Values{operands[0]};
    std::vector<Shape> shapes;
    for (const Value result : results)
      shapes.push_back(status.ok() ? *call.results[shapes.size()] : result.shape());
    computed->set_shape(Shape::Tuple(std::move(shapes)));
    return results;
  });
  HLOKIT_RETURN_IF_ERROR(status);
  if (!shape.is_tuple()) {
    instruction.Become(Op::kGetTupleElement, {&computed, 1}).Set(Attr::kIndex, int64_t{0});
    return absl::OkStatus();
  }
  Values results = Elements(Value(computed));
  for (const Shape& rest : std::span(shape.elements()).subspan(results.size())) {
    results.push_back(Splat(owner, rest.type(), 0, rest.dims()));
  }
  instruction.Become(Op::kTuple, InstructionsOf(results));
  return absl::OkStatus();
}

double LargestOf(ElementType fp8) {
  double largest = 0;
  for (uint64_t bits = 0; bits < 128; ++bits) {
    if (const double value = DecodeFloat(fp8, bits); std::isfinite(value)) largest = value;
  }
  return largest;
}

}  // namespace

Value Saturated(Value x, ElementType type) {
  if (!IsFloat(x.type())) return Convert(x, type);
  if (IsInteger(type)) return Convert(Unary(Op::kRoundNearestEven, x), type);
  if (BitWidth(type) != 8) return Convert(x, type);
  return Convert(Binary(Op::kMaximum, Binary(Op::kMinimum, x, LargestOf(type)), -LargestOf(type)),
                 type);
}

}  // namespace library

absl::StatusOr<bool> ExpandLibraryCalls(Module& module) {
  bool changed = false;
  for (Computation* computation : module.CalleesFirst()) {
    const int size = computation->size();
    for (int i = 0; i < size; ++i) {
      Instruction& call = *computation->instructions()[i];
      library::Meaning* meaning = library::MeaningOf(call);
      if (meaning == nullptr) continue;
      if (const absl::Status status = library::Expand(call, *meaning); !status.ok()) {
        return call.Error(absl::StatusCode::kUnimplemented, "cannot run this call to ",
                          call.text(Attr::kCustomCallTarget), ": ", status.message());
      }
    }
    if (computation->size() == size) continue;
    computation->Sort();
    changed = true;
  }
  if (changed) Sweep(module, ForwardTupleElement);
  return changed;
}

}  // namespace hlokit
