//===- ElementAccess.cpp - Loads and stores of any dialect ----------------===//

#include "Analysis/ElementAccess.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace memplan;

std::optional<ElementAccess> ElementAccess::get(Operation *op) {
  using Result = std::optional<ElementAccess>;
  auto at = [&](Value buffer, ValueRange indices, VectorType vector = {},
                bool mayBePartial = false) -> Result {
    auto memref = dyn_cast<TypedValue<MemRefType>>(buffer);
    if (!memref || (vector && (vector.getRank() > 1 || vector.isScalable())))
      return std::nullopt;
    bool isOneElement =
        !vector || isa<VectorType>(memref.getType().getElementType());
    return ElementAccess{
        memref,
        AffineMap::getMultiDimIdentityMap(indices.size(), op->getContext()),
        indices, isOneElement ? 1 : vector.getNumElements(), mayBePartial};
  };
  return TypeSwitch<Operation *, Result>(op)
      .Case<memref::LoadOp, memref::StoreOp, memref::AtomicRMWOp>(
          [&](auto access) {
            return at(access.getMemref(), access.getIndices());
          })
      .Case<affine::AffineLoadOp, affine::AffineStoreOp>([](auto access) {
        return ElementAccess{access.getMemref(), access.getAffineMap(),
                             access.getMapOperands()};
      })
      .Case<vector::LoadOp, vector::StoreOp>([&](auto access) {
        return at(access.getBase(), access.getIndices(),
                  access.getVectorType());
      })
      .Case<vector::MaskedLoadOp, vector::MaskedStoreOp>([&](auto access) {
        return at(access.getBase(), access.getIndices(), access.getVectorType(),
                  true);
      })
      .Case<vector::TransferReadOp, vector::TransferWriteOp>(
          [&](auto access) -> Result {
            if (!access.getPermutationMap().isMinorIdentity())
              return std::nullopt;
            return at(access.getBase(), access.getIndices(),
                      access.getVectorType(),
                      access.getMask() || access.hasOutOfBoundsDim() ||
                          isa<vector::MaskOp>(op->getParentOp()));
          })
      .Default(std::nullopt);
}
