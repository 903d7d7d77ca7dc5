#ifndef HLOKIT_EMITTERS_IR_MLIR_STATE_H_
#define HLOKIT_EMITTERS_IR_MLIR_STATE_H_

// What the implementation files of builder.h and value.h share.

#include <cstdint>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "emitters/ir/builder.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/MLIRContext.h"
#include "mlir/IR/OwningOpRef.h"

namespace hlokit {

struct Builder::Mlir {
  Mlir();

  template <typename Op, typename... Arguments>
  Op Create(Arguments&&... arguments) {
    return ops.create<Op>(location, std::forward<Arguments>(arguments)...);
  }

  mlir::Type TypeOf(ElementType type);

  mlir::MLIRContext context{mlir::MLIRContext::Threading::DISABLED};
  mlir::OpBuilder ops{&context};
  mlir::Location location = ops.getUnknownLoc();
  mlir::OwningOpRef<mlir::ModuleOp> module;

  mlir::LLVM::LLVMFuncOp function;
  // Those of the function being built, which stand at its top.
  absl::flat_hash_map<std::pair<ElementType, uint64_t>, mlir::Value> constants;
  absl::flat_hash_set<std::string> function_names;
  int shared_arrays = 0;
  int ended_blocks = 0;
};

inline mlir::Value Unwrap(Value value) {
  return mlir::Value::getFromOpaquePointer(Builder::HandleOf(value));
}

inline Value Wrap(Builder& builder, mlir::Value value, ElementType type) {
  return builder.FromHandle(value.getAsOpaquePointer(), type);
}

}  // namespace hlokit

#endif  // HLOKIT_EMITTERS_IR_MLIR_STATE_H_
