//===- CutChains.cpp - Keeping One-Shot's analysis linear -----------------===//

#include "Transforms/Bufferize/CutChains.h"

#include "memplan/Dialect/MemPlan.h"
#include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace memplan;

static constexpr int kLongestChain = 8, kMostSlices = 16, kMostReads = 64;

namespace {
/// The values that may lie in one buffer, up to and including this one.
struct Link {
  int length = 0;
  /// Whether nothing but this chain can write to that buffer.
  bool isPrivate = false;
};

class ChainCutter {
public:
  explicit ChainCutter(MLIRContext *context) : rewriter(context) {}
  void visit(Operation *op);

private:
  Link getLink(Value value) const;
  Link findLink(OpResult result) const;
  void renewOutputs(linalg::LinalgOp op);
  void cut(OpResult result, bool isPrivate);

  IRRewriter rewriter;
  DenseMap<Value, Link> links;
};
} // namespace

/// Whether `use` makes no alias of its tensor, and does not write it.
static bool onlyReads(OpOperand &use) {
  auto op = dyn_cast<linalg::LinalgOp>(use.getOwner());
  return op ? op.isDpsInput(&use)
            : isa<tensor::DimOp, tensor::ExtractOp>(use.getOwner());
}

/// Whether one op alone, or the branches of one, take `value` further.
static bool hasOneHeir(Value value) {
  Operation *heir = nullptr;
  for (OpOperand &use : value.getUses()) {
    Operation *user =
        value.getParentBlock()->findAncestorOpInBlock(*use.getOwner());
    if (onlyReads(use))
      continue;
    if (!user || (heir && heir != user))
      return false;
    heir = user;
  }
  return true;
}

Link ChainCutter::getLink(Value value) const {
  if (auto found = links.find(value); found != links.end())
    return found->second;
  auto argument = dyn_cast<BlockArgument>(value);
  auto function = dyn_cast<func::FuncOp>(value.getParentBlock()->getParentOp());
  return {0, argument && function && argument.getOwner()->isEntryBlock() &&
                 kDonatedAttr.isSet(function, argument.getArgNumber())};
}

Link ChainCutter::findLink(OpResult result) const {
  Operation *op = result.getOwner();
  unsigned number = result.getResultNumber();
  SmallVector<Value, 2> sources;
  if (auto update = dyn_cast<DestinationStyleOpInterface>(op))
    sources = {update.getTiedOpOperand(result)->get()};
  else if (auto loop = dyn_cast<LoopLikeOpInterface>(op);
           loop && number < loop.getInits().size())
    sources = {loop.getInits()[number]};
  else if (isa<scf::IfOp, scf::IndexSwitchOp>(op))
    for (Region &region : op->getRegions())
      sources.push_back(region.front().back().getOperand(number));
  else if (isa<tensor::CastOp, tensor::CollapseShapeOp, tensor::ExpandShapeOp,
               tensor::ExtractSliceOp>(op))
    sources = {op->getOperand(0)};
  else if (isa<arith::SelectOp>(op))
    sources = op->getOperands().drop_front();
  // Two results of one op may lie in one buffer.
  Link link{0, op->getNumResults() == 1 || isa<linalg::LinalgOp>(op)};
  link.isPrivate &= !sources.empty() || isa<tensor::EmptyOp>(op);
  for (Value source : sources) {
    Link earlier = getLink(source);
    link.length = std::max(link.length, earlier.length + 1);
    link.isPrivate &= earlier.isPrivate && hasOneHeir(source) &&
                      (source.getParentBlock() == op->getBlock() ||
                       op->isAncestor(source.getParentBlock()->getParentOp()) ||
                       isa<scf::IfOp>(op->getParentOp()));
  }
  return link;
}

/// An output that is not read need not continue a chain, or share an empty.
void ChainCutter::renewOutputs(linalg::LinalgOp op) {
  for (OpOperand &init : op.getDpsInitsMutable()) {
    auto type = dyn_cast<RankedTensorType>(init.get().getType());
    bool isShared =
        init.get().getDefiningOp<tensor::EmptyOp>() && !init.get().hasOneUse();
    if (!type || op.payloadUsesValueFromOperand(&init) ||
        !op.getMatchingIndexingMap(&init).isPermutation() ||
        (!isShared && !init.get().hasNUsesOrMore(kMostSlices) &&
         getLink(init.get()).length < kLongestChain - 1))
      continue;
    rewriter.setInsertionPoint(op);
    Value empty;
    if (isShared)
      empty = rewriter.clone(*init.get().getDefiningOp())->getResult(0);
    else
      empty = tensor::EmptyOp::create(
          rewriter, op.getLoc(),
          tensor::getMixedSizes(rewriter, op.getLoc(), init.get()),
          type.getElementType(), type.getEncoding());
    init.set(empty);
    links[empty] = {0, true};
  }
}

void ChainCutter::cut(OpResult result, bool isPrivate) {
  auto type = cast<RankedTensorType>(result.getType());
  auto uses = llvm::to_vector(llvm::make_pointer_range(result.getUses()));
  rewriter.setInsertionPointAfterValue(result);
  Location loc = result.getLoc();
  Value start;
  if (isPrivate)
    start = bufferization::ToTensorOp::create(
        rewriter, loc, type,
        bufferization::ToBufferOp::create(
            rewriter, loc,
            MemRefType::get(type.getShape(), type.getElementType()), result),
        /*restrict=*/true, /*writeable=*/true);
  else
    start = bufferization::AllocTensorOp::create(rewriter, loc, type,
                                                 ValueRange(), result);
  for (OpOperand *use : uses)
    use->set(start);
  links[start] = {0, true};
}

void ChainCutter::visit(Operation *op) {
  if (auto structured = dyn_cast<linalg::LinalgOp>(op))
    renewOutputs(structured);
  for (OpResult result : op->getResults()) {
    auto type = dyn_cast<RankedTensorType>(result.getType());
    if (!type || type.getEncoding())
      continue;
    Link link = links[result] = findLink(result);
    // A copy is only worth it for a chain that is really long.
    int longest = link.isPrivate ? kLongestChain : 3 * kLongestChain;
    if (link.length >= longest && !result.use_empty() &&
        !isa<tensor::ExtractSliceOp>(op))
      cut(result, link.isPrivate);
  }
}

/// Gives each reader of a much used tensor that nothing may write a source that
/// One-Shot takes for another tensor.
static void separateReaders(BlockArgument argument) {
  auto type = dyn_cast<RankedTensorType>(argument.getType());
  SmallVector<OpOperand *> uses, reads;
  for (OpOperand &use : argument.getUses())
    if (isa<tensor::ExtractSliceOp>(use.getOwner()) || onlyReads(use))
      (onlyReads(use) ? reads : uses).push_back(&use);
  if (std::ssize(uses) <= kMostSlices)
    uses.clear();
  if (std::ssize(reads) > kMostReads)
    uses.append(reads);
  if (!type || type.getEncoding() || uses.empty())
    return;
  auto builder = ImplicitLocOpBuilder::atBlockBegin(argument.getLoc(),
                                                    argument.getOwner());
  Value buffer = bufferization::ToBufferOp::create(
      builder, MemRefType::get(type.getShape(), type.getElementType()),
      argument,
      /*read_only=*/true);
  for (OpOperand *use : uses)
    use->set(bufferization::ToTensorOp::create(builder, type, buffer,
                                               /*restrict=*/true));
}

void memplan::cutUpdateChains(ModuleOp module) {
  SmallVector<Operation *> ops;
  module.walk([&](Operation *op) { ops.push_back(op); });
  ChainCutter cutter(module.getContext());
  for (Operation *op : ops)
    cutter.visit(op);
  for (auto function : module.getOps<func::FuncOp>())
    if (function.isPublic() && !function.isExternal())
      for (BlockArgument argument : function.getArguments())
        if (!kDonatedAttr.isSet(function, argument.getArgNumber()))
          separateReaders(argument);
}
