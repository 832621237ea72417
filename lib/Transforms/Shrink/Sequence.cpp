//===- Sequence.cpp - Which values to compute again, and when -------------===//

#include "Transforms/Shrink/Sequence.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>
#include <numeric>
#include <optional>
#include <random>

using namespace memplan::shrink;

/// A value that is dead within this many runs can be a tile, of which this many
/// make the goal.
static constexpr int kShortLife = 24, kTilesInGoal = 16;
static constexpr size_t kLongestChain = 32;
/// The effort for one goal: so many moves for each node, and at most so many
/// runs visited.
static constexpr int64_t kMovesPerNode = 60, kLeastMoves = 1500,
                         kMostVisits = 40'000'000;

namespace {
struct Rated : Sequence {
  /// The bytes above the goal, summed over the runs.
  double excess = 0;
  /// For each run, the last that reads it.
  std::vector<int> lastReads;
};

class Annealer {
public:
  Annealer(llvm::ArrayRef<Node> nodes, const SequenceAim &aim);

  /// Drops the runs that nothing reads. False, if the rest cannot run.
  bool rate(Rated &sequence, int64_t goal);
  /// The quickest sequence within `goal` that it finds, starting from `from`.
  std::optional<Rated> reach(Rated from, int64_t goal);

private:
  int pick(size_t count) { return static_cast<int>(random() % count); }
  double draw() { return static_cast<double>(random() % 4096) / 4096; }
  int findLatestRun(const Rated &sequence, int node, int before) const;
  void addChain(const Rated &sequence, int node, int place, double eagerness);
  bool propose(const Rated &sequence, std::vector<int> &runs);

  llvm::ArrayRef<Node> nodes;
  const SequenceAim &aim;
  std::mt19937_64 random; // NOLINT(bugprone-random-generator-seed)
  double time = 0, multiplyAdds = 0;
  int fixedCount = 0;
  std::vector<int> lastReads, chain;
  std::vector<int64_t> changes;
};
} // namespace

Annealer::Annealer(llvm::ArrayRef<Node> nodes, const SequenceAim &aim)
    : nodes(nodes), aim(aim) {
  for (const Node &node : nodes) {
    time += node.time;
    multiplyAdds += node.multiplyAdds;
    fixedCount += !node.isRepeatable;
  }
}

bool Annealer::rate(Rated &sequence, int64_t goal) {
  std::vector<int> &runs = sequence.runs;
  int count = std::ssize(runs), kept = count, fixed = fixedCount, awaited = 0;
  lastReads.assign(nodes.size(), -1);
  changes.assign(count + 1, 0);
  sequence.lastReads.resize(count);
  sequence.time = -time;
  sequence.multiplyAdds = -multiplyAdds;
  for (int place = count; place-- > 0;) {
    int id = runs[place], last = std::exchange(lastReads[id], -1);
    const Node &node = nodes[id];
    if (node.isRepeatable && last < 0)
      continue;
    fixed -= !node.isRepeatable;
    if (fixed < node.earliest || fixed > node.latest)
      return false;
    awaited -= last >= 0;
    runs[--kept] = id;
    sequence.lastReads[kept] = last = std::max(last, kept);
    int64_t bytes = node.bytes;
    if (aim.tilesFollow && last - kept <= kShortLife)
      bytes = std::min(bytes, goal / kTilesInGoal);
    changes[kept] += bytes;
    changes[last + 1] -= bytes;
    sequence.time += node.time;
    sequence.multiplyAdds += node.multiplyAdds;
    for (int input : node.inputs)
      if (lastReads[input] < 0) {
        lastReads[input] = kept;
        ++awaited;
      }
  }
  runs.erase(runs.begin(), runs.begin() + kept);
  sequence.lastReads.erase(sequence.lastReads.begin(),
                           sequence.lastReads.begin() + kept);
  for (int &last : sequence.lastReads)
    last -= kept;
  sequence.peak = 0;
  sequence.excess = 0;
  int64_t live = 0;
  for (int place = kept; place < count; ++place) {
    live += changes[place];
    sequence.peak = std::max(sequence.peak, live);
    sequence.excess += static_cast<double>(std::max<int64_t>(live - goal, 0));
  }
  return awaited == 0;
}

int Annealer::findLatestRun(const Rated &sequence, int node, int before) const {
  do
    --before;
  while (before > 0 && sequence.runs[before] != node);
  return before;
}

/// Adds `node`, after some of the inputs that would otherwise live on for it.
void Annealer::addChain(const Rated &sequence, int node, int place,
                        double eagerness) {
  for (int input : nodes[node].inputs)
    if (nodes[input].isRepeatable && chain.size() < kLongestChain &&
        !llvm::is_contained(chain, input) && draw() < eagerness &&
        sequence.lastReads[findLatestRun(sequence, input, place)] < place)
      addChain(sequence, input, place, eagerness * 0.97);
  chain.push_back(node);
}

bool Annealer::propose(const Rated &sequence, std::vector<int> &runs) {
  runs = sequence.runs;
  int place = pick(runs.size()), kind = pick(10);
  const Node &node = nodes[runs[place]];
  if (kind < 5) {
    if (node.inputs.empty())
      return false;
    int input = node.inputs[pick(node.inputs.size())];
    if (!nodes[input].isRepeatable)
      return false;
    chain.clear();
    addChain(sequence, input, place, std::sqrt(draw()));
    runs.insert(runs.begin() + place, chain.begin(), chain.end());
    return true;
  }
  if (!node.isRepeatable)
    return false;
  int id = runs[place];
  runs.erase(runs.begin() + place);
  if (kind < 8)
    return llvm::is_contained(runs, id);
  int distance = static_cast<int>(std::pow(runs.size(), draw()));
  runs.insert(runs.begin() +
                  std::clamp<int>(place + (kind == 8 ? distance : -distance), 0,
                                  std::ssize(runs)),
              id);
  return true;
}

std::optional<Rated> Annealer::reach(Rated current, int64_t goal) {
  int64_t count = std::ssize(nodes);
  int64_t moves = std::max(std::min(kMovesPerNode * count, kMostVisits / count),
                           kLeastMoves);
  rate(current, goal);
  int64_t firstPeak = current.peak;
  std::optional<Rated> best;
  auto keepIfBest = [&] {
    if (current.peak <= goal && current.time <= aim.time &&
        current.multiplyAdds <= aim.multiplyAdds &&
        (!best || current.time < best->time))
      best = current;
  };
  keepIfBest();
  Rated other;
  for (int64_t move = 0; move < moves && !(best && best->time <= 0); ++move) {
    double progress = static_cast<double>(move) / static_cast<double>(moves);
    if (!best && progress > 0.5 && current.peak >= firstPeak)
      break;
    // Bytes above the goal weigh ever more, and worse moves are ever rarer.
    double weight = 0.25 * std::pow(64, progress) / static_cast<double>(goal);
    double heat = std::pow(1 - progress, 3) / static_cast<double>(count) *
                  (count < kShortLife ? 1 : 0.05);
    auto score = [&](const Rated &it) {
      return it.time / time +
             weight *
                 (it.excess / static_cast<double>(count) +
                  static_cast<double>(std::max<int64_t>(it.peak - goal, 0)));
    };
    if (!propose(current, other.runs) || !rate(other, goal) ||
        score(other) > score(current) - heat * std::log(1 - draw()))
      continue;
    std::swap(current, other);
    keepIfBest();
  }
  return best;
}

std::vector<Sequence> memplan::shrink::findSequences(llvm::ArrayRef<Node> nodes,
                                                     const SequenceAim &aim) {
  constexpr double kFirstStride = 0.7, kLastStride = 0.96;
  constexpr int kFinalTries = 3;
  Annealer annealer(nodes, aim);
  Rated current;
  current.runs.resize(nodes.size());
  std::iota(current.runs.begin(), current.runs.end(), 0);
  annealer.rate(current, INT64_MAX);
  std::vector<Sequence> found = {current};
  int64_t reached = current.peak;
  for (double stride = kFirstStride;
       reached > std::max<int64_t>(aim.goal, 1) && stride < kLastStride;) {
    int64_t goal = std::max<int64_t>(
        {aim.goal, 1,
         static_cast<int64_t>(static_cast<double>(reached) * stride)});
    std::optional<Rated> lower = annealer.reach(current, goal);
    if (!lower) {
      stride = std::sqrt(stride);
      continue;
    }
    current = std::move(*lower);
    // What counts as a tile depends on the goal, so the peak alone is too low.
    reached = aim.tilesFollow ? goal : current.peak;
    found.push_back(current);
  }
  // A small graph can afford to start afresh, and a large one only to go on.
  for (int again = 0;
       again < (nodes.size() < kShortLife ? 8 : 1) * kFinalTries &&
       aim.goal > 1 && found.size() > 1;
       ++again) {
    Rated start = current;
    if (nodes.size() < kShortLife && again % 2 == 0)
      start.runs = found.front().runs;
    std::optional<Rated> other = annealer.reach(start, aim.goal);
    if (other && (current.peak > aim.goal || other->time < current.time))
      found.back() = current = std::move(*other);
    else if (!other && nodes.size() >= kShortLife)
      break;
  }
  return found;
}
