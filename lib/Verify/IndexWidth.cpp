//===- IndexWidth.cpp - Whether a kernel's indices fit 32 bits ------------===//

#include "Verify/IndexWidth.h"

#include "Dialect/Layout.h"
#include "memplan/Target.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace memplan;

IndexWidth::IndexWidth(Operation *module) {
  SymbolTableCollection tables;
  module->walk([&](gpu::LaunchFuncOp launch) {
    launches[tables.lookupNearestSymbolFrom(launch, launch.getKernel())]
        .push_back(launch);
  });
}

/// The values that one operand has over all launches of `kernel`.
ValueSpan
IndexWidth::getLaunched(gpu::GPUFuncOp kernel, ValueSpan otherwise,
                        function_ref<Value(gpu::LaunchFuncOp)> getOperand) {
  std::optional<ValueSpan> all;
  for (gpu::LaunchFuncOp launch : launches.lookup(kernel)) {
    Operation *host =
        launch->getParentWithTrait<OpTrait::IsIsolatedFromAbove>();
    std::unique_ptr<IndexRanges> &ranges = hostRanges[host];
    if (!ranges) {
      ranges = std::make_unique<IndexRanges>();
      ranges->infer(host->getRegion(0));
    }
    ValueSpan span = ranges->get(getOperand(launch));
    all = all ? all->join(span) : span;
  }
  return all.value_or(otherwise);
}

IndexRanges::Geometry IndexWidth::getGeometry(gpu::GPUFuncOp kernel) {
  // Every chip has the same largest launch, and a larger one does not run.
  const Chip &chip = getChips().front();
  IndexRanges::Geometry geometry{chip.maxGrid, chip.maxBlock};
  auto narrow = [&](std::array<int64_t, 3> &limits,
                    std::optional<ArrayRef<int32_t>> known,
                    unsigned firstOperand) {
    for (auto [axis, limit] : llvm::enumerate(limits)) {
      ValueSpan launched = getLaunched(kernel, {}, [&](gpu::LaunchFuncOp op) {
        return op.getOperand(op.getAsyncDependencies().size() + firstOperand +
                             axis);
      });
      limit =
          std::clamp<int64_t>(known ? (*known)[axis] : launched.max, 1, limit);
    }
  };
  narrow(geometry.grid, kernel.getKnownGridSize(), 0);
  narrow(geometry.block, kernel.getKnownBlockSize(), 3);
  return geometry;
}

static std::optional<WideIndex> checkValue(Value value,
                                           const IndexRanges &ranges) {
  auto refuse = [&](std::string reason) {
    return WideIndex{value.getLoc(), std::move(reason)};
  };
  Type type = value.getType();
  if (!isa<BaseMemRefType>(type)) {
    ValueSpan span = ranges.get(value);
    if (!getElementTypeOrSelf(type).isIndex() || span.fits32Bits())
      return std::nullopt;
    return refuse(llvm::formatv("this index may be anywhere from {0} to {1}",
                                span.min, span.max));
  }
  if (getElementTypeOrSelf(getElementTypeOrSelf(type)).isIndex())
    return refuse("this buffer holds indices");
  // A view stays inside its buffer, which is checked itself.
  if (isa_and_present<ViewLikeOpInterface, RegionBranchOpInterface,
                      memref::TransposeOp, arith::SelectOp>(
          value.getDefiningOp()))
    return std::nullopt;
  auto ranked = dyn_cast<MemRefType>(type);
  std::optional<Request> request = ranked ? getRequest(ranked) : std::nullopt;
  if (!request)
    return refuse(llvm::formatv("{0} has no constant size", type));
  if (int64_t bytes = request->size.valueOr(kMaxBytes); bytes > INT32_MAX)
    return refuse(llvm::formatv("{0} spans {1} bytes", type, bytes));
  return std::nullopt;
}

/// Whether `op` may give other results on narrower indices that all fit.
static bool dependsOnWidth(Operation *op, const IndexRanges &ranges) {
  auto isIndex = [](Value value) {
    return getElementTypeOrSelf(value).isIndex();
  };
  if (isa<CallOpInterface>(op))
    return true;
  if (llvm::none_of(op->getOperands(), isIndex))
    return false;
  if (isa<arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp>(op) &&
      ranges.get(op->getOperand(1)).max >= 32)
    return true;
  bool isUnsigned =
      isa<arith::CeilDivUIOp, arith::DivUIOp, arith::IndexCastUIOp,
          arith::RemUIOp, arith::ShRUIOp>(op) ||
      op->getName().getDialectNamespace() == "index";
  return isa<affine::AffineIfOp, affine::AffineParallelOp,
             UnrealizedConversionCastOp>(op) ||
         (isUnsigned && llvm::any_of(op->getOperands(), [&](Value value) {
            return isIndex(value) && ranges.get(value).min < 0;
          }));
}

std::optional<WideIndex> IndexWidth::findWideIndex(gpu::GPUFuncOp kernel) {
  IndexRanges ranges(getGeometry(kernel));
  for (BlockArgument argument :
       kernel.getArguments().take_front(kernel.getNumArguments()))
    if (argument.getType().isIndex())
      ranges.set(argument, getLaunched(kernel, {}, [&](gpu::LaunchFuncOp op) {
                   return op.getKernelOperand(argument.getArgNumber());
                 }));
  ranges.infer(kernel.getBody());

  std::optional<WideIndex> wide;
  auto checkAll = [&](ValueRange values) {
    for (Value value : values)
      if (!wide)
        wide = checkValue(value, ranges);
  };
  kernel.walk<WalkOrder::PreOrder>([&](Block *block) {
    checkAll(block->getArguments());
    for (Operation &op : *block) {
      checkAll(op.getResults());
      if (!wide && (ranges.hasWideStep(&op) || dependsOnWidth(&op, ranges)))
        wide = {op.getLoc(), "this op may need 64 bits on its way to a result"};
    }
  });
  return wide;
}
