//===- Budget.h - Effort, counted in work -----------------------*- C++ -*-===//

#ifndef MEMPLAN_SOLVER_BUDGET_H
#define MEMPLAN_SOLVER_BUDGET_H

#include <algorithm>
#include <cstdint>
#include <functional>

namespace memplan::solver {

/// An allowance of work. Algorithms charge it for the steps that they take, at
/// about one unit for each nanosecond of a current core, and never read a
/// clock, so they stop at the same point on every machine.
class Budget {
public:
  /// `keepGoing` is asked now and then, and cancels the work by refusing.
  Budget(int64_t limit, std::function<bool()> keepGoing)
      : limit(limit), keepGoing(std::move(keepGoing)) {}

  /// A share of `parent`, which pays for it and can cancel it.
  Budget(int64_t limit, Budget &parent) : limit(limit), parent(&parent) {}

  Budget(const Budget &) = delete;
  Budget &operator=(const Budget &) = delete;

  void charge(int64_t work) {
    spent += work;
    if (parent)
      parent->charge(work);
  }

  bool isExhausted() { return isCancelled() || spent >= limit; }

  bool isCancelled() {
    if (parent)
      return parent->isCancelled();
    if (spent >= nextPoll)
      poll();
    return cancelled;
  }

  /// Asks at once whether to keep going.
  bool poll() {
    if (parent)
      return parent->poll();
    nextPoll = spent + kPollInterval;
    cancelled = cancelled || !keepGoing();
    return !cancelled;
  }

  int64_t getSpent() const { return spent; }
  int64_t getLimit() const { return limit; }
  int64_t getRemaining() const { return std::max<int64_t>(limit - spent, 0); }
  void setLimit(int64_t work) { limit = work; }

private:
  static constexpr int64_t kPollInterval = 5'000'000;

  int64_t limit;
  int64_t spent = 0;
  int64_t nextPoll = 0;
  bool cancelled = false;
  std::function<bool()> keepGoing;
  Budget *parent = nullptr;
};

} // namespace memplan::solver

#endif // MEMPLAN_SOLVER_BUDGET_H
