//===- BoundChecks.cpp - Run-time checks of declared bounds ---------------===//

#include "Transforms/Import/BoundChecks.h"

#include "Dialect/Diagnostics.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace memplan;

void memplan::buildBoundChecks(OpBuilder &builder, Location loc,
                               StringRef subject, MemRefType type,
                               ValueRange dynamicSizes,
                               ArrayRef<int64_t> bounds) {
  for (auto [dim, bound] : llvm::enumerate(bounds)) {
    if (!type.isDynamicDim(dim))
      continue;
    Value fits = arith::CmpIOp::create(
        builder, loc, arith::CmpIPredicate::ule,
        dynamicSizes[type.getDynamicDimIndex(dim)],
        arith::ConstantIndexOp::create(builder, loc, bound));
    cf::AssertOp::create(
        builder, loc, fits,
        llvm::formatv("[{0}] dimension {1} of {2} is above its declared bound "
                      "of {3}",
                      getName(Kind::OutOfBounds), dim, subject, bound)
            .str());
  }
}

void memplan::buildArgumentBoundChecks(FunctionOpInterface function) {
  if (function.isExternal())
    return;
  auto builder = OpBuilder::atBlockBegin(&function.front());
  for (auto [index, argumentType] :
       llvm::enumerate(function.getArgumentTypes())) {
    auto bounds = kBoundsAttr.get(function, index);
    auto type = dyn_cast<MemRefType>(argumentType);
    if (!bounds || !type)
      continue;
    Value argument = function.getArgument(index);
    SmallVector<Value> sizes;
    for (int64_t dim = 0; dim < type.getRank(); ++dim)
      if (type.isDynamicDim(dim))
        sizes.push_back(
            memref::DimOp::create(builder, argument.getLoc(), argument, dim));
    std::string subject =
        llvm::formatv("argument {0} of @{1}", index, function.getName());
    buildBoundChecks(builder, argument.getLoc(), subject, type, sizes, bounds);
  }
}

LogicalResult memplan::declareArgumentBounds(ModuleOp module, int64_t bound) {
  if (bound < 0)
    return emitRefusal(module.getLoc(), Kind::InvalidSize)
           << "the bound for dynamic dimensions is negative: " << bound;
  for (auto function : module.getOps<FunctionOpInterface>()) {
    for (auto [index, argument] :
         llvm::enumerate(function.getArgumentTypes())) {
      auto type = dyn_cast<MemRefType>(argument);
      if (!function.isPublic() || !type || type.hasStaticShape() ||
          function.getArgAttr(index, kBoundsAttr))
        continue;
      SmallVector<int64_t> bounds(type.getShape());
      llvm::replace(bounds, ShapedType::kDynamic, bound);
      function.setArgAttr(index, kBoundsAttr,
                          DenseI64ArrayAttr::get(module.getContext(), bounds));
    }
  }
  return success();
}
