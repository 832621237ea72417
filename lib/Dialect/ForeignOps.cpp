//===- ForeignOps.cpp - What an embedder's ops declare --------------------===//

#include "Dialect/ForeignOps.h"

#include "memplan/Dialect/MemPlan.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;

bool memplan::isForeign(Operation *op) {
  return llvm::StringSwitch<bool>(op->getName().getDialectNamespace())
      .Cases({"affine", "arith", "async", "bufferization", "builtin"}, false)
      .Cases({"cf", "complex", "func", "gpu", "index", "linalg"}, false)
      .Cases({"llvm", "math", "memplan", "memref", "nvgpu", "nvvm"}, false)
      .Cases({"scf", "tensor", "ub", "vector"}, false)
      .Default(true);
}

bool memplan::isForeignToken(Value value) {
  Operation *op = value.getDefiningOp();
  if (!op || !isForeign(op))
    return false;
  if (auto declared = dyn_cast<AsyncOpInterface>(op))
    return declared.getStartedToken() == value;
  return !isa<ShapedType, FloatType>(value.getType()) &&
         llvm::any_of(op->getOperandTypes(), llvm::IsaPred<BaseMemRefType>) &&
         !isMemoryEffectFree(op);
}

bool memplan::startsForeignWork(Operation *op) {
  return llvm::any_of(op->getResults(), isForeignToken);
}

SmallVector<Value> memplan::getDeclaredWaits(Operation *op) {
  auto declared = dyn_cast<AsyncOpInterface>(op);
  return declared ? declared.getAwaitedTokens() : SmallVector<Value>();
}

bool memplan::hasForeignAttributes(Operation *op) {
  return llvm::any_of(op->getDiscardableAttrs(), [](NamedAttribute attribute) {
    return !attribute.getName().strref().starts_with("linalg.");
  });
}

bool memplan::computesOnBuffers(Operation *op) {
  if (llvm::none_of(op->getOperandTypes(), llvm::IsaPred<MemRefType>))
    return false;
  if (!isForeign(op))
    return op->getName().getDialectNamespace() == "linalg" ||
           op->getName().getStringRef() == "memref.copy";
  return isa<MemoryEffectOpInterface>(op) && !isMemoryEffectFree(op) &&
         !isa<AsyncOpInterface>(op) && op->getNumResults() == 0;
}
