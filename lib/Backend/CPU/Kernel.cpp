//===- Kernel.cpp - A fusion, as loops and strides ------------------------===//

#include "Backend/CPU/Kernel.h"

#include "Analysis/Memory/Alignment.h"
#include "Analysis/Memory/Views.h"
#include "Backend/CPU/Pairs.h"
#include "Backend/CPU/Weights.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::cpu;

/// Costs are judged for vectors of this many lanes.
static constexpr int64_t kUsualLanes = 8;
/// What stays in the first and second caches, beside other data.
static constexpr double kNearBytes = 24 << 10, kCachedBytes = 192 << 10;
/// With fewer rows, packing a panel costs more than it saves.
static constexpr double kLeastRowsToPack = 24;
static constexpr int64_t kMostScratchBytes = 4 << 20;

/// The members of a group must be one reduction, its init and its epilogues.
static std::optional<Fusion> fuseGroup(GroupOp group) {
  SmallVector<Nest, 0> nests;
  for (Operation &op : group.getBody()->without_terminator()) {
    if (std::optional<Nest> nest = Nest::of(&op))
      nests.push_back(std::move(*nest));
    else if (!isPlainView(&op) &&
             !isa<memref::AllocOp, memref::DeallocOp, arith::ConstantOp>(op))
      return std::nullopt;
  }
  if (nests.empty())
    return std::nullopt;
  bool hasInit = nests.size() > 1 && nests.front().isElementwise();
  std::optional<Fusion> fusion = Fusion::of(nests[hasInit]);
  if (!fusion || (hasInit && failed(fusion->prepend(nests.front()))))
    return std::nullopt;
  for (const Nest &nest : llvm::drop_begin(nests, hasInit + 1))
    if (failed(fusion->append(nest)))
      return std::nullopt;
  return fusion;
}

std::unique_ptr<Kernel> Kernel::of(Operation *op,
                                   SymbolTableCollection &symbols) {
  std::optional<Fusion> fusion;
  if (auto group = dyn_cast<GroupOp>(op))
    fusion = fuseGroup(group);
  else if (std::optional<Nest> nest = Nest::of(op))
    fusion = Fusion::of(std::move(*nest));
  if (!fusion)
    return nullptr;
  std::unique_ptr<Kernel> kernel(new Kernel(op, std::move(*fusion)));
  const Nest &anchor = kernel->fusion.getAnchor();
  kernel->ranges = anchor.ranges;
  if (llvm::is_contained(anchor.isReduction, true))
    kernel->combiners =
        matchCombiners(Stage(cast<linalg::LinalgOp>(anchor.op)));
  kernel->findSlots(symbols);
  kernel->mergeLoops();

  std::optional<unsigned> best;
  for (auto [loop, range] : llvm::enumerate(kernel->ranges))
    if (range != 1 &&
        (!anchor.isReduction[loop] || !kernel->combiners.empty()) &&
        (!best || kernel->estimateCost(loop) <= kernel->estimateCost(*best)))
      best = loop;
  kernel->chooseLoops(best);
  return kernel;
}

const Slot *Kernel::findSlot(const NestOperand &operand) const {
  if (auto known = slotNumbers.find(&operand); known != slotNumbers.end())
    return &slots[known->second];
  const Slot *found = llvm::find_if(slots, [&](const Slot &slot) {
    return fusion.areSame(*slot.operand, operand);
  });
  return found == slots.end() ? nullptr : found;
}

static SmallVector<int64_t> findLoopStrides(const NestOperand &operand,
                                            size_t numLoops) {
  SmallVector<int64_t> strides(numLoops);
  for (auto [subscript, step] : llvm::zip(
           operand.subscripts, operand.getType().getStridesAndOffset().first))
    for (unsigned loop : subscript.getLoops())
      strides[loop] = step == kDynamic || strides[loop] == kDynamic
                          ? kDynamic
                          : strides[loop] + subscript.factors[loop] * step;
  return strides;
}

void Kernel::findSlots(SymbolTableCollection &symbols) {
  for (const Nest &member : fusion.getMembers())
    for (auto [number, operand] : llvm::enumerate(member.getOperands())) {
      bool isOutput = number >= member.inputs.size();
      if (!operand.getType() || (!isOutput && !operand.isRead))
        continue;
      if (!findSlot(operand))
        slots.push_back({&operand, operand.getType().getElementType(),
                         findLoopStrides(operand, ranges.size())});
      size_t place = findSlot(operand) - slots.data();
      Slot &slot = slots[slotNumbers[&operand] = place];
      Value root = getRoot(operand.value);
      slot.isInAnchor |= &member == &fusion.getAnchor() && !isOutput;
      slot.isInternal = root.getParentBlock()->getParentOp() == op;
      slot.isStored |= isOutput && !slot.isInternal;
      if (auto get = root.getDefiningOp<memref::GetGlobalOp>())
        if (auto global = symbols.lookupNearestSymbolFrom<memref::GlobalOp>(
                get, get.getNameAttr());
            global && global.getConstantInitValue())
          slot.global = global;
    }
}

void Kernel::mergeLoops() {
  SmallVector<bool> isCounted(ranges.size());
  for (const Nest &member : fusion.getMembers())
    if (member.payload.body)
      for (auto index : member.payload.body->getOps<linalg::IndexOp>())
        for (unsigned loop : member.payload.indices[index.getDim()].getLoops())
          isCounted[loop] = true;
  ArrayRef<bool> isReduction = fusion.getAnchor().isReduction;
  auto canMerge = [&](unsigned slow, unsigned fast) {
    return slow != fast && ranges[slow] > 1 && ranges[fast] > 1 &&
           !isCounted[slow] && !isCounted[fast] &&
           isReduction[slow] == isReduction[fast] &&
           (!isReduction[slow] || !combiners.empty()) &&
           llvm::all_of(slots, [&](const Slot &slot) {
             return slot.isInternal ||
                    (slot.strides[fast] != kDynamic &&
                     slot.strides[slow] == slot.strides[fast] * ranges[fast]);
           });
  };
  for (bool merged = true; std::exchange(merged, false);)
    for (unsigned fast : llvm::seq(ranges.size()))
      for (unsigned slow : llvm::seq(ranges.size())) {
        if (!canMerge(slow, fast))
          continue;
        ranges[fast] *= std::exchange(ranges[slow], 1);
        for (Slot &slot : slots)
          slot.strides[slow] = 0;
        merged = true;
      }
}

int64_t Kernel::getExtent(ArrayRef<unsigned> loops) const {
  int64_t extent = 1;
  for (unsigned loop : loops) {
    if (ranges[loop] == kDynamic)
      return kDynamic;
    extent *= ranges[loop];
  }
  return extent;
}

double Kernel::estimateExtent(ArrayRef<unsigned> loops) const {
  constexpr int64_t kAssumed = 64;
  double extent = 1;
  for (unsigned loop : loops)
    extent *= ranges[loop] == kDynamic ? kAssumed : ranges[loop];
  return extent;
}

bool Kernel::canPack(const Slot &slot) const {
  return slot.global && !depth.empty() && slot.isInAnchor &&
         slot.varies(depth) && !slot.element.isInteger(1) &&
         llvm::all_of(llvm::seq(ranges.size()),
                      [&](size_t loop) {
                        return slot.strides[loop] == 0 ||
                               (slot.strides[loop] > 0 && ranges[loop] > 0);
                      }) &&
         // A window over a constant would be stored once for each tap.
         llvm::all_of(slot.operand->subscripts,
                      [&](const Subscript &subscript) {
                        return subscript.isEvenlySpaced(
                            fusion.getAnchor().ranges);
                      }) &&
         WeightTiles::of(*this, slot);
}

/// Roughly the cycles for each iteration, with lanes along that loop.
double Kernel::estimateCost(unsigned lanes) const {
  const Nest &anchor = fusion.getAnchor();
  Axis reductions;
  for (auto [loop, isReduction] : llvm::enumerate(anchor.isReduction))
    if (isReduction)
      reductions.push_back(loop);
  double terms = estimateExtent(reductions), range = estimateExtent(lanes);
  double perVector = std::ceil(range / kUsualLanes) / range;
  double cost = perVector;
  if (anchor.isReduction[lanes])
    cost = 1.1 * cost + 6 / terms;
  for (const Slot &slot : slots) {
    bool isPacked =
        slot.global && slot.varies(reductions) && !anchor.isReduction[lanes];
    if (slot.strides[lanes] == 0 || slot.strides[lanes] == 1 || isPacked)
      continue;
    // A block of rows shares what it gathers.
    bool isShared =
        terms > 1 && llvm::any_of(llvm::seq(ranges.size()), [&](size_t loop) {
          return ranges[loop] != 1 && !anchor.isReduction[loop] &&
                 !slot.strides[loop];
        });
    double gather = slot.strides[lanes] == 2 && !slot.isStored ? 0.25 : 1;
    if (slot.isInAnchor)
      cost += gather / (isShared ? 4 : 1);
    else if (!slot.isInternal)
      cost += 1.5 * gather / terms;
  }
  return cost;
}

/// Those of `candidates` along which an input that varies `along` stays still.
Axis Kernel::findSharingLoops(ArrayRef<unsigned> candidates,
                              ArrayRef<unsigned> along) const {
  Axis best;
  for (const Slot &slot : slots) {
    if (!slot.isInAnchor || !slot.varies(along) || !slot.varies(depth))
      continue;
    Axis still;
    llvm::copy_if(candidates, std::back_inserter(still),
                  [&](unsigned loop) { return slot.strides[loop] == 0; });
    if (estimateExtent(still) > estimateExtent(best))
      best = still;
  }
  return best;
}

/// Puts the loop that `slot` crosses in the smallest steps last.
static void sortLoops(Axis &loops, const Slot &slot) {
  llvm::stable_sort(loops, [&](unsigned lhs, unsigned rhs) {
    auto getDistance = [&](unsigned loop) {
      return slot.strides[loop] <= 0 ? kMaxBytes : slot.strides[loop];
    };
    return getDistance(lhs) > getDistance(rhs);
  });
}

void Kernel::chooseLoops(std::optional<unsigned> lanes) {
  const Nest &anchor = fusion.getAnchor();
  outer = rows = columns = depth = {};
  for (auto [loop, range] : llvm::enumerate(ranges))
    if (range != 1 && (loop != lanes || anchor.isReduction[loop]))
      (anchor.isReduction[loop] ? depth : outer).push_back(loop);
  sortLoops(outer, *findSlot(fusion.getMembers().back().outputs.front()));
  const Slot *streamed = llvm::find_if(slots, [&](const Slot &slot) {
    return slot.isInAnchor && !slot.global && slot.varies(depth);
  });
  if (!combiners.empty() && streamed != slots.end())
    sortLoops(depth, *streamed);
  hasLanesInDepth = lanes && anchor.isReduction[*lanes];
  auto moveLast = [](Axis &from, unsigned loop, Axis &to) {
    llvm::erase(from, loop);
    to.push_back(loop);
  };
  if (hasLanesInDepth) {
    moveLast(depth, *lanes, depth);
    Axis sharing = findSharingLoops(outer, *lanes);
    if (!sharing.empty())
      moveLast(outer,
               llvm::is_contained(sharing, outer.back()) ? outer.back()
                                                         : sharing.back(),
               columns);
  } else if (lanes) {
    columns = {*lanes};
  }
  for (Slot &slot : slots)
    slot.isPacked = !hasLanesInDepth && slot.varies(columns) && canPack(slot);
  if (depth.empty() || outer.empty())
    return;

  // Rows that share nothing still keep more sums under way at once.
  Axis sharing = findSharingLoops(outer, columns);
  if (sharing.empty())
    return moveLast(outer, outer.back(), rows);
  // Short rows count as one long row, where sums are long enough to pay for it.
  constexpr double kShortRow = 30, kLongSum = 32;
  do
    rows.insert(rows.begin(), sharing.pop_back_val());
  while (!sharing.empty() && estimateExtent(rows) < kShortRow &&
         estimateExtent(depth) >= kLongSum && getExtent(rows) != kDynamic);
  llvm::erase_if(outer,
                 [&](unsigned loop) { return llvm::is_contained(rows, loop); });
  double sharedBytes = 0;
  for (const Slot &slot : slots)
    if (slot.isInAnchor && slot.varies(columns) && !slot.varies(rows))
      sharedBytes += getElementSize(slot.element) * estimateExtent(columns) *
                     (slot.varies(depth) ? estimateExtent(depth) : 1);
  hasColumnsOutside = sharedBytes > kCachedBytes;
}

SmallVector<const Slot *> Kernel::getSources(Value value) const {
  const Nest &anchor = fusion.getAnchor();
  llvm::SetVector<Value> used;
  used.insert(value);
  for (size_t index = 0; index < used.size(); ++index)
    if (Operation *source = used[index].getDefiningOp();
        source && source->getBlock() == anchor.payload.body)
      used.insert_range(source->getOperands());
  SmallVector<const Slot *> sources;
  for (const NestOperand &input : anchor.inputs)
    if (input.getType() && used.contains(input.argument))
      sources.push_back(findSlot(input));
  return sources;
}

/// A factor that many rows use, and the loop of its own that the output is
/// contiguous along, if reading it where it lies would be slow.
std::optional<std::pair<Value, unsigned>> Kernel::findFactorToPack() const {
  const Nest &anchor = fusion.getAnchor();
  if (combiners.size() != 1 || combiners[0].factors.size() != 2 ||
      !combiners[0].type.isF32() || getExtent(depth) == kDynamic ||
      !anchor.isPure() || cast<linalg::LinalgOp>(anchor.op).hasIndexSemantics())
    return std::nullopt;
  Axis parallel =
      llvm::to_vector<4>(llvm::concat<const unsigned>(outer, rows, columns));
  sortLoops(parallel, *findSlot(fusion.getMembers().back().outputs.front()));
  if (parallel.empty() || estimateExtent(parallel.back()) < kUsualLanes)
    return std::nullopt;
  unsigned lanes = parallel.pop_back_val();
  for (Value factor : combiners[0].factors) {
    SmallVector<const Slot *> sources = getSources(factor);
    auto isUsed = [&](unsigned loop) {
      return llvm::any_of(sources,
                          [&](const Slot *slot) { return slot->varies(loop); });
    };
    Axis sharing = parallel;
    llvm::erase_if(sharing, isUsed);
    if (!isUsed(lanes) || estimateExtent(sharing) < kLeastRowsToPack)
      continue;
    const Slot &first = *sources.front();
    bool isNear =
        first.strides[lanes] == 1 &&
        estimateExtent(depth) * estimateExtent(lanes) * 4 <= kNearBytes;
    if (isa<BlockArgument>(factor) && first.element.isF32() &&
        (canPack(first) || isNear))
      return std::nullopt;
    return std::pair(factor, lanes);
  }
  return std::nullopt;
}

int64_t Kernel::getScratchBytes() const {
  if (!findFactorToPack())
    return 0;
  int64_t bytes = getExtent(depth) * kScratchLanes * sizeof(float);
  return bytes <= kMostScratchBytes ? bytes : 0;
}

void Kernel::usePairs() {
  if (combiners.size() != 1 || combiners[0].factors.size() != 2 ||
      !fusion.getAnchor().isPure() ||
      !llvm::all_of(combiners[0].factors, [&](Value factor) {
        return ByteFactor::of(factor) && getSources(factor).size() == 1;
      }))
    return;
  for (unsigned loop : Axis(depth))
    if (ranges[loop] >= 4 &&
        llvm::all_of(combiners[0].factors, [&](Value factor) {
          return getSources(factor).front()->strides[loop] == 1;
        })) {
      chooseLoops(loop);
      hasPairs = true;
      return;
    }
}

void Kernel::useScratch() {
  auto [factor, lanes] = *findFactorToPack();
  chooseLoops(lanes);
  SmallVector<const Slot *> sources = getSources(factor);
  if (llvm::any_of(sources,
                   [&](const Slot *slot) { return slot->varies(rows); }))
    return;
  packedFactor = factor;
  hasColumnsOutside = true;
}
