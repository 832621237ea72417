//===- Reorder.cpp - An order of steps with a lower peak ------------------===//
//
// The best order is NP-hard to find. Steps that only add live bytes are first
// put off until they are needed. Then a local search takes the buffers that are
// live at the peak without being used there, and tries to move their births
// after it or their deaths before it. Its effort is counted in steps visited.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Shrink/Techniques.h"
#include "Transforms/Utils/StepOrder.h"
#include "llvm/ADT/BitVector.h"

#include <numeric>

using namespace mlir;
using namespace memplan;
using namespace memplan::shrink;

static constexpr int64_t kMaxStepsVisited = 4'000'000;
static constexpr size_t kBuffersTriedPerPeak = 6;

namespace {
/// What an order needs.
struct Rating {
  int64_t peak = 0;
  int stepsAtPeak = 0, firstAtPeak = 0;

  bool operator<(const Rating &other) const {
    return std::pair(peak, stepsAtPeak) <
           std::pair(other.peak, other.stepsAtPeak);
  }
};

class OrderSearch {
public:
  explicit OrderSearch(BlockSteps &blockSteps);
  Order run();

private:
  /// A temporary's first and last use, as places in an order.
  using Span = std::pair<int, int>;

  SmallVector<Span> findSpans(const Order &order) const;
  Rating rate(const Order &order);
  bool adopt(Order order);
  Order deferProducers() const;
  bool tryMoving(int seed, bool isLater);
  bool improve();

  BlockSteps &blockSteps;
  Precedence precedence;
  SmallVector<const Buffer *> temporaries;
  /// For each step, pairs of indices into `temporaries`: output and input.
  std::vector<SmallVector<std::pair<int, int>, 1>> overlays;
  Order best;
  Rating rating;
  int64_t visited = 0;
};
} // namespace

OrderSearch::OrderSearch(BlockSteps &blockSteps)
    : blockSteps(blockSteps), precedence(blockSteps),
      overlays(blockSteps.size()), best(blockSteps.size()) {
  for (const Buffer &buffer : blockSteps.getBuffers().getAll())
    if (buffer.isTemporary())
      temporaries.push_back(&buffer);
  llvm::stable_sort(temporaries, [](const Buffer *lhs, const Buffer *rhs) {
    return lhs->bytes > rhs->bytes;
  });
  DenseMap<const Buffer *, int> indices;
  for (auto [index, buffer] : llvm::enumerate(temporaries))
    indices[buffer] = index;
  for (int position = 0; position < blockSteps.size(); ++position)
    for (Overlay overlay : blockSteps.getPossibleOverlays(position))
      overlays[position].emplace_back(indices[overlay.output],
                                      indices[overlay.input]);
  std::iota(best.begin(), best.end(), 0);
  rating = rate(best);
}

static std::vector<int> getPlaces(const Order &order) {
  std::vector<int> places(order.size());
  for (size_t place = 0; place < order.size(); ++place)
    places[order[place]] = place;
  return places;
}

SmallVector<OrderSearch::Span>
OrderSearch::findSpans(const Order &order) const {
  std::vector<int> places = getPlaces(order);
  SmallVector<Span> spans;
  for (const Buffer *buffer : temporaries) {
    Span &span = spans.emplace_back(order.size(), 0);
    for (int use : buffer->uses)
      span = {std::min(span.first, places[use]),
              std::max(span.second, places[use])};
  }
  return spans;
}

Rating OrderSearch::rate(const Order &order) {
  visited += order.size();
  SmallVector<Span> spans = findSpans(order);
  std::vector<int64_t> changes(order.size() + 1);
  for (size_t index = 0; index < spans.size(); ++index) {
    changes[spans[index].first] += temporaries[index]->bytes;
    changes[spans[index].second + 1] -= temporaries[index]->bytes;
  }
  Rating result;
  int64_t live = 0;
  for (int place = 0; place < std::ssize(order); ++place) {
    live += changes[place];
    int64_t needed = live;
    for (auto [output, input] : overlays[order[place]])
      if (spans[output].first == place && spans[input].second == place)
        needed = live - temporaries[output]->bytes;
    if (needed > result.peak)
      result = {needed, 0, place};
    result.stepsAtPeak += needed == result.peak;
  }
  return result;
}

bool OrderSearch::adopt(Order order) {
  Rating other = rate(order);
  if (!(other < rating))
    return false;
  best = std::move(order);
  rating = other;
  return true;
}

/// Puts each step that makes more than it frees just before its first
/// dependent.
Order OrderSearch::deferProducers() const {
  std::vector<int> anchors(blockSteps.size());
  for (int position = blockSteps.size() - 1; position >= 0; --position) {
    int latest = blockSteps.size();
    for (int dependent : precedence.after[position])
      latest = std::min(latest, anchors[dependent]);
    int64_t gain = 0;
    for (const BufferEffect &effect : blockSteps[position].effects) {
      if (effect.buffer->getFirst() == position)
        gain += effect.buffer->bytes;
      if (effect.buffer->getLast() < latest)
        gain -= effect.buffer->bytes;
    }
    anchors[position] = gain > 0 ? latest : position;
  }
  Order order(blockSteps.size());
  std::iota(order.begin(), order.end(), 0);
  llvm::stable_sort(
      order, [&](int lhs, int rhs) { return anchors[lhs] < anchors[rhs]; });
  return order;
}

/// Adds to `steps` all that `edges` lead to, among those that `isOpen`.
static void spread(BitVector &steps, ArrayRef<SmallVector<int, 4>> edges,
                   function_ref<bool(int)> isOpen) {
  for (SmallVector<int> open(steps.set_bits()); !open.empty();)
    for (int next : edges[open.pop_back_val()])
      if (!steps[next] && isOpen(next)) {
        steps.set(next);
        open.push_back(next);
      }
}

/// Tries to take `seed` across the peak, alone or with its branch, and either
/// just across or as far as it can go. Moving earlier is moving later in the
/// reverse order.
bool OrderSearch::tryMoving(int seed, bool isLater) {
  Order order = best;
  int peak = order[rating.firstAtPeak];
  if (!isLater)
    std::reverse(order.begin(), order.end());
  const auto &ahead = isLater ? precedence.after : precedence.before;
  const auto &behind = isLater ? precedence.before : precedence.after;
  std::vector<int> places = getPlaces(order);
  BitVector needed(order.size());
  spread(needed.set(peak), behind, [](int) { return true; });
  visited += order.size();
  if (needed[seed])
    return false;

  for (bool withBranch : {false, true}) {
    BitVector moved(order.size());
    spread(moved.set(seed), behind,
           [&](int step) { return withBranch && !needed[step]; });
    spread(moved, ahead, [&](int step) { return places[step] < places[peak]; });
    int farthest = order.size();
    for (int step : moved.set_bits())
      for (int next : ahead[step])
        if (!moved[next])
          farthest = std::min(farthest, places[next]);
    for (int end : {farthest, places[peak] + 1}) {
      Order trial = order;
      std::stable_partition(trial.begin(), trial.begin() + end,
                            [&](int step) { return !moved[step]; });
      if (!isLater)
        std::reverse(trial.begin(), trial.end());
      if (adopt(std::move(trial)))
        return true;
    }
  }
  return false;
}

bool OrderSearch::improve() {
  SmallVector<Span> spans = findSpans(best);
  int peak = rating.firstAtPeak;
  size_t tried = 0;
  for (auto [first, last] : spans) {
    if (first >= peak || last <= peak)
      continue;
    if (tryMoving(best[first], /*isLater=*/true) ||
        tryMoving(best[last], /*isLater=*/false))
      return true;
    if (++tried == kBuffersTriedPerPeak)
      break;
  }
  return false;
}

Order OrderSearch::run() {
  // Shorter lifetimes are welcome even where the peak stays.
  if (Order deferred = deferProducers(); rate(deferred).peak <= rating.peak) {
    best = std::move(deferred);
    rating = rate(best);
  }
  Order settled = best;
  int64_t peak = rating.peak;
  for (bool improved = true; improved && visited < kMaxStepsVisited;)
    improved = improve();
  return rating.peak < peak ? best : settled;
}

bool shrink::reorderSteps(BlockSteps &blockSteps, const Tradeoff &) {
  Order order = OrderSearch(blockSteps).run();
  if (llvm::is_sorted(order))
    return false;
  applyOrder(blockSteps, order);
  return true;
}
