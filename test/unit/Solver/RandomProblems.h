//===- RandomProblems.h - Seeded problems for the solver's tests -*- C++ -*===//

#ifndef MEMPLAN_TEST_UNIT_SOLVER_RANDOMPROBLEMS_H
#define MEMPLAN_TEST_UNIT_SOLVER_RANDOMPROBLEMS_H

#include "memplan/Solver/Solver.h"

#include <random>

namespace memplan::solver {

/// The standard fixes this engine's output, but not its distributions'.
class Dice {
public:
  explicit Dice(unsigned seed) : engine(seed) {}
  /// From `least` to `most`, inclusive.
  int64_t roll(int64_t least, int64_t most) {
    return least + int64_t(engine() % uint64_t(most - least + 1));
  }
  bool oneIn(int64_t count) { return roll(1, count) == 1; }

private:
  std::mt19937_64 engine;
};

inline void addRandomGaps(Dice &dice, Buffer &buffer, bool keepBytes) {
  for (int64_t time = buffer.lower; time < buffer.upper && dice.oneIn(2);) {
    Gap gap{dice.roll(time, buffer.upper - 1)};
    time = gap.upper = dice.roll(gap.lower + 1, buffer.upper);
    if (keepBytes) {
      gap.keptBegin = dice.roll(0, buffer.size);
      gap.keptEnd = dice.roll(gap.keptBegin, buffer.size);
    }
    if (gap.keptBegin == gap.keptEnd)
      gap.keptBegin = gap.keptEnd = 0;
    buffer.gaps.push_back(gap);
  }
}

/// Each kind of constraint is in some of these problems, in every mixture.
inline Problem makeMixedProblem(Dice &dice, int64_t count) {
  Problem problem;
  problem.granule = dice.oneIn(4) ? dice.roll(2, 3) : 1;
  problem.base = dice.oneIn(4) ? dice.roll(1, 7) : 0;
  bool hasAlignments = dice.oneIn(2), hasGaps = dice.oneIn(2);
  bool keepsBytes = dice.oneIn(2), hasLimits = dice.oneIn(3);
  int64_t common = dice.oneIn(4) ? dice.roll(2, 4) : 1;
  for (int64_t index = 0; index < count; ++index) {
    Buffer buffer{"b" + std::to_string(index), dice.roll(0, count)};
    buffer.upper = buffer.lower + dice.roll(dice.oneIn(10) ? 0 : 1, 6);
    buffer.size = dice.roll(dice.oneIn(10) ? 0 : 1, 5);
    buffer.alignment = hasAlignments ? dice.roll(1, 4) : common;
    if (hasLimits && dice.oneIn(6))
      buffer.offset = dice.roll(0, 2) * buffer.alignment * problem.granule;
    if (hasLimits && dice.oneIn(3))
      buffer.endLimit = dice.roll(4, 16);
    if (dice.oneIn(20))
      buffer.hint = dice.roll(0, 9);
    if (hasGaps)
      addRandomGaps(dice, buffer, keepsBytes);
    problem.buffers.push_back(buffer);
  }
  for (int64_t left = dice.oneIn(2) ? count : 0; left > 0; --left)
    if (int64_t a = dice.roll(0, count - 1), b = dice.roll(0, count - 1); a < b)
      problem.conflicts.emplace_back(a, b);
  if (dice.oneIn(3))
    problem.capacity = dice.roll(6, 20);
  return problem;
}

/// Cuts a rectangle of time and address into `count` buffers, so that the best
/// peak is `height` and leaves no byte free.
inline Problem makeTiling(Dice &dice, size_t count, int64_t height) {
  Problem problem{{{"", 0, 100'000, height}}};
  while (problem.buffers.size() < count) {
    Buffer &old = problem.buffers[dice.roll(0, problem.buffers.size() - 1)];
    if (old.size < 2 || old.upper - old.lower < 2)
      continue;
    Buffer rest = old;
    if (dice.oneIn(2))
      old.upper = rest.lower = dice.roll(old.lower + 1, old.upper - 1);
    else
      old.size -= rest.size = dice.roll(1, old.size - 1);
    problem.buffers.push_back(rest);
  }
  return problem;
}

/// Sizes and alignments so mixed that no bound or search proves a plan optimal.
inline Problem makeEndlessProblem(Dice &dice, int64_t count) {
  Problem problem;
  for (int64_t index = 0; index < count; ++index) {
    int64_t lower = dice.roll(0, count);
    problem.buffers.push_back({"", lower, lower + dice.roll(1, count),
                               dice.roll(1, 1000), dice.roll(1, 500)});
  }
  return problem;
}

} // namespace memplan::solver

#endif // MEMPLAN_TEST_UNIT_SOLVER_RANDOMPROBLEMS_H
