//===- Transfers.cpp - Building the copies to and from tiles --------------===//

#include "Transforms/Schedule/Transfers.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::schedule;

Value TransferBuilder::createTile(PoolOp pool, Value like,
                                  ArrayRef<int64_t> shape) {
  auto tile =
      IntervalOp::create(builder,
                         MemRefType::get(shape, getElementTypeOrSelf(like),
                                         AffineMap(), pool.getSpaceAttr()),
                         FlatSymbolRefAttr::get(pool));
  tile.setLabel("tile");
  return tile;
}

void TransferBuilder::start(Value source, Value target, ArrayRef<int64_t> most,
                            double total) {
  DmaAttr dma = getDma(source.getParentBlock()->getParentOp());
  auto from = cast<MemRefType>(source.getType()),
       to = cast<MemRefType>(target.getType());
  // A last tile may be known to be shorter than the others.
  SmallVector<int64_t> bounds(from.getShape());
  for (auto [bound, limit] : llvm::zip_equal(bounds, most))
    if (ShapedType::isDynamic(bound))
      bound = limit;
  size_t dim =
      llvm::find_if(bounds, [](int64_t it) { return it > 1; }) - bounds.begin();
  if (dim == bounds.size() || findBrokenLimit(dma, from, to, bounds).empty()) {
    auto op = DmaStartOp::create(builder, source, target);
    if (total > 0)
      op.setTotal(std::llround(std::min(total, 9e18)));
    tokens.push_back(op);
    return;
  }
  // The most of the outermost dimension that one part can have, or else one.
  SmallVector<int64_t> part(bounds), shape(from.getShape());
  shape[dim] = ShapedType::kDynamic;
  auto isTooMuch = [&](int64_t size) {
    part[dim] = size;
    return !findBrokenLimit(dma,
                            MemRefType::Builder(from).setShape(shape).setLayout(
                                builder.getAttr<StridedLayoutAttr>(
                                    0, from.getStridesAndOffset().first)),
                            to, part)
                .empty();
  };
  int64_t step = *llvm::partition_point(llvm::seq<int64_t>(2, bounds[dim]),
                                        std::not_fn(isTooMuch)) -
                 1;
  if (step > dma.getAlignment())
    step = llvm::alignDown(step, dma.getAlignment());
  part[dim] = step;

  auto getIndex = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(builder, value);
  };
  SmallVector<OpFoldResult> sizes = memref::getMixedSizes(
                                builder, builder.getLoc(), source),
                            offsets(sizes.size(), builder.getIndexAttr(0)),
                            ones(sizes.size(), builder.getIndexAttr(1));
  Value size =
      getValueOrCreateConstantIndexOp(builder, builder.getLoc(), sizes[dim]);
  OpBuilder::InsertionGuard guard(builder);
  auto loop = scf::ForOp::create(builder, getIndex(0), size, getIndex(step));
  builder.setInsertionPointToStart(loop.getBody());
  offsets[dim] = loop.getInductionVar();
  sizes[dim] = builder.getIndexAttr(step);
  if (step > 1 && (from.isDynamicDim(dim) || bounds[dim] % step != 0))
    sizes[dim] =
        arith::MinSIOp::create(
            builder,
            arith::SubIOp::create(builder, size, loop.getInductionVar()),
            getIndex(step))
            .getResult();
  TransferBuilder parts(builder);
  parts.start(memref::SubViewOp::create(builder, source, offsets, sizes, ones),
              memref::SubViewOp::create(builder, target, offsets, sizes, ones),
              part, total);
  parts.waitForAll();
}

void TransferBuilder::waitForAll() {
  for (Value token : std::exchange(tokens, {}))
    DmaWaitOp::create(builder, token);
}
