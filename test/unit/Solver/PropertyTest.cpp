//===- PropertyTest.cpp - The solver against brute force ------------------===//

#include "RandomProblems.h"
#include "memplan/Solver/CSV.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

using namespace memplan::solver;

namespace {
/// Tries every offset of every buffer, on a grid of one bit for each byte.
class BruteForce {
public:
  explicit BruteForce(const Problem &problem)
      : problem(problem), wholes(problem.buffers.size()) {}

  std::optional<int64_t> findBestPeak() {
    limit = problem.capacity.value_or(kBytes);
    place(0, 0);
    return bestPeak;
  }

  bool accepts(std::span<const int64_t> offsets) {
    limit = problem.capacity.value_or(kBytes);
    for (size_t index = 0; index < offsets.size(); ++index) {
      if (!fits(index, offsets[index]))
        return false;
      toggle(index, offsets[index]);
    }
    return true;
  }

private:
  static constexpr int64_t kBytes = 120, kTimes = 16;
  using Bits = unsigned __int128;

  static Bits getBits(int64_t begin, int64_t end) {
    return (Bits(1) << end) - (Bits(1) << begin);
  }
  int64_t getReserved(size_t index) const {
    int64_t granule = problem.granule;
    return (problem.buffers[index].size + granule - 1) / granule * granule;
  }
  Bits getOccupied(size_t index, int64_t time) const {
    for (const Gap &gap : problem.buffers[index].gaps)
      if (gap.lower <= time && time < gap.upper)
        return getBits(gap.keptBegin, gap.keptEnd);
    return getBits(0, getReserved(index));
  }

  bool fits(size_t index, int64_t offset) const {
    const Buffer &buffer = problem.buffers[index];
    int64_t address = problem.base + offset, end = offset + getReserved(index);
    if (address % buffer.alignment || address % problem.granule ||
        offset != buffer.offset.value_or(offset) || end > limit ||
        end > buffer.endLimit.value_or(end))
      return false;
    for (int64_t time = buffer.lower; time < buffer.upper; ++time)
      if (grid[time] & getOccupied(index, time) << offset)
        return false;
    for (auto [first, second] : problem.conflicts)
      if (second == index && (wholes[first] & getBits(offset, end)))
        return false;
    return true;
  }

  void toggle(size_t index, int64_t offset) {
    const Buffer &buffer = problem.buffers[index];
    for (int64_t time = buffer.lower; time < buffer.upper; ++time)
      grid[time] ^= getOccupied(index, time) << offset;
    wholes[index] ^= getBits(offset, offset + getReserved(index));
  }

  void place(size_t index, int64_t peak) {
    if (index == problem.buffers.size()) {
      bestPeak = peak;
      limit = peak - 1;
      return;
    }
    for (int64_t offset = 0; offset <= limit && peak <= limit; ++offset) {
      if (!fits(index, offset))
        continue;
      toggle(index, offset);
      place(index + 1, std::max(peak, offset + getReserved(index)));
      toggle(index, offset);
    }
  }

  const Problem &problem;
  Bits grid[kTimes] = {};
  std::vector<Bits> wholes;
  int64_t limit = 0;
  std::optional<int64_t> bestPeak;
};
} // namespace

/// The same problem with fewer buffers, the most constrained first: brute force
/// is slow to find that a late buffer has nowhere to go.
static Problem keepOnly(const Problem &problem, std::vector<size_t> kept) {
  std::ranges::sort(kept, {}, [&](size_t index) {
    const Buffer &buffer = problem.buffers[index];
    return std::tuple(!buffer.offset, !buffer.endLimit, -buffer.size, index);
  });
  Problem part = problem;
  part.buffers.clear();
  part.conflicts.clear();
  for (size_t second = 0; second < kept.size(); ++second) {
    part.buffers.push_back(problem.buffers[kept[second]]);
    for (size_t first = 0; first < second; ++first) {
      std::pair<size_t, size_t> pair = std::minmax(kept[first], kept[second]);
      if (std::ranges::count(problem.conflicts, pair))
        part.conflicts.emplace_back(first, second);
    }
  }
  return part;
}

static std::optional<int64_t> findBestPeak(const Problem &problem) {
  std::vector<size_t> all(problem.buffers.size());
  std::iota(all.begin(), all.end(), 0);
  return BruteForce(keepOnly(problem, all)).findBestPeak();
}

static std::string describe(const Problem &problem) {
  return "granule " + std::to_string(problem.granule) + ", base " +
         std::to_string(problem.base) + ", capacity " +
         std::to_string(problem.capacity.value_or(-1)) + "\n" +
         writeCSV(problem);
}

static void expectExact(const Problem &problem, std::optional<int64_t> peak,
                        const Options &options) {
  Solution solution = solve(problem, options);
  if (!peak) {
    ASSERT_EQ(solution.status, Status::Infeasible);
    EXPECT_FALSE(BruteForce(keepOnly(problem, solution.core)).findBestPeak());
    return;
  }
  ASSERT_EQ(solution.status, Status::Solved);
  EXPECT_TRUE(BruteForce(problem).accepts(solution.offsets));
  EXPECT_EQ(solution.peak, *peak);
  EXPECT_TRUE(solution.optimal);
  EXPECT_LE(solution.liveBound, solution.lowerBound);
}

TEST(SolverProperty, EqualsBruteForceWithAnyTechniqueOff) {
  int infeasibleCount = 0;
  for (unsigned seed = 0; seed < 3000 && !HasFailure(); ++seed) {
    Dice dice(seed);
    Problem problem = makeMixedProblem(dice, dice.roll(2, 7));
    SCOPED_TRACE(describe(problem));
    std::optional<int64_t> peak = findBestPeak(problem);
    infeasibleCount += !peak;
    expectExact(problem, peak, {});
    // With one greedy order and no reordering, the search does the work.
    expectExact(problem, peak,
                {.techniques = {.greedyOrders = false,
                                .alignedBound = dice.oneIn(2),
                                .decomposition = dice.oneIn(2),
                                .dominance = dice.oneIn(2),
                                .improvement = false}});
  }
  EXPECT_GT(infeasibleCount, 100);
}

TEST(SolverProperty, ValidatorAgreesWithBruteForce) {
  int acceptedCount = 0;
  for (unsigned seed = 0; seed < 3000; ++seed) {
    Dice dice(seed);
    Problem problem = makeMixedProblem(dice, 6);
    std::vector<int64_t> offsets =
        solve(problem, {.effort = Effort::Fast}).offsets;
    offsets[dice.roll(0, 5)] = dice.roll(0, 12);
    bool isLegal = BruteForce(problem).accepts(offsets);
    acceptedCount += isLegal;
    ASSERT_EQ(!validate(problem, offsets), isLegal) << describe(problem);
  }
  EXPECT_GT(acceptedCount, 100);
}

/// Too large for brute force, but the search is exact with or without its
/// shortcuts, so the two must prove the same peak.
TEST(SolverProperty, ShortcutsChangeNoProvenPeak) {
  int provenCount = 0;
  for (unsigned seed = 0; seed < 300; ++seed) {
    Dice dice(seed);
    Problem problem = makeMixedProblem(dice, 14);
    problem.capacity.reset();
    Solution full = solve(problem);
    Solution bare = solve(
        problem, {.techniques = {false, false, true, false, false, false}});
    SCOPED_TRACE(describe(problem));
    ASSERT_EQ(full.status, bare.status);
    if (full.status != Status::Solved)
      continue;
    ASSERT_EQ(validate(problem, full.offsets), std::nullopt);
    ASSERT_EQ(validate(problem, bare.offsets), std::nullopt);
    ASSERT_LE(full.lowerBound, bare.peak);
    ASSERT_LE(bare.lowerBound, full.peak);
    provenCount += full.optimal && bare.optimal;
  }
  EXPECT_GT(provenCount, 150);
}

TEST(SolverProperty, LargePlansAreLegalWithEveryConstraint) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    Dice dice(seed);
    Problem problem = makeMixedProblem(dice, 2200);
    problem.capacity.reset();
    for (Buffer &buffer : problem.buffers)
      buffer.offset = buffer.endLimit = std::nullopt;
    int polls = 0;
    Solution solution =
        solve(problem,
              {.onProgress = [&](const Progress &) { return ++polls < 30; }});
    EXPECT_EQ(solution.status, Status::Solved) << seed;
    EXPECT_EQ(validate(problem, solution.offsets), std::nullopt) << seed;
  }
}

TEST(SolverProperty, FindsThePerfectPackingOfATiling) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    Dice dice(seed);
    Problem problem = makeTiling(dice, 200, 1'000'003);
    Solution solution = solve(problem);
    EXPECT_EQ(solution.peak, 1'000'003) << seed;
    EXPECT_EQ(validate(problem, solution.offsets), std::nullopt) << seed;
  }
}
