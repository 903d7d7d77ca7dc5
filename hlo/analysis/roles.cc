#include "hlo/analysis/roles.h"

#include <algorithm>
#include <string_view>

#include "hlo/analysis/offload.h"
#include "hlo/analysis/single_device.h"
#include "hlo/ir/op_table.h"

namespace hlokit {
namespace {

constexpr std::string_view kLibraryPrefixes[] = {
    "__cub$",      "__cublas",        "__cudnn",     "__cusolver", "__gpu$", "__triton",
    "cu_cholesky", "cu_lu_pivots",    "cu_threefry", "cublas",     "cudnn",  "cusolver",
    "cusparse",    "xla.gpu.ext.cub", "lapack_",     "blas_",
};

// We do not model these, since they have no meaning on one device alone.
constexpr std::string_view kRuntimeOps[] = {
    "collective-reduce", "infeed", "outfeed",  "ragged-all-to-all", "recv",
    "recv-done",         "send",   "send-done"};

Role RoleOfUnknown(const Instruction& instruction) {
  const std::optional<Op> op = OpNamed(instruction.op_name());
  const bool needs_runtime = op ? HasTrait(*op, Trait::kCollective)
                                : std::ranges::count(kRuntimeOps, instruction.op_name()) > 0;
  return needs_runtime ? Role::kRuntimeCall : Role::kKernels;
}

Role RoleOfCollective(const Instruction& collective) {
  if (!InvolvesOneDevice(collective)) return Role::kRuntimeCall;
  return ReceivesNothing(collective) ? Role::kZero : Role::kForward;
}

Role RoleOfCustomCall(const Instruction& call) {
  if (IsAnnotation(call)) return MoveOf(call) == Move::kNone ? Role::kForward : Role::kTransfer;
  if (IsAllocation(call)) return Role::kZero;
  const std::string_view target = call.text(Attr::kCustomCallTarget);
  if (target == "__gpu$xla.gpu.ptx") return Role::kPtxCall;
  const auto is_prefix = [target](std::string_view prefix) { return target.starts_with(prefix); };
  return std::ranges::any_of(kLibraryPrefixes, is_prefix) ? Role::kLibraryCall : Role::kRuntimeCall;
}

bool IsRowMajorInMemory(const Shape& shape) {
  const Dims strides = shape.strides();
  int64_t expected = 1;
  for (int i = shape.rank() - 1; i >= 0; --i) {
    if (shape.dim(i) > 1 && strides[i] != expected) return false;
    expected *= shape.dim(i);
  }
  return true;
}

bool TransposeMovesNothing(const Instruction& transpose) {
  const Dims& permutation = transpose.dims(Attr::kDimensions);
  const Dims from = transpose.operand(0)->shape().strides();
  const Dims to = transpose.shape().strides();
  for (int i = 0; i < transpose.shape().rank(); ++i) {
    if (transpose.shape().dim(i) > 1 && to[i] != from[permutation[i]]) return false;
  }
  return true;
}

// Whether every bit pattern in memory is a value as it stands, with no padding to clear or extend.
bool FillsItsStorage(const Shape& shape) {
  return shape.type() != ElementType::kPred && BitWidth(shape.type()) == shape.storage_bits();
}

// For a bitcast, reshape or transpose.
bool KeepsBytes(const Instruction& instruction) {
  const Shape& from = instruction.operand(0)->shape();
  const Shape& to = instruction.shape();
  if (!from.is_array() || !to.is_array() || from.byte_size() != to.byte_size()) return false;
  if (from.type() != to.type()) return FillsItsStorage(from) && FillsItsStorage(to);
  if (from.storage_bits() != to.storage_bits()) return false;
  if (instruction.op() == Op::kTranspose) return TransposeMovesNothing(instruction);
  return instruction.op() == Op::kBitcast || (IsRowMajorInMemory(from) && IsRowMajorInMemory(to));
}

}  // namespace

Role RoleOf(const Instruction& instruction) {
  if (HasTrait(instruction.op(), Trait::kCollective)) return RoleOfCollective(instruction);
  switch (instruction.op()) {
    case Op::kParameter:
      return Role::kParameter;
    case Op::kConstant:
      return Role::kConstant;
    case Op::kAddDependency:
    case Op::kCopyDone:
    case Op::kOptBarrier:
    case Op::kTuple:
      return Role::kForward;
    case Op::kCopy:
      if (!HaveSameBytes(instruction.operand(0)->shape(), instruction.shape())) {
        return Role::kKernels;
      }
      return MoveOf(instruction) == Move::kNone ? Role::kForward : Role::kTransfer;
    case Op::kGetTupleElement:
      return Role::kElement;
    case Op::kBitcast:
    case Op::kReshape:
    case Op::kTranspose:
      return KeepsBytes(instruction) ? Role::kReinterpret : Role::kKernels;
    case Op::kCopyStart:
      return Role::kCopyStart;
    case Op::kAfterAll:
      return Role::kToken;
    case Op::kCall:
      return Role::kCall;
    case Op::kWhile:
      return Role::kWhile;
    case Op::kConditional:
      return Role::kConditional;
    case Op::kPartitionId:
    case Op::kReplicaId:
      return Role::kZero;
    case Op::kCustomCall:
      return RoleOfCustomCall(instruction);
    case Op::kUnknown:
      return RoleOfUnknown(instruction);
    default:
      return Role::kKernels;
  }
}

std::string_view ExternalName(const Instruction& call) {
  return call.op() == Op::kCustomCall ? call.text(Attr::kCustomCallTarget) : call.op_name();
}

bool HaveSameBytes(const Shape& a, const Shape& b) {
  if (!a.is_array() || a.layout() == b.layout() || a.element_count() == 0) return true;
  if (a.storage_bits() != b.storage_bits()) return false;
  const Dims a_strides = a.strides();
  const Dims b_strides = b.strides();
  for (int i = 0; i < a.rank(); ++i) {
    if (a.dim(i) > 1 && a_strides[i] != b_strides[i]) return false;
  }
  return true;
}

}  // namespace hlokit
