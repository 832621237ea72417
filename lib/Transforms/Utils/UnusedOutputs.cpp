//===- UnusedOutputs.cpp - Results that nothing reads ---------------------===//

#include "Transforms/Utils/UnusedOutputs.h"

#include "Analysis/Linalg/Stage.h"
#include "Analysis/Memory/Aliases.h"
#include "Analysis/Memory/Views.h"
#include "memplan/Dialect/MemPlan.h"

using namespace mlir;
using namespace memplan;

/// The fills of output `index`, if nothing else uses it or needs its values.
static std::optional<SmallVector<Operation *>>
findFillsOfUnused(linalg::GenericOp op, unsigned index) {
  OpOperand *output = op.getDpsInitOperand(index);
  Value root = getViewRoot(output->get());
  auto accessors = getAccessors(root);
  if (!root.getDefiningOp<IntervalOp>() || !accessors ||
      llvm::count(*accessors, op) != 1)
    return std::nullopt;
  llvm::erase(*accessors, op);

  SmallVector<Value> others = op.getBody()->getTerminator()->getOperands();
  others.erase(others.begin() + index);
  BlockArgument element = op.getMatchingBlockArgument(output);
  SmallVector<Operation *> needed = Stage(op).getSlice(others);
  bool isNeeded = llvm::is_contained(others, element) ||
                  llvm::any_of(element.getUsers(), [&](Operation *user) {
                    return llvm::is_contained(
                        needed, op.getBody()->findAncestorOpInBlock(*user));
                  });
  if (isNeeded || !llvm::all_of(*accessors, llvm::IsaPred<linalg::FillOp>))
    return std::nullopt;
  return accessors;
}

static void dropOutput(linalg::GenericOp op, unsigned index) {
  unsigned operand = op.getNumDpsInputs() + index;
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  maps.erase(maps.begin() + operand);
  op.setIndexingMapsAttr(Builder(op).getAffineMapArrayAttr(maps));
  op.getOutputsMutable().erase(index);
  op.getBody()->getTerminator()->eraseOperand(index);
  for (Operation &inner :
       llvm::make_early_inc_range(llvm::reverse(*op.getBody())))
    if (isOpTriviallyDead(&inner))
      inner.erase();
  op.getBody()->eraseArgument(operand);
}

bool memplan::dropUnusedOutputs(Block &block) {
  bool changed = false;
  SmallVector<Operation *> unusedFills;
  for (auto generic : block.getOps<linalg::GenericOp>()) {
    if (generic.getNumReductionLoops() == 0)
      continue;
    for (unsigned index = generic.getNumDpsInits(); index-- > 0;) {
      // The other outputs must still give every loop its extent.
      SmallVector<AffineMap> maps = generic.getIndexingMapsArray();
      if (generic.getNumDpsInits() == 1 ||
          !llvm::all_equal(llvm::drop_begin(maps, generic.getNumDpsInputs())))
        break;
      if (auto fills = findFillsOfUnused(generic, index)) {
        dropOutput(generic, index);
        changed = true;
        llvm::append_range(unusedFills, *fills);
      }
    }
  }
  for (Operation *fill : unusedFills)
    fill->erase();
  return changed;
}
