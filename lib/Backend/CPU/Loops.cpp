//===- Loops.cpp - A kernel's loops around its blocks ---------------------===//

#include "Backend/CPU/Loops.h"

#include "Analysis/Memory/Alignment.h"
#include "Backend/CPU/RegisterBlock.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::cpu;

namespace {
/// Loops that count as one, `step` at a time.
struct Level {
  enum Kind : uint8_t { Outer, Rows, Columns };
  Kind kind;
  Axis loops;
  int64_t step = 1;
};

/// Where a block starts along a level, and how long it is.
struct Span {
  Value first;
  int64_t count = 1;
};

class LoopEmitter {
public:
  LoopEmitter(KernelBuilder &builder, const Kernel &kernel,
              const Operands &operands, VectorUnit unit, int64_t tasks);

  void emit(size_t level = 0);

private:
  void chooseBlock(VectorUnit unit);
  void orderLevels();
  void chooseSharedLevel();
  void place(Position &position, ArrayRef<unsigned> loops, Value index);
  void enter(size_t level, Span span);
  void emitBlock();

  KernelBuilder &builder;
  const Kernel &kernel;
  const Operands &operands;
  int64_t tasks;
  int64_t perVector = 1, rowStep = 1, columnStep = 1, depthLanes = 1;
  SmallVector<Level> levels;
  /// The level whose blocks the tasks share out.
  size_t sharedLevel = 0;

  Position position;
  Span rows, columns;
  Value panel;
};
} // namespace

LoopEmitter::LoopEmitter(KernelBuilder &builder, const Kernel &kernel,
                         const Operands &operands, VectorUnit unit,
                         int64_t tasks)
    : builder(builder), kernel(kernel), operands(operands), tasks(tasks),
      position(kernel.ranges.size()) {
  chooseBlock(unit);
  orderLevels();
  chooseSharedLevel();
  if (kernel.packedFactor)
    panel = builder.capture(operands.scratch);
  if (panel && tasks > 1)
    panel = builder.advance(
        panel, builder.getI8Type(),
        builder.multiply(builder.getTask(),
                         builder.getInteger(kernel.getScratchBytes())));
}

/// The most that divides `extent` into as few blocks as `most` does.
static int64_t balance(int64_t extent, int64_t most) {
  return extent == kDynamic ? most
                            : llvm::divideCeilSigned(
                                  extent, llvm::divideCeilSigned(extent, most));
}

void LoopEmitter::chooseBlock(VectorUnit unit) {
  const Nest &anchor = kernel.fusion.getAnchor();
  int64_t widest = 4;
  for (const NestOperand &output : anchor.outputs)
    widest =
        std::max(widest, getElementSize(output.getType().getElementType()));
  perVector = std::max<int64_t>(unit.bytes / widest, 1);
  // A quarter of the registers is left for operands.
  int64_t sums =
      std::max<int64_t>(unit.registers * 3 / 4 / anchor.outputs.size(), 1);
  bool isProduct =
      !kernel.combiners.empty() && kernel.combiners[0].factors.size() == 2;
  if (!isProduct)
    sums = std::min<int64_t>(sums, 4);
  auto group = dyn_cast<GroupOp>(kernel.op);
  auto pinned = group ? cast<BlockScheduleAttr>(group.getSchedule()) : nullptr;
  auto choose = [](unsigned given, int64_t own) { return given ? given : own; };
  unsigned givenRows = pinned ? pinned.getRows() : 0;
  unsigned givenVectors = pinned ? pinned.getVectors() : 0;
  int64_t rowExtent = kernel.getExtent(kernel.rows);
  int64_t columnExtent = kernel.getExtent(kernel.columns);

  if (kernel.hasPairs) {
    rowStep = choose(givenRows, balance(rowExtent, 2));
    columnStep = balance(columnExtent, 4 / rowStep);
    depthLanes = 4;
    return;
  }
  if (kernel.hasLanesInDepth) {
    rowStep = choose(givenRows, balance(rowExtent, std::min<int64_t>(sums, 4)));
    columnStep =
        balance(columnExtent, std::clamp<int64_t>(sums / rowStep, 1, 8));
    depthLanes =
        perVector *
        choose(givenVectors, llvm::bit_floor<uint64_t>(std::clamp<int64_t>(
                                 sums / rowStep / columnStep, 1, 4)));
    while (depthLanes > kernel.estimateExtent(kernel.depth.back()))
      depthLanes /= 2;
    return;
  }
  // With few rows, only more columns keep enough sums under way.
  int64_t vectors = kernel.depth.empty() ? 1 : 2;
  while (!kernel.depth.empty() && !kernel.packedFactor && vectors < 8 &&
         2 * vectors * kernel.estimateExtent(kernel.rows) <= sums)
    vectors *= 2;
  columnStep = perVector * choose(givenVectors, vectors);
  if (kernel.packedFactor)
    columnStep = std::min(columnStep, kScratchLanes);
  if (columnExtent != kDynamic)
    vectors =
        std::min(vectors, llvm::divideCeilSigned(columnExtent, perVector));
  rowStep =
      choose(givenRows,
             balance(rowExtent, std::clamp<int64_t>(sums / vectors, 1, 12)));
}

void LoopEmitter::orderLevels() {
  // The loops along which the columns' own operands stay still go inside them.
  auto isLikeRows = [&](unsigned loop) {
    return kernel.hasColumnsOutside &&
           llvm::none_of(kernel.slots, [&](const Slot &slot) {
             return slot.isInAnchor && slot.varies(kernel.columns) &&
                    !slot.varies(kernel.rows) && slot.varies(loop);
           });
  };
  auto addOuter = [&](bool likeRows) {
    for (unsigned loop : kernel.outer)
      if (isLikeRows(loop) == likeRows)
        levels.push_back({Level::Outer, {loop}});
  };
  addOuter(false);
  if (kernel.hasColumnsOutside)
    levels.push_back({Level::Columns, kernel.columns, columnStep});
  addOuter(true);
  levels.push_back({Level::Rows, kernel.rows, rowStep});
  if (!kernel.hasColumnsOutside)
    levels.push_back({Level::Columns, kernel.columns, columnStep});
}

/// The outermost that splits evenly enough.
void LoopEmitter::chooseSharedLevel() {
  double best = 0;
  for (auto [number, level] : llvm::enumerate(levels)) {
    double blocks = kernel.estimateExtent(level.loops) / level.step;
    double use = blocks / tasks / std::ceil(std::ceil(blocks) / tasks);
    if (use > best + 0.06)
      std::tie(best, sharedLevel) = std::pair(use, number);
  }
}

void LoopEmitter::place(Position &at, ArrayRef<unsigned> loops, Value index) {
  for (unsigned loop : llvm::reverse(loops)) {
    if (loop == loops.front()) {
      at[loop] = index;
      return;
    }
    at[loop] = builder.remainder(index, kernel.ranges[loop]);
    index = builder.divide(index, kernel.ranges[loop]);
  }
}

void LoopEmitter::emitBlock() {
  int64_t unrolled = kernel.hasLanesInDepth ? columns.count : 1;
  SmallVector<Value> indices;
  for (int64_t column = 0; column < unrolled; ++column)
    indices.push_back(builder.add(columns.first, builder.getInteger(column)));
  SmallVector<Position> points;
  for (int64_t row = 0; row < rows.count; ++row) {
    Position at = position;
    place(at, kernel.rows, builder.add(rows.first, builder.getInteger(row)));
    for (Value index : indices)
      place(points.emplace_back(at), kernel.columns, index);
  }
  RegisterBlock(builder, kernel, operands, points,
                kernel.hasLanesInDepth ? depthLanes : columns.count)
      .emit(panel, columnStep);
}

void LoopEmitter::enter(size_t level, Span span) {
  Position outside = position;
  Level::Kind kind = levels[level].kind;
  if (kind == Level::Outer)
    place(position, levels[level].loops, span.first);
  else
    (kind == Level::Rows ? rows : columns) = span;
  if (kind == Level::Columns && panel) {
    Position at = position;
    place(at, kernel.columns, span.first);
    RegisterBlock(builder, kernel, operands, at, span.count)
        .pack(panel, columnStep);
  }
  emit(level + 1);
  position = outside;
}

void LoopEmitter::emit(size_t level) {
  if (level == levels.size())
    return emitBlock();
  int64_t step = levels[level].step;
  Value extent = builder.getInteger(1);
  for (unsigned loop : levels[level].loops)
    extent =
        builder.multiply(extent, builder.captureInteger(operands.ranges[loop]));
  Value whole =
      builder.multiply(builder.divide(extent, step), builder.getInteger(step));
  Value begin = builder.getInteger(0), end = whole, restEnd = extent;
  if (level == sharedLevel && tasks > 1) {
    auto getShare = [&](Value task) {
      Value blocks = builder.divide(
          builder.add(extent, builder.getInteger(step - 1)), step);
      return builder.multiply(
          builder.divide(builder.multiply(blocks, task), tasks),
          builder.getInteger(step));
    };
    begin = getShare(builder.getTask());
    Value next =
        getShare(builder.add(builder.getTask(), builder.getInteger(1)));
    end = arith::MinSIOp::create(builder, next, whole);
    restEnd = arith::MinSIOp::create(builder, next, extent);
  }
  auto repeat = [&](Value first, Value last, int64_t count) {
    builder.repeat(first, last, count, {},
                   [&](Value index, KernelBuilder::Values none) {
                     enter(level, {index, count});
                     return none;
                   });
  };
  if (getConstantIntValue(whole) != 0)
    repeat(begin, end, step);
  // What is left is one short block, or, if its size is not known, single ones.
  std::optional<int64_t> known = getConstantIntValue(extent);
  Value first = builder.createOrFold<arith::MaxSIOp>(begin, whole);
  int64_t count = known ? *known % step : step > 1;
  // LLVM carries sums lane by lane, if they are several registers wide and no
  // power of two.
  if (levels[level].kind == Level::Columns && !kernel.depth.empty() &&
      !kernel.hasLanesInDepth && perVector > 1)
    while (count > perVector && !llvm::isPowerOf2_64(count)) {
      int64_t part = llvm::bit_floor<uint64_t>(count);
      Value next = builder.add(first, builder.getInteger(part));
      repeat(first, builder.createOrFold<arith::MinSIOp>(next, restEnd), part);
      std::tie(first, count) = std::pair(next, count - part);
    }
  if (count > 0)
    repeat(first, restEnd, count);
}

void cpu::emitLoops(KernelBuilder &builder, const Kernel &kernel,
                    const Operands &operands, VectorUnit unit, int64_t tasks) {
  LoopEmitter(builder, kernel, operands, unit, tasks).emit();
}
