//===- PlacementProblem.cpp - One function's buffers in one pool ----------===//

#include "Transforms/Place/PlacementProblem.h"

#include "Dialect/Diagnostics.h"

#include <map>

using namespace mlir;
using namespace memplan;

PlacementProblem::PlacementProblem(ArrayRef<Occupant> occupants,
                                   const PoolRules &rules, int64_t floor,
                                   const Lifetimes &lifetimes, Steps whole)
    : occupants(occupants), rules(rules), floor(floor) {
  for (auto [index, occupant] : llvm::enumerate(occupants))
    groups.push_back({{index}, occupant.lifetime});
  groupTied();
  groupExclusive(lifetimes);
  llvm::erase_if(groups,
                 [](const Group &group) { return group.members.empty(); });

  // The solver sees a pool that starts at the floor.
  problem.granule = rules.granule;
  problem.base = rules.base + floor;
  int64_t limit = std::min(rules.capacity.value_or(kMaxBytes),
                           rules.format.getEndLimit() - rules.base);
  if (rules.capacity || rules.format.getEndLimit() != kMaxBytes)
    problem.capacity = std::max(limit, floor) - floor;
  for (const Group &group : groups)
    addBuffer(group, whole);

  for (auto [index, group] : llvm::enumerate(groups))
    for (size_t member : group.members)
      for (DescriptorOp descriptor : occupants[member].descriptors)
        keepAbove(index,
                  descriptor.getFormat().getFormat().minAddress - problem.base,
                  whole.end + std::ssize(problem.buffers));
}

void PlacementProblem::merge(size_t from, size_t into) {
  groups[into].members.append(groups[from].members);
  groups[into].lifetime.add(groups[from].lifetime.parts);
  groups[from] = {};
}

void PlacementProblem::groupTied() {
  // An interval dominates those that lie over it, so it is seen first.
  DenseMap<Operation *, size_t> groupOf;
  for (auto [index, occupant] : llvm::enumerate(occupants)) {
    auto interval = dyn_cast<IntervalOp>(*occupant.op);
    size_t group = index;
    if (interval && interval.getOver()) {
      group = groupOf.lookup(interval.getOver().getDefiningOp());
      merge(index, group);
    }
    groupOf[occupant.op] = group;
  }
}

void PlacementProblem::groupExclusive(const Lifetimes &lifetimes) {
  auto getBuffer = [&](size_t index) {
    return occupants[index].op->getResult(0);
  };
  auto isExclusive = [&](size_t index, const Group &group) {
    return lifetimes.join(getBuffer(index), getBuffer(group.members.front())) &&
           llvm::all_of(group.members, [&](size_t member) {
             return lifetimes.areExclusive(
                 getBuffer(index), occupants[index].lifetime, getBuffer(member),
                 occupants[member].lifetime);
           });
  };
  // Only buffers that become the same value are merged, so that a large one
  // never keeps its bytes for a small one's sake.
  DenseMap<int64_t, SmallVector<size_t>> groupsByEnd;
  for (auto [index, occupant] : llvm::enumerate(occupants)) {
    auto interval = dyn_cast<IntervalOp>(*occupant.op);
    if (!interval || groups[index].members.size() != 1 || occupant.isIsolated ||
        interval.getOffset() || interval.getSlots() ||
        !lifetimes.passesThroughBranch(interval))
      continue;
    SmallVector<size_t> &peers = groupsByEnd[occupant.lifetime.getHull().end];
    auto *peer = llvm::find_if(
        peers, [&](size_t other) { return isExclusive(index, groups[other]); });
    if (peer == peers.end())
      peers.push_back(index);
    else
      merge(index, *peer);
  }
}

int64_t PlacementProblem::getReserved(const Occupant &occupant) const {
  return occupant.request.size.roundedUpTo(rules.granule).valueOr(kMaxBytes);
}

static void setLifetime(solver::Buffer &buffer, ArrayRef<Steps> parts) {
  buffer.lower = parts.front().begin;
  buffer.upper = parts.back().end;
  for (auto [before, after] : llvm::zip(parts, parts.drop_front()))
    buffer.gaps.push_back({before.end, after.begin});
}

void PlacementProblem::addBuffer(const Group &group, Steps whole) {
  size_t index = problem.buffers.size();
  solver::Buffer &buffer = problem.buffers.emplace_back();
  StringRef name = getBufferName(occupants[group.members.front()].op);
  buffer.id = ((name.empty() ? "buffer" : name) + "." + Twine(index)).str();

  bool isIsolated = false;
  for (size_t member : group.members) {
    const Occupant &occupant = occupants[member];
    int64_t size =
        (occupant.request.size + occupant.redZone).valueOr(kMaxBytes);
    if (auto offset = PlaceableOpInterface(occupant.op).getOffset()) {
      // What lies below the floor is out of the solver's sight.
      buffer.offset = std::max(*offset, floor) - floor;
      size = std::max<int64_t>(size - std::max<int64_t>(floor - *offset, 0), 0);
    }
    buffer.size = std::max(buffer.size, size);
    buffer.alignment =
        commonAlignment(buffer.alignment, occupant.request.alignment)
            .valueOr(kMaxBytes);
    for (DescriptorOp descriptor : occupant.descriptors) {
      int64_t end = descriptor.getFormat().getFormat().getEndLimit();
      buffer.endLimit = std::min(buffer.endLimit.value_or(kMaxBytes),
                                 std::max(end, problem.base) - problem.base);
    }
    isIsolated |= occupant.isIsolated;
  }
  // The range rule judges a given offset's alignment, and says more.
  if (buffer.offset)
    buffer.alignment = 1;

  // A buffer that is never accessed gets a step that no other has.
  int64_t spare = whole.end + static_cast<int64_t>(index);
  if (isIsolated)
    setLifetime(buffer, whole);
  else if (group.lifetime.parts.empty())
    setLifetime(buffer, Steps{spare, spare + 1});
  else
    setLifetime(buffer, group.lifetime.parts);
}

/// The solver has no lower limits, so a fixed buffer that is live at a step of
/// its own stands in for one.
void PlacementProblem::keepAbove(size_t buffer, int64_t offset, int64_t step) {
  if (offset <= 0 || problem.buffers[buffer].offset)
    return;
  int64_t start =
      (rules.granule - problem.base % rules.granule) % rules.granule;
  problem.conflicts.emplace_back(buffer, problem.buffers.size());
  problem.buffers.push_back({.id = "origin." + std::to_string(step),
                             .lower = step,
                             .upper = step + 1,
                             .size = std::max<int64_t>(offset - start, 0),
                             .offset = start});
}

SmallVector<int64_t>
PlacementProblem::getOffsets(const solver::Solution &solution) const {
  SmallVector<int64_t> offsets(occupants.size());
  for (auto [group, offset] : llvm::zip(groups, solution.offsets))
    for (size_t member : group.members)
      offsets[member] =
          PlaceableOpInterface(occupants[member].op)
              .getOffset()
              .value_or((CheckedInt(offset) + floor).valueOr(kMaxBytes));
  return offsets;
}

LivePeak PlacementProblem::findLivePeak() const {
  auto getLiveBytes = [&](const Occupant *occupant) {
    return getReserved(*occupant) - occupant->slack;
  };
  // A group is as large as its largest member that is live.
  std::map<int64_t, SmallVector<std::pair<size_t, size_t>, 2>> changes;
  for (auto [index, group] : llvm::enumerate(groups))
    for (size_t member : group.members)
      for (Steps part : occupants[member].lifetime.parts)
        for (int64_t step : {part.begin, part.end})
          changes[step].emplace_back(index, member);

  SmallVector<SmallVector<const Occupant *, 1>, 0> live(groups.size());
  auto getLargest = [&](size_t group) {
    return *llvm::max_element(live[group], [&](auto *lhs, auto *rhs) {
      return getLiveBytes(lhs) < getLiveBytes(rhs);
    });
  };
  auto weigh = [&](size_t group) {
    return live[group].empty() ? 0 : getLiveBytes(getLargest(group));
  };
  auto toggle = [&](size_t group, size_t member) {
    auto *found = llvm::find(live[group], &occupants[member]);
    if (found == live[group].end())
      live[group].push_back(&occupants[member]);
    else
      live[group].erase(found);
  };

  __int128 bytes = floor, most = floor;
  int64_t peakStep = -1;
  for (const auto &[step, toggled] : changes) {
    for (auto [group, member] : toggled) {
      bytes -= weigh(group);
      toggle(group, member);
      bytes += weigh(group);
    }
    if (bytes > most)
      std::tie(most, peakStep) = std::pair(bytes, step);
  }

  LivePeak peak{static_cast<int64_t>(std::min<__int128>(most, kMaxBytes))};
  for (auto [index, group] : llvm::enumerate(groups)) {
    for (size_t member : group.members)
      if (occupants[member].lifetime.contains(peakStep))
        toggle(index, member);
    if (!live[index].empty())
      peak.occupants.push_back(getLargest(index));
  }
  llvm::stable_sort(peak.occupants, [&](auto *lhs, auto *rhs) {
    return getLiveBytes(lhs) > getLiveBytes(rhs);
  });
  return peak;
}

bool PlacementProblem::isExact() const {
  auto isPlain = [](const Occupant &occupant) {
    return !occupant.isIsolated && occupant.redZone == 0 &&
           !isa<FrameOp>(*occupant.op);
  };
  auto hasOneSize = [&](const Group &group) {
    return llvm::all_equal(llvm::map_range(group.members, [&](size_t member) {
      return getReserved(occupants[member]);
    }));
  };
  return llvm::all_of(occupants, isPlain) && llvm::all_of(groups, hasOneSize);
}
