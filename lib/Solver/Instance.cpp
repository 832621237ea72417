//===- Instance.cpp - Restate a problem in the solver's own terms ---------===//

#include "Solver/Instance.h"

using namespace memplan;
using namespace memplan::solver;

namespace {
/// The start or the end of a piece.
struct Boundary {
  int64_t time;
  bool opens;
  Index piece;
};
} // namespace

Plan::Plan(const Instance &instance, std::vector<int64_t> placement)
    : offsets(std::move(placement)) {
  for (Index index = 0; index < instance.size(); ++index) {
    const Item &item = instance.items[index];
    int64_t latest = std::min(item.latest, kMaxBytes - item.getEnd(0));
    peak = std::max(peak, item.getEnd(offsets[index]));
    if (offsets[index] > latest)
      excess = addBytes(excess, addBytes(offsets[index], -latest));
  }
}

int64_t solver::getPeakLimit(const Problem &problem) {
  int64_t widest = 0;
  for (const Buffer &buffer : problem.buffers)
    widest = std::max(widest, buffer.endLimit.value_or(kMaxBytes));
  return std::min(
      {widest, problem.capacity.value_or(kMaxBytes), kMaxBytes - problem.base});
}

Item solver::makeItem(const Problem &problem, size_t index, int64_t peakLimit) {
  const Buffer &buffer = problem.buffers[index];
  CheckedInt size = CheckedInt(buffer.size).roundedUpTo(problem.granule);
  CheckedInt step = commonAlignment(buffer.alignment, problem.granule);
  Item item{.source = index,
            .size = size.valueOr(kMaxBytes),
            .step = step.valueOr(kMaxBytes)};
  item.release = (item.step - problem.base % item.step) % item.step;
  // A limit that the peak's own implies would only disturb the orders.
  if (buffer.endLimit && *buffer.endLimit < peakLimit)
    item.latest = *buffer.endLimit < 0 ? -1 : *buffer.endLimit - item.size;
  // Zero is the only address that is a multiple of a step that overflows.
  if (step.overflowed())
    item.latest = std::min<int64_t>(item.latest, problem.base == 0 ? 0 : -1);
  if (buffer.offset) {
    bool isAligned = *buffer.offset % item.step == item.release;
    item.release = *buffer.offset;
    item.latest = isAligned ? std::min(item.latest, item.release) : -1;
  }
  if (size.overflowed())
    item.latest = -1;
  item.latest = std::max<int64_t>(item.latest, -1);
  return item;
}

/// Finds the coarsest grid on which some best plan lies, and pads sizes to it.
/// Where sizes are multiples of every alignment, no alignment is left to keep.
static void chooseUnit(const Problem &problem, Instance &instance) {
  if (instance.items.empty())
    return;
  int64_t origin = instance.items.front().release;
  int64_t ofSteps = 0, ofSizes = 0, ofPositions = 0;
  for (const Item &item : instance.items) {
    const Buffer &buffer = problem.buffers[item.source];
    ofSteps = std::gcd(ofSteps, item.step);
    ofSizes = std::gcd(ofSizes, item.size);
    ofPositions = std::gcd(ofPositions, item.release - origin);
    if (buffer.hint)
      ofPositions = std::gcd(ofPositions, item.alignUp(*buffer.hint) - origin);
    for (const Gap &gap : buffer.gaps)
      if (gap.keptBegin != gap.keptEnd)
        ofPositions =
            std::gcd(ofPositions, std::gcd(gap.keptBegin, gap.keptEnd));
  }
  instance.unit = std::gcd(ofSizes, ofPositions);
  auto dividesUnit = [&](const Item &item) {
    return instance.unit % item.step == 0;
  };
  if (!std::ranges::all_of(instance.items, dividesUnit))
    instance.unit = std::gcd(ofSteps, ofPositions);
  for (Item &item : instance.items) {
    CheckedInt padded = CheckedInt(item.size).roundedUpTo(instance.unit);
    item.padding = padded.valueOr(kMaxBytes) - item.size;
    item.size += item.padding;
    item.step = std::max(item.step, instance.unit);
  }
}

static void addPiece(Instance &instance, std::vector<Boundary> &boundaries,
                     int64_t lower, int64_t upper, int64_t begin, int64_t end) {
  if (lower == upper || begin == end)
    return;
  Index piece = instance.pieces.getAll().size();
  instance.pieces.append({0, 0, begin, end});
  boundaries.push_back({lower, true, piece});
  boundaries.push_back({upper, false, piece});
}

/// Numbers the sections: a new one starts only after some piece has ended. A
/// piece that has no boundaries gets a section to itself.
static void assignSections(Instance &instance,
                           std::vector<Boundary> boundaries) {
  std::ranges::sort(boundaries, {}, [](const Boundary &boundary) {
    return std::pair(boundary.time, boundary.opens);
  });
  std::span<Piece> pieces = instance.pieces.getAll();
  Index &count = instance.sectionCount;
  bool isGrowing = false;
  for (const Boundary &boundary : boundaries) {
    count += isGrowing && !boundary.opens;
    isGrowing = boundary.opens;
    Piece &piece = pieces[boundary.piece];
    (boundary.opens ? piece.first : piece.last) = count;
  }
  for (Piece &piece : pieces) {
    if (piece.first == piece.last) {
      piece.first = count++;
      piece.last = count;
    }
  }
  for (Index index = 0; index < instance.size(); ++index) {
    Item &item = instance.items[index];
    item.first = instance.pieces[index].front().first;
    item.last = instance.pieces[index].back().last;
    for (const Piece &piece : instance.pieces[index])
      instance.hasWindows |= piece.end - piece.begin != item.size;
  }
}

static void addPieces(const Problem &problem, Instance &instance) {
  std::vector<Boundary> boundaries;
  for (const Item &item : instance.items) {
    const Buffer &buffer = problem.buffers[item.source];
    size_t before = boundaries.size();
    int64_t time = buffer.lower;
    for (const Gap &gap : buffer.gaps) {
      addPiece(instance, boundaries, time, gap.lower, 0, item.size);
      addPiece(instance, boundaries, gap.lower, gap.upper, gap.keptBegin,
               gap.keptEnd);
      time = gap.upper;
    }
    addPiece(instance, boundaries, time, buffer.upper, 0, item.size);
    // A buffer that is never live still needs an address.
    if (boundaries.size() == before)
      instance.pieces.append({0, 0, 0, item.size});
    instance.pieces.finishList();
  }
  assignSections(instance, std::move(boundaries));
}

static void addPartners(const Problem &problem, Instance &instance) {
  std::vector<Index> itemOf(problem.buffers.size(), -1);
  for (Index index = 0; index < instance.size(); ++index)
    itemOf[instance.items[index].source] = index;
  std::vector<std::pair<Index, Index>> pairs;
  for (auto [first, second] : problem.conflicts) {
    if (itemOf[first] >= 0 && itemOf[second] >= 0) {
      pairs.emplace_back(itemOf[first], itemOf[second]);
      pairs.emplace_back(itemOf[second], itemOf[first]);
    }
  }
  std::ranges::sort(pairs);
  pairs.erase(std::unique(pairs.begin(), pairs.end()), pairs.end());
  auto pair = pairs.begin();
  for (Index index = 0; index < instance.size(); ++index) {
    for (; pair != pairs.end() && pair->first == index; ++pair)
      instance.partners.append(pair->second);
    instance.partners.finishList();
  }
}

Instance solver::makeInstance(const Problem &problem) {
  Instance instance;
  int64_t peakLimit = getPeakLimit(problem);
  for (size_t index = 0; index < problem.buffers.size(); ++index)
    if (problem.buffers[index].size > 0)
      instance.items.push_back(makeItem(problem, index, peakLimit));
  chooseUnit(problem, instance);
  addPieces(problem, instance);
  addPartners(problem, instance);
  return instance;
}

Instance solver::selectItems(const Instance &instance,
                             std::span<const Index> chosen) {
  Instance part{.unit = instance.unit};
  std::vector<Boundary> boundaries;
  for (Index index : chosen) {
    part.items.push_back(instance.items[index]);
    part.items.back().source = index;
    for (const Piece &piece : instance.pieces[index])
      addPiece(part, boundaries, piece.first, piece.last, piece.begin,
               piece.end);
    part.pieces.finishList();
    for (Index partner : instance.partners[index])
      if (auto at = std::ranges::lower_bound(chosen, partner);
          at != chosen.end() && *at == partner)
        part.partners.append(at - chosen.begin());
    part.partners.finishList();
  }
  assignSections(part, std::move(boundaries));
  return part;
}
