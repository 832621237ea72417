//===- SolverTest.cpp - What the solver promises --------------------------===//

#include "RandomProblems.h"
#include "memplan/Range/CheckedInt.h"

#include <gmock/gmock.h>

using namespace memplan;
using namespace memplan::solver;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Optional;

static Solution solveLegally(const Problem &problem,
                             const Options &options = {}) {
  Solution solution = solve(problem, options);
  EXPECT_EQ(solution.status, Status::Solved);
  EXPECT_EQ(validate(problem, solution.offsets), std::nullopt);
  return solution;
}

/// Five buffers of one byte in a ring, each meeting the next: two are live at
/// once, and three bytes are needed.
static Problem makeRing() {
  return {{{"a", 0, 2, 1},
           {"b", 1, 3, 1},
           {"c", 2, 4, 1},
           {"d", 3, 5, 1},
           {"e", 4, 6, 1}},
          {{0, 4}}};
}

TEST(Solver, SolvesTheEmptyProblem) {
  Solution solution = solveLegally({});
  EXPECT_EQ(solution.peak, 0);
  EXPECT_TRUE(solution.optimal);
}

TEST(Solver, ReusesBytesAtTheMomentThatTheyAreFreed) {
  EXPECT_THAT(solveLegally({{{"a", 0, 1, 8}, {"b", 1, 2, 8}}}).offsets,
              ElementsAre(0, 0));
}

TEST(Solver, AlignsAddressesAndRoundsSizesToTheGranule) {
  Solution solution = solveLegally(
      {{{"a", 0, 1, 21}, {"b", 0, 1, 1, 4}}, {}, /*granule=*/10, /*base=*/5});
  EXPECT_THAT(solution.offsets, ElementsAre(5, 35));
  EXPECT_EQ(solution.liveBound, 40);
  EXPECT_EQ(solution.peak, 45);
}

TEST(Solver, BoundsByPaddingWithoutSearching) {
  Problem problem;
  for (int index = 0; index < 100; ++index)
    problem.buffers.push_back({"", 0, 1, 4, 64});
  Solution solution = solveLegally(problem, {.effort = Effort::Fast});
  EXPECT_EQ(solution.liveBound, 400);
  EXPECT_EQ(solution.peak, 99 * 64 + 4);
  EXPECT_TRUE(solution.optimal);
}

TEST(Solver, BoundsByConflictsWithoutSearching) {
  Problem problem;
  for (size_t index = 0; index < 50; ++index) {
    problem.buffers.push_back({"", int64_t(index), int64_t(index) + 1, 10});
    for (size_t other = 0; other < index; ++other)
      problem.conflicts.emplace_back(other, index);
  }
  Solution solution = solveLegally(problem, {.effort = Effort::Fast});
  EXPECT_EQ(solution.liveBound, 10);
  EXPECT_EQ(solution.lowerBound, 500);
}

TEST(Solver, PutsABufferInAnothersGap) {
  Buffer outer{"outer", 0, 9, 8};
  outer.gaps = {{3, 6, 0, 2}};
  EXPECT_THAT(solveLegally({{outer, {"inner", 3, 6, 6}}}).offsets,
              ElementsAre(0, 2));
}

TEST(Solver, FollowsHintsThatAreAsGoodAsAnyPlan) {
  Problem problem{{{"a", 0, 2, 8}, {"b", 0, 1, 4}, {"c", 5, 6, 2}}};
  problem.buffers[0].hint = 4;
  problem.buffers[1].hint = 0;
  problem.buffers[2].hint = 7;
  EXPECT_THAT(solveLegally(problem).offsets, ElementsAre(4, 0, 7));
  problem.buffers[2].hint = 700;
  EXPECT_EQ(solveLegally(problem).peak, 12);
}

TEST(Solver, ClaimsOptimalOnlyWithAProof) {
  Solution greedy = solveLegally(makeRing(), {.effort = Effort::Fast});
  EXPECT_EQ(greedy.peak, 3);
  EXPECT_EQ(greedy.lowerBound, 2);
  EXPECT_FALSE(greedy.optimal);
  Solution searched = solveLegally(makeRing());
  EXPECT_EQ(searched.liveBound, 2);
  EXPECT_EQ(searched.lowerBound, 3);
  EXPECT_TRUE(searched.optimal);
}

TEST(Solver, TellsAProofFromExhaustedEffort) {
  Problem problem = makeRing();
  problem.buffers.push_back({"bystander", 0, 1, 1});
  problem.capacity = 2;
  EXPECT_EQ(solve(problem, {.effort = Effort::Fast}).status,
            Status::EffortExhausted);
  Solution solution = solve(problem);
  EXPECT_EQ(solution.status, Status::Infeasible);
  EXPECT_THAT(solution.core, ElementsAre(0, 1, 2, 3, 4));
  EXPECT_EQ(solution.peak, 3);
  problem.capacity.reset();
  EXPECT_EQ(validate(problem, solution.offsets), std::nullopt);
}

TEST(Solver, NamesTheFewestBuffersThatPassTheCapacity) {
  Problem problem{{{"a", 0, 4, 1},
                   {"b", 0, 4, 60},
                   {"c", 1, 2, 2},
                   {"d", 1, 3, 50},
                   {"e", 5, 6, 90}}};
  problem.capacity = 100;
  EXPECT_THAT(solve(problem, {.effort = Effort::Fast}).core, ElementsAre(1, 3));
}

TEST(Solver, ProvesThatManyBuffersPassAnEndLimit) {
  Problem problem{{{"free", 0, 1, 10'000}}};
  for (int64_t size = 1; size <= 60; ++size)
    problem.buffers.push_back({.upper = 1, .size = size, .endLimit = 1829});
  Solution solution = solve(problem);
  EXPECT_EQ(solution.status, Status::Infeasible);
  EXPECT_EQ(solution.core.size(), 60U);
  EXPECT_EQ(solution.offsets[0], 1830);
}

TEST(Solver, SeesThroughBuffersThatAreAlwaysLive) {
  Problem problem = makeRing();
  for (Buffer &buffer : problem.buffers)
    buffer.size = 1000;
  for (int64_t size = 1; size <= 40; ++size)
    problem.buffers.push_back({"", 0, 6, size});
  Solution solution = solveLegally(problem);
  EXPECT_EQ(solution.peak, 3820);
  EXPECT_TRUE(solution.optimal);
}

TEST(Solver, FindsAProofInAProblemTooLargeToSearchWhole) {
  Problem problem = makeRing();
  for (Buffer &buffer : problem.buffers)
    buffer.size = 10'000;
  problem.buffers.resize(5'000, {"", 5, 7, 1});
  problem.capacity = 29'999;
  Solution solution = solve(problem);
  EXPECT_EQ(solution.status, Status::Infeasible);
  EXPECT_THAT(solution.core, ElementsAre(0, 1, 2, 3, 4));
}

TEST(Solver, StopsAtTheCapacityOnlyWhenAsked) {
  Dice dice(1);
  Problem problem = makeTiling(dice, 200, 1000);
  problem.capacity = 5000;
  Techniques oneOrder{.greedyOrders = false};
  EXPECT_GT(
      solveLegally(problem, {.stopAtCapacity = true, .techniques = oneOrder})
          .peak,
      1000);
  EXPECT_EQ(solveLegally(problem, {.techniques = oneOrder}).peak, 1000);
}

TEST(Solver, HandlesSizesNearTheLargest) {
  Problem problem{{{"a", 0, 2, kMaxBytes - 5}, {"b", 1, 3, 5}}};
  Solution solution = solveLegally(problem);
  EXPECT_EQ(solution.peak, kMaxBytes);
  EXPECT_TRUE(solution.optimal);

  problem.buffers.push_back({"c", 1, 2, kMaxBytes, 64});
  solution = solve(problem);
  EXPECT_EQ(solution.status, Status::Infeasible);
  EXPECT_EQ(solution.liveBound, kMaxBytes);
  EXPECT_EQ(solution.core.size(), 2U);
}

TEST(Solver, NeverCallsAnOverflowingPlanSolved) {
  const int64_t values[] = {0,
                            1,
                            3,
                            64,
                            int64_t(1) << 59,
                            int64_t(1) << 62,
                            kMaxBytes / 3,
                            kMaxBytes - 1,
                            kMaxBytes};
  for (unsigned seed = 0; seed < 3000; ++seed) {
    Dice dice(seed);
    auto pick = [&](int64_t odds) {
      return dice.oneIn(odds) ? values[dice.roll(0, 8)] : 0;
    };
    Problem problem = makeMixedProblem(dice, 4);
    problem.capacity.reset();
    problem.base = pick(4);
    problem.granule = std::max(problem.granule, pick(6));
    for (Buffer &buffer : problem.buffers) {
      buffer.size = std::max(buffer.size, pick(3));
      buffer.alignment = std::max(buffer.alignment, pick(6));
      if (dice.oneIn(6))
        (dice.oneIn(2) ? buffer.offset : buffer.hint) = pick(1);
    }
    Solution solution = solve(problem);
    ASSERT_EQ(solution.status == Status::Solved,
              !validate(problem, solution.offsets))
        << seed;
  }
}

TEST(Solver, RefusesAnInvalidProblem) {
  Problem problem{{{"a", 0, 1, -1}}};
  EXPECT_EQ(solve(problem).status, Status::Invalid);
  EXPECT_THAT(checkProblem(problem), Optional(HasSubstr("negative size")));
  problem = {{{"a", 0, 1, 1}}, {{0, 1}}};
  EXPECT_THAT(checkProblem(problem), Optional(HasSubstr("conflict")));
}

TEST(Solver, KeepsTheBestPlanWhenCancelled) {
  Dice dice(7);
  Problem problem = makeEndlessProblem(dice, 150);
  std::vector<Progress> calls;
  Solution solution = solveLegally(
      problem, {.effort = Effort::Max, .onProgress = [&](const Progress &now) {
                  calls.push_back(now);
                  return calls.size() < 5;
                }});
  ASSERT_EQ(calls.size(), 5U);
  EXPECT_LE(solution.peak, calls.back().peak);
  EXPECT_LE(calls.back().peak, calls.front().peak);
  EXPECT_LT(calls.back().spent, 0.01);
  EXPECT_FALSE(solution.optimal);
}

TEST(Solver, GivesOnePlanOnAnyNumberOfThreads) {
  Dice dice(7);
  Problem problem = makeEndlessProblem(dice, 150);
  Solution alone = solveLegally(problem);
  EXPECT_FALSE(alone.optimal) << "too easy to start a thread";
  EXPECT_EQ(solveLegally(problem, {.threads = 2}).offsets, alone.offsets);
}
