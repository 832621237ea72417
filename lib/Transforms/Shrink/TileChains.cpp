//===- TileChains.cpp - Which chains to run in bands ----------------------===//
//
// The block is cut into short units. Every run of a few units is tried as a
// chain, along each axis of its largest buffer and in several numbers of
// passes. For a given peak, the cheapest way to cover the block is then a
// shortest path, and a bisection finds the lowest peak that can be afforded.
// The passes are unrolled, so that every shape stays static; the added ops
// count as cost too.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Shrink/Chain.h"
#include "Transforms/Shrink/Techniques.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::shrink;

static constexpr int kMaxUnitsInChain = 20, kMaxStepsInUnit = 8;
static constexpr int kPassCounts[] = {2, 3, 4, 6, 8, 12, 16};

namespace {
/// A way to run the units between two cuts.
struct Option {
  int firstCut;
  int64_t peak;
  /// A share of what can be afforded.
  double cost = 0;
  /// One, for a unit that stays as it is.
  int passes = 1;
  Buffer *seed = nullptr;
  Axis axis = {};
};

class ChainChooser {
public:
  ChainChooser(BlockSteps &blockSteps, const Tradeoff &tradeoff);
  bool run();

private:
  void findCuts();
  bool isEpilogue(int begin, int end) const;
  void dropCutsBeforeEpilogues();
  Buffer *findSeed(int begin, int end) const;
  int64_t countLiveBefore(int position) const;
  void addChains(int firstCut, int lastCut);
  /// For each cut, the last option of the cheapest way there within `peak`.
  /// Empty, if the end cannot be afforded.
  std::vector<const Option *> findCheapest(int64_t peak) const;

  BlockSteps &blockSteps;
  Footprints footprints;
  /// No lower peak is looked for.
  int64_t floor;
  double affordableOperations, affordableSteps;
  SmallVector<int> cuts;
  /// Those that end at each cut.
  std::vector<SmallVector<Option, 0>> options;
};
} // namespace

ChainChooser::ChainChooser(BlockSteps &blockSteps, const Tradeoff &tradeoff)
    : blockSteps(blockSteps), footprints(findFootprints(blockSteps)),
      floor(std::max(tradeoff.goal, blockSteps.getLiveBytes().getPeak() / 16)),
      affordableSteps(tradeoff.extraWork * (4000 + 20 * blockSteps.size())) {
  Work work = blockSteps.getWork();
  affordableOperations =
      tradeoff.extraWork *
      (work.multiplyAdds > 0 ? 2 * work.multiplyAdds : work.operations);
  for (int position = 0; position < blockSteps.size(); ++position)
    if (!footprints[position])
      floor = std::max(
          floor, blockSteps.getLiveBytes().getPeak(position, position + 1));
}

/// A unit is the steps that make one buffer, with the small ones among them.
void ChainChooser::findCuts() {
  cuts = {0};
  int previous = -1;
  for (int position = 0; position < blockSteps.size(); ++position) {
    const BufferEffects &effects = blockSteps[position].effects;
    if (!footprints[position]) {
      cuts.append({previous + 1, position, position + 1});
    } else if (llvm::none_of(effects, [&](const BufferEffect &effect) {
                 return effect.buffer->bytes > floor / 16;
               })) {
      continue;
    } else if (llvm::none_of(effects, [&](const BufferEffect &effect) {
                 return effect.writes && effect.buffer->writes.count(previous);
               })) {
      cuts.push_back(previous + 1);
    }
    previous = position;
  }
  cuts.push_back(blockSteps.size());
  cuts.erase(llvm::unique(cuts), cuts.end());
}

/// Whether these steps only map what is live to about as much.
bool ChainChooser::isEpilogue(int begin, int end) const {
  for (int position = begin; position < end; ++position)
    if (!footprints[position] || !blockSteps[position].nest->isElementwise())
      return false;
  int64_t before = countLiveBefore(begin);
  // A sum that leaves so little may have to end its chain.
  if (3 * before < blockSteps.getLiveBytes().getPeak(begin - 1, begin))
    return false;
  return end == blockSteps.size() ||
         countLiveBefore(end) <= before + before / 4;
}

/// A chain may as well end after an epilogue as before it.
void ChainChooser::dropCutsBeforeEpilogues() {
  SmallVector<int> kept = {0};
  for (size_t cut = 1; cut < cuts.size(); ++cut)
    if (cut + 1 == cuts.size() || !footprints[cuts[cut] - 1] ||
        cuts[cut + 1] - kept.back() > kMaxStepsInUnit ||
        !isEpilogue(cuts[cut], cuts[cut + 1]))
      kept.push_back(cuts[cut]);
  cuts = std::move(kept);
}

/// The largest temporary that is born and dies among these steps.
Buffer *ChainChooser::findSeed(int begin, int end) const {
  Buffer *seed = nullptr;
  for (int position = begin; position < end; ++position)
    for (const BufferEffect &effect : blockSteps[position].effects)
      if (effect.buffer->bytes > (seed ? seed->bytes : 0) && effect.writes &&
          effect.buffer->getFirst() == position &&
          effect.buffer->getLast() < end)
        seed = effect.buffer;
  return seed;
}

int64_t ChainChooser::countLiveBefore(int position) const {
  int64_t bytes = blockSteps.getLiveBytes().getPeak(position, position + 1);
  if (std::optional<Overlay> overlay = blockSteps.getOverlay(position))
    bytes += overlay->output->bytes;
  for (const BufferEffect &effect : blockSteps[position].effects)
    if (effect.buffer->getFirst() == position)
      bytes -= effect.buffer->bytes;
  return bytes;
}

void ChainChooser::addChains(int firstCut, int lastCut) {
  int begin = cuts[firstCut], end = cuts[lastCut];
  int64_t best = blockSteps.getLiveBytes().getPeak(begin, end);
  Buffer *seed = best > floor ? findSeed(begin, end) : nullptr;
  if (!seed)
    return;
  const Footprint &whole =
      *llvm::find_if(*footprints[seed->getFirst()],
                     [&](const Footprint &it) { return it.buffer == seed; });
  for (Axis axis : whole.axes) {
    std::optional<Chain> chain;
    if (axis.extent > 1)
      chain = Chain::find(blockSteps, footprints, begin, end, *seed, axis);
    int64_t lowest = best;
    for (int passes : kPassCounts) {
      if (!chain || passes > axis.extent || lowest <= floor)
        break;
      std::optional<Chain::Estimate> estimate = chain->estimate(passes);
      if (!estimate)
        break;
      int64_t peak = countLiveBefore(begin) + estimate->bytes;
      double cost = std::max(estimate->extraOperations, 0.0) /
                        (affordableOperations + 1) +
                    estimate->extraSteps / affordableSteps;
      if (cost > 1)
        break;
      if (peak < lowest)
        options[lastCut].push_back({firstCut, peak, cost, passes, seed, axis});
      lowest = std::min(lowest, peak);
    }
  }
}

std::vector<const Option *> ChainChooser::findCheapest(int64_t peak) const {
  std::vector<const Option *> chosen(cuts.size());
  std::vector<double> costs(cuts.size(), INFINITY);
  costs.front() = 0;
  for (size_t cut = 1; cut < cuts.size(); ++cut)
    for (const Option &option : options[cut])
      if (double cost = costs[option.firstCut] + option.cost;
          option.peak <= peak && cost < costs[cut]) {
        costs[cut] = cost;
        chosen[cut] = &option;
      }
  return costs.back() <= 1 ? chosen : std::vector<const Option *>();
}

bool ChainChooser::run() {
  const LiveBytes &liveBytes = blockSteps.getLiveBytes();
  if (liveBytes.getPeak() <= floor || affordableSteps == 0)
    return false;
  findCuts();
  dropCutsBeforeEpilogues();
  options.resize(cuts.size());
  for (int last = 1; last < std::ssize(cuts); ++last) {
    options[last].push_back(
        {last - 1, liveBytes.getPeak(cuts[last - 1], cuts[last])});
    for (int first = last - 1; first >= std::max(last - kMaxUnitsInChain, 0) &&
                               footprints[cuts[first]];
         --first)
      addChains(first, last);
  }

  int64_t low = floor, high = liveBytes.getPeak();
  while (low < high) {
    int64_t middle = low + (high - low) / 2;
    if (findCheapest(middle).empty())
      low = middle + 1;
    else
      high = middle;
  }
  // The last few bytes are the dearest.
  if (high > floor)
    high += high / 32;
  std::vector<const Option *> chosen = findCheapest(high);
  bool changed = false;
  for (int cut = cuts.size() - 1; cut > 0; cut = chosen[cut]->firstCut) {
    const Option &option = *chosen[cut];
    if (option.passes == 1)
      continue;
    Chain::find(blockSteps, footprints, cuts[option.firstCut], cuts[cut],
                *option.seed, option.axis)
        ->apply(option.passes);
    changed = true;
  }
  return changed;
}

bool shrink::tileChains(BlockSteps &blockSteps, const Tradeoff &tradeoff) {
  return ChainChooser(blockSteps, tradeoff).run();
}
