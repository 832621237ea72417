//===- Chain.cpp - Neighbouring ops that one kernel can run ---------------===//

#include "Analysis/Linalg/Chain.h"

#include "Analysis/Linalg/Combiner.h"
#include "Analysis/Memory/Aliases.h"
#include "Analysis/Memory/Alignment.h"
#include "memplan/Dialect/MemPlan.h"

using namespace mlir;
using namespace memplan;

/// Bounds the registers that a chain needs, and the quadratic checks here.
static constexpr size_t kMaxStages = 16;

/// Whether two accesses reach the same bytes at every point.
static bool coincide(const Stage &leftStage, const Access &left,
                     const Stage &rightStage, const Access &right) {
  if (left.buffer == right.buffer && left.map == right.map &&
      leftStage.axes == rightStage.axes)
    return true;
  if (!left.isStatic || !right.isStatic || left.shift != right.shift ||
      getBase(left.buffer) != getBase(right.buffer) ||
      getElementSize(left.getType()) != getElementSize(right.getType()))
    return false;
  return llvm::all_of_zip(
      leftStage.axes, rightStage.axes, [&](const Axis &lhs, const Axis &rhs) {
        return (!leftStage.varies(left, lhs) &&
                !rightStage.varies(right, rhs)) ||
               leftStage.getRuns(left, lhs) == rightStage.getRuns(right, rhs);
      });
}

/// Whether `other` may see what `writer` writes at another point.
static bool hasHazard(const Stage &writer, const Stage &other) {
  std::optional<SmallVector<Value>> gathered = other.getGathered();
  if (!gathered)
    return true;
  for (const Access &output : writer.getOutputs()) {
    for (const Access &access : other.accesses)
      if ((access.isRead || access.isWritten) &&
          mayAlias(output.buffer, access.buffer) &&
          !coincide(writer, output, other, access))
        return true;
    for (Value buffer : *gathered)
      if (mayAlias(output.buffer, buffer))
        return true;
  }
  return false;
}

/// The axis whose run of `model` holds a step of `stride`, if there is one.
static std::optional<unsigned> findAxis(const Stage &known, const Access &model,
                                        int64_t stride) {
  std::optional<unsigned> found;
  int64_t nearest = 0;
  for (auto [index, axis] : llvm::enumerate(known.axes))
    for (const Run &run : known.getRuns(model, axis))
      if (run.stride > nearest && run.stride <= stride) {
        nearest = run.stride;
        found = index;
      }
  return found;
}

/// Groups the loops of `stage` so that `link` moves as `model` does. Those that
/// leave it still go to the serial axis.
static bool alignByLink(Stage &stage, const Access &link, const Stage &known,
                        const Access &model) {
  if (link.buffer == model.buffer && link.map == model.map &&
      link.map.isPermutation()) {
    stage.axes = known.axes;
    return stage.extents == known.extents;
  }
  if (!link.isStatic || !model.isStatic)
    return false;
  stage.axes.assign(known.axes.size(), {});
  for (unsigned loop :
       llvm::concat<unsigned>(stage.parallelLoops, stage.serialLoops)) {
    // Only a buffer's own shape tells that two dynamic extents are equal.
    int64_t stride = link.strides[loop];
    if (stage.extents[loop] == kDynamic &&
        (link.buffer != model.buffer || stride == 0))
      return false;
    std::optional<unsigned> axis =
        stride ? findAxis(known, model, stride) : known.getSerialAxis();
    if (!axis)
      return false;
    stage.axes[*axis].push_back(loop);
  }
  for (Axis &axis : stage.axes)
    sortByStride(axis, link);
  return coincide(stage, link, known, model);
}

bool Chain::hasAnchorsExtents(const Stage &stage) const {
  const Stage &model = getAnchor();
  for (auto [axis, modelAxis] : llvm::zip(stage.axes, model.axes)) {
    bool isSerial = &axis == &stage.axes.back();
    if (isSerial && axis.empty())
      continue;
    if ((isSerial && fusion != Fusion::Rows) ||
        stage.getExtent(axis) != model.getExtent(modelAxis) ||
        stage.getStaticFactor(axis) != model.getStaticFactor(modelAxis))
      return false;
  }
  return stage.serialLoops.empty() ||
         (std::ranges::is_permutation(stage.serialLoops, stage.axes.back()) &&
          !matchCombiners(stage).empty());
}

bool Chain::align(Stage &stage) const {
  for (const Stage &known : stages)
    for (const Access &model : known.accesses)
      for (const Access &link : stage.accesses)
        if (getBase(link.buffer) == getBase(model.buffer) &&
            alignByLink(stage, link, known, model) && hasAnchorsExtents(stage))
          return true;
  return false;
}

/// Whether the chain's threads would write `stage`'s outputs as densely as a
/// kernel of its own does.
static bool keepsOutputsCoalesced(const Stage &stage, const Stage &anchor) {
  auto findFastestAxis = [](const Stage &it) {
    return llvm::find_if(it.axes,
                         [&](const Axis &axis) {
                           return !axis.empty() &&
                                  axis.back() == it.parallelLoops.back();
                         }) -
           it.axes.begin();
  };
  if (stage.parallelLoops.empty())
    return true;
  if (!stage.axes.back().empty() && stage.serialLoops.empty())
    return findFastestAxis(stage) == stage.getSerialAxis();
  return findFastestAxis(stage) == findFastestAxis(anchor);
}

bool Chain::tryToAdd(linalg::LinalgOp op, size_t position) {
  Stage stage(op);
  if (fusion == Fusion::None || stages.size() == kMaxStages || !align(stage) ||
      !keepsOutputsCoalesced(stage, getAnchor()) ||
      (fusion == Fusion::Rows && !stage.hasPureBody()) ||
      llvm::any_of(stages, [&](const Stage &other) {
        return hasHazard(stage, other) || hasHazard(other, stage);
      }))
    return false;

  bool isBefore = position <= anchor;
  stages.insert(stages.begin() + position, std::move(stage));
  anchor += isBefore;
  if (fusion == Fusion::Rows || !needsWholeRows())
    return true;
  stages.erase(stages.begin() + position);
  anchor -= isBefore;
  return false;
}

Chain::Chain(Stage first, Fusion fusion, ArrayRef<linalg::LinalgOp> before,
             ArrayRef<linalg::LinalgOp> after)
    : fusion(fusion) {
  stages.push_back(std::move(first));
  while (!before.empty() && tryToAdd(before.back(), 0))
    before = before.drop_back();
  while (!after.empty()) {
    if (tryToAdd(after.front(), stages.size())) {
      after = after.drop_front();
      continue;
    }
    // A fill shares nothing with the chain until its reduction has joined.
    size_t end = stages.size();
    if (after.size() < 2 || !tryToAdd(after[1], end))
      break;
    if (!tryToAdd(after[0], end)) {
      stages.pop_back();
      break;
    }
    after = after.drop_front(2);
  }

  for (assignSlots(); addsLiveBytes(); assignSlots()) {
    if (!getEpilogue().empty()) {
      stages.pop_back();
    } else {
      stages.erase(stages.begin());
      --anchor;
    }
  }
}

bool Chain::needsWholeRows() const {
  const Stage &main = getAnchor();
  if (main.axes.back().empty())
    return false;
  for (const Stage &stage : stages)
    if (&stage != &main && !stage.axes.back().empty())
      return true;
  for (const Stage &stage : getPrologue())
    for (const Access &output : stage.getOutputs())
      for (const Access &input : main.getInputs())
        if (mayAlias(output.buffer, input.buffer))
          return true;
  return false;
}

void Chain::assignSlots() {
  SmallVector<std::pair<const Stage *, const Access *>> slots;
  DenseMap<unsigned, Access *> lastWrites;
  for (Stage &stage : stages)
    for (Access &access : stage.accesses) {
      auto *slot = llvm::find_if(slots, [&](auto known) {
        return coincide(stage, access, *known.first, *known.second);
      });
      access.slot = slot - slots.begin();
      access.isStored = false;
      if (slot == slots.end())
        slots.emplace_back(&stage, &access);
      if (access.isWritten)
        lastWrites[access.slot] = &access;
    }
  for (Access *write : llvm::make_second_range(lastWrites))
    write->isStored =
        stages.size() == 1 || !isDeadAfter(write->buffer, stages.back().op);
}

SmallVector<std::pair<const Stage *, const Access *>>
Chain::getTraffic() const {
  SmallVector<std::pair<const Stage *, const Access *>> traffic;
  DenseSet<unsigned> inRegisters;
  for (const Stage &stage : stages)
    for (const Access &access : stage.accesses) {
      if (!access.isRead && !access.isWritten)
        continue;
      bool isFirst = inRegisters.insert(access.slot).second;
      if (access.isStored || (isFirst && access.isRead))
        traffic.emplace_back(&stage, &access);
    }
  return traffic;
}

int64_t Chain::getWidth(unsigned axis, bool withInputs) const {
  int64_t width = kVectorBytes;
  for (auto [stage, access] : getTraffic())
    if (withInputs || stage != &getAnchor() || access->isWritten)
      width = stage->getWidth(*access, axis, width);
  return width;
}

bool Chain::addsLiveBytes() const {
  struct Storage {
    int64_t bytes = 0;
    size_t first = 0, last = 0;
    bool isKept = false;
  };
  DenseMap<Value, Storage> storage;
  auto getRoot = [](const Access &access) {
    return getBase(getViewRoot(access.buffer)).root;
  };
  for (auto [step, stage] : llvm::enumerate(stages))
    for (const Access &access : stage.accesses) {
      auto interval = getViewRoot(access.buffer).getDefiningOp<IntervalOp>();
      if (!interval || (!access.isRead && !access.isWritten))
        continue;
      Storage fresh = {interval.getRequest().size.valueOr(0),
                       access.isRead ? 0 : step};
      Storage &it = storage.try_emplace(getRoot(access), fresh).first->second;
      it.last = isDeadAfter(interval, stages.back().op) ? step : stages.size();
    }
  for (auto [stage, access] : getTraffic())
    if (auto it = storage.find(getRoot(*access)); it != storage.end())
      it->second.isKept = true;

  CheckedInt fused = 0;
  SmallVector<CheckedInt> apart(stages.size());
  for (const Storage &it : llvm::make_second_range(storage)) {
    fused += it.isKept ? it.bytes : 0;
    for (size_t step = it.first; step <= it.last && step < apart.size(); ++step)
      apart[step] += it.bytes;
  }
  return llvm::all_of(apart, [&](CheckedInt live) {
    return fused.valueOr(kMaxBytes) > live.valueOr(kMaxBytes);
  });
}
