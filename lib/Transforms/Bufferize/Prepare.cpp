//===- Prepare.cpp - What stock bufferization cannot take -----------------===//

#include "Transforms/Bufferize/Prepare.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace memplan;

static MemRefType getBufferType(Type tensor) {
  auto shaped = cast<RankedTensorType>(tensor);
  return MemRefType::get(shaped.getShape(), shaped.getElementType());
}

static void convertGlobalUse(Operation *op, ml_program::GlobalOp global) {
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  MemRefType type = getBufferType(global.getType());
  Value storage =
      memref::GetGlobalOp::create(builder, type, global.getSymName());
  if (auto store = dyn_cast<ml_program::GlobalStoreOp>(op)) {
    Value value = bufferization::ToBufferOp::create(
        builder, type, store.getValue(), /*read_only=*/true);
    memref::CopyOp::create(builder, value, storage);
  } else {
    if (global.getIsMutable()) {
      Value copy = memref::AllocOp::create(builder, type);
      memref::CopyOp::create(builder, storage, copy);
      storage = copy;
    }
    op->replaceAllUsesWith(bufferization::ToTensorOp::create(
        builder, global.getType(), storage, /*restrict=*/true,
        /*writeable=*/global.getIsMutable()));
  }
  op->erase();
}

static LogicalResult convertGlobal(ml_program::GlobalOp global,
                                   ArrayRef<Operation *> users) {
  if (users.empty() && global.isPrivate()) {
    global.erase();
    return success();
  }
  auto type = dyn_cast<RankedTensorType>(global.getType());
  auto value = dyn_cast_if_present<ElementsAttr>(global.getValueAttr());
  if (!type || !type.hasStaticShape() || (global.getValueAttr() && !value))
    return global.emitOpError("must be a tensor of static shape whose value is "
                              "in the module");
  for (Operation *user : users) {
    if (!isa<ml_program::GlobalLoadOp, ml_program::GlobalLoadConstOp,
             ml_program::GlobalStoreOp>(user))
      return user->emitOpError("cannot be bufferized: only plain loads and "
                               "stores may name a global");
    convertGlobalUse(user, global);
  }
  OpBuilder builder(global);
  memref::GlobalOp::create(builder, global.getLoc(), global.getSymName(),
                           global.getSymVisibilityAttr(), getBufferType(type),
                           value ? Attribute(value) : builder.getUnitAttr(),
                           /*constant=*/!global.getIsMutable(),
                           /*alignment=*/nullptr);
  global.erase();
  return success();
}

LogicalResult memplan::convertGlobals(ModuleOp module) {
  auto globals = llvm::to_vector(module.getOps<ml_program::GlobalOp>());
  if (globals.empty())
    return success();
  SymbolTableCollection tables;
  SymbolUserMap users(tables, module);
  for (ml_program::GlobalOp global : globals)
    if (failed(convertGlobal(global, users.getUsers(global))))
      return failure();
  return success();
}

void memplan::distinguishElidedConstants(ModuleOp module) {
  auto &resources =
      DenseResourceElementsHandle::getManagerInterface(module.getContext());
  unsigned count = 0;
  module.walk([&](Operation *op) {
    if (!op->hasTrait<OpTrait::ConstantLike>())
      return;
    for (NamedAttribute named : op->getAttrDictionary()) {
      auto value = dyn_cast<DenseResourceElementsAttr>(named.getValue());
      if (value && value.getRawHandle().getKey() == "__elided__" &&
          !value.getRawHandle().getBlob())
        op->setAttr(
            named.getName(),
            DenseResourceElementsAttr::get(
                value.getType(),
                resources.insert(("__elided__" + Twine(count++)).str())));
    }
  });
}

void memplan::hideUnevenResults(ModuleOp module) {
  module.walk([](linalg::LinalgOp op) {
    OpBuilder builder(op->getContext());
    builder.setInsertionPointAfter(op);
    for (OpResult result : op->getResults()) {
      if (cast<ShapedType>(result.getType()).hasStaticShape() ||
          op.getIndexingMapMatchingResult(result).isProjectedPermutation())
        continue;
      auto same = tensor::CastOp::create(builder, op.getLoc(), result.getType(),
                                         result);
      result.replaceAllUsesExcept(same, same);
    }
  });
}
