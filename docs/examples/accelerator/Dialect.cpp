//===- Dialect.cpp - A small accelerator's dialect ------------------------===//

#include "NPU.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Builders.h"

#include "dialect-defs.inc"
#define GET_OP_CLASSES
#include "op-defs.inc"

using namespace mlir;
using namespace npu;

void NPUDialect::initialize() { addOperations<LayerOp>(); }

SmallVector<utils::IteratorType> LayerOp::getLoopIteratorTypes() {
  return {utils::IteratorType::parallel};
}

SmallVector<Range> LayerOp::getIterationDomain(OpBuilder &builder) {
  return {{builder.getIndexAttr(0),
           builder.getIndexAttr(getInput().getType().getDimSize(0)),
           builder.getIndexAttr(1)}};
}

FailureOr<TilingResult>
LayerOp::getTiledImplementation(OpBuilder &builder,
                                ArrayRef<OpFoldResult> offsets,
                                ArrayRef<OpFoldResult> sizes) {
  OpFoldResult zero = builder.getIndexAttr(0), one = builder.getIndexAttr(1),
               width = builder.getIndexAttr(getInput().getType().getDimSize(1));
  auto getRows = [&](Value matrix) {
    return memref::SubViewOp::create(builder, getLoc(), matrix,
                                     {offsets[0], zero}, {sizes[0], width},
                                     {one, one});
  };
  return TilingResult{
      {LayerOp::create(builder, getLoc(), getFunction(), getRows(getInput()),
                       getRows(getOutput()))}};
}
