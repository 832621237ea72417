//===- SkipRows.cpp - Updates that leave most rows alone ------------------===//
//
// A cache is often updated by a select over all of it: the new row at one
// position, and the old contents elsewhere. Once that works in place, it need
// only run where the condition holds.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Shrink/Techniques.h"

#include "Transforms/Utils/NestBuilder.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace memplan;

/// Shorter rows are written faster than they are skipped.
static constexpr double kLeastSkippedElements = 16;

namespace {
/// A select between the output's old element and a new one.
struct RowUpdate {
  static std::optional<RowUpdate> of(const Nest &nest);

  Value condition;
  bool keepsIfTrue;
  /// The one loop that the condition depends on, and the ops that compute it.
  unsigned loop;
  llvm::SetVector<Operation *> slice;
};
} // namespace

std::optional<RowUpdate> RowUpdate::of(const Nest &nest) {
  const NestOperand &output = nest.outputs.front();
  Block *body = nest.payload.body;
  auto choice = body->back().getOperand(0).getDefiningOp<arith::SelectOp>();
  auto isOld = [&](Value value) {
    return llvm::any_of(nest.getOperands(), [&](const NestOperand &operand) {
      return operand.argument == value && operand.value == output.value &&
             operand.subscripts == output.subscripts;
    });
  };
  if (!choice || isOld(choice.getTrueValue()) == isOld(choice.getFalseValue()))
    return std::nullopt;
  RowUpdate update{choice.getCondition(), isOld(choice.getTrueValue())};
  llvm::SmallSetVector<unsigned, 2> loops;
  llvm::SetVector<Value> needed;
  needed.insert(update.condition);
  for (Operation &op : llvm::reverse(*body)) {
    if (llvm::none_of(op.getResults(),
                      [&](Value it) { return needed.contains(it); }))
      continue;
    if (op.getNumRegions() > 0)
      return std::nullopt;
    update.slice.insert(&op);
    needed.insert_range(op.getOperands());
    if (auto index = dyn_cast<linalg::IndexOp>(op))
      loops.insert(index.getDim());
  }
  for (const NestOperand &operand : nest.getOperands()) {
    if (!needed.contains(operand.argument))
      continue;
    if (operand.value == output.value)
      return std::nullopt;
    for (const Subscript &subscript : operand.subscripts)
      loops.insert_range(subscript.getLoops());
  }
  if (loops.size() != 1 ||
      nest.countIterations() < kLeastSkippedElements * nest.ranges[loops[0]])
    return std::nullopt;
  update.loop = loops.front();
  return update;
}

static Operation *buildRowLoop(linalg::GenericOp op, const Nest &nest,
                               const RowUpdate &update) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  auto getIndex = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(builder, value);
  };
  auto loop = scf::ForOp::create(
      builder, getIndex(0), getIndex(nest.ranges[update.loop]), getIndex(1));
  builder.setInsertionPointToStart(loop.getBody());
  Value row = loop.getInductionVar();
  IRMapping elements, rows;
  SmallVector<Value> operands;
  for (const NestOperand &operand : nest.getOperands()) {
    elements.map(operand.argument, operands.emplace_back(operand.value));
    if (!operand.getType())
      continue;
    SmallVector<Value> point;
    SmallVector<OpFoldResult> offsets, sizes;
    for (auto [size, subscript] :
         llvm::zip(operand.getType().getShape(), operand.subscripts)) {
      bool moves = subscript.factors[update.loop];
      point.push_back(moves ? row : getIndex(subscript.constant));
      offsets.push_back(moves ? OpFoldResult(row) : builder.getIndexAttr(0));
      sizes.push_back(builder.getIndexAttr(moves ? 1 : size));
    }
    if (llvm::any_of(
            operand.argument.getUsers(),
            [&](Operation *user) { return update.slice.contains(user); }) ||
        operand.argument == update.condition)
      elements.map(
          operand.argument,
          memref::LoadOp::create(builder, operand.value, point).getResult());
    operands.back() = memref::SubViewOp::create(
        builder, operand.value, offsets, sizes,
        SmallVector<OpFoldResult>(sizes.size(), builder.getIndexAttr(1)));
  }
  for (Operation *inner : llvm::reverse(update.slice))
    if (isa<linalg::IndexOp>(inner))
      elements.map(inner->getResult(0), row);
    else
      builder.clone(*inner, elements);
  auto branch = scf::IfOp::create(builder, elements.lookup(update.condition),
                                  /*withElseRegion=*/update.keepsIfTrue);
  builder.setInsertionPointToStart(update.keepsIfTrue ? branch.elseBlock()
                                                      : branch.thenBlock());
  Operation *tile = builder.clone(*op);
  tile->setOperands(operands);
  tile->walk([&](linalg::IndexOp index) {
    if (index.getDim() == update.loop)
      index.replaceAllUsesWith(row);
  });
  return loop;
}

bool shrink::skipUnchangedRows(BlockSteps &blockSteps, const Tradeoff &) {
  bool changed = false;
  for (int position = 0; position < blockSteps.size(); ++position) {
    const Step &step = blockSteps[position];
    auto op = dyn_cast<linalg::GenericOp>(step.op);
    if (!op || !step.nest || !step.nest->isStatic() || !step.nest->isPure() ||
        op.getNumDpsInits() != 1 || op.getNumReductionLoops() > 0 ||
        blockSteps.getBuffers().get(op.getOutputs().front()).isTemporary() ||
        !llvm::all_of(op.getIndexingMapsArray(), [](AffineMap map) {
          return map.isProjectedPermutation(/*allowZeroInResults=*/true);
        }))
      continue;
    if (std::optional<RowUpdate> update = RowUpdate::of(*step.nest)) {
      blockSteps.replace(position, buildRowLoop(op, *step.nest, *update));
      changed = true;
    }
  }
  return changed;
}
