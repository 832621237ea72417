//===- Planner.cpp - Spend a budget on the best plan ----------------------===//
//
// Bounds and greedy orders settle most problems. The rest get rounds of
// doubling length, so that whichever technique suits a problem is reached
// after little work. Each round reweights the greedy order, and then searches:
// for any legal plan while there is none, and after that for a lower one.
//
//===----------------------------------------------------------------------===//

#include "Solver/Planner.h"
#include "Solver/Bounds.h"
#include "Solver/Subsets.h"

#include <atomic>
#include <future>

using namespace memplan;
using namespace memplan::solver;

static constexpr int64_t kGreedyWork = 300'000'000;
static constexpr int64_t kGreedyWorkPerItem = 3'000;
static constexpr int64_t kDefaultWork = 1'000'000'000;
static constexpr int64_t kDefaultWorkPerItem = 4'000'000;
static constexpr int64_t kMaxWork = 20'000'000'000;
static constexpr int64_t kFirstRoundWork = 2'000'000;
static constexpr int64_t kFirstRoundWorkPerItem = 5'000;
static constexpr int kReweightsPerRound = 16;
/// Less work than this does not repay starting a thread.
static constexpr int64_t kThreadWork = 20'000'000;

Planner::Planner(const Problem &problem, const Options &options)
    : problem(problem), options(options), instance(makeInstance(problem)),
      peakLimit(getPeakLimit(problem)), greedy(instance),
      budget(0, [this] { return reportProgress(); }) {}

bool Planner::fits() const {
  return best->excess == 0 && best->peak <= peakLimit;
}

/// The peak at which there is nothing more to do.
int64_t Planner::getGoal() const {
  bool wantsAnyFit = options.stopAtCapacity && problem.capacity;
  return wantsAnyFit ? std::max(lowerBound, peakLimit) : lowerBound;
}

/// If there is a legal plan at all, there is one within this peak: the limit,
/// or less where stacking every item on the highest fixed one needs less.
int64_t Planner::getLoosestTarget() const {
  int64_t highest = 0, stacked = 0;
  for (const Item &item : instance.items) {
    highest = std::max(highest, item.release);
    stacked = addBytes(stacked, addBytes(item.size, item.step));
  }
  return std::min(peakLimit, addBytes(highest, stacked));
}

bool Planner::isDone() const {
  return best->excess == 0 ? best->peak <= getGoal() : !core.empty();
}

bool Planner::canSearch() const {
  return options.techniques.search && best->peak <= kMaxSearchBytes / 2 &&
         std::ranges::all_of(instance.items, [](const Item &item) {
           return item.step <= kMaxSearchBytes / 2;
         });
}

/// The default effort is in proportion to the problem, and to what is at stake.
int64_t Planner::getWorkLimit() const {
  if (options.effort != Effort::Default)
    return options.effort == Effort::Max ? kMaxWork : 0;
  if (!fits() && core.empty())
    return kDefaultWork;
  int64_t work = std::min(kDefaultWork, kDefaultWorkPerItem * instance.size());
  bool isClose = best->peak - lowerBound <= lowerBound / 1000;
  return isClose ? work / 8 : work;
}

bool Planner::reportProgress() const {
  if (!options.onProgress || !best)
    return true;
  double spent = double(budget.getSpent()) /
                 double(std::max(budget.getLimit(), budget.getSpent() + 1));
  return options.onProgress({best->peak, lowerBound, spent});
}

/// Of equal plans the earliest is kept, so good hints are followed exactly.
void Planner::offer(Plan plan) {
  if (!best || plan.isBetterThan(*best))
    best = std::move(plan);
}

void Planner::setCore(std::span<const Index> items) {
  if (!core.empty())
    return;
  for (Index item : items)
    core.push_back(instance.items[item].source);
  std::ranges::sort(core);
}

void Planner::findBounds() {
  for (size_t buffer = 0; buffer < problem.buffers.size(); ++buffer) {
    Item item = makeItem(problem, buffer, peakLimit);
    lowerBound = std::max(lowerBound, item.getEnd(item.release));
    if (core.empty() &&
        item.release > std::min(item.latest, peakLimit - item.size))
      core = {buffer};
  }
  Bound bound = findBound(instance, options.techniques.alignedBound);
  lowerBound = std::clamp<__int128>(bound.bytes, lowerBound, kMaxBytes);
  if (bound.bytes > peakLimit)
    setCore(explainBound(instance, bound, peakLimit));
  std::vector<Index> conflicting = findConflictingItems(instance);
  int64_t stacked = getStackedPeak(instance, conflicting);
  lowerBound = std::max(lowerBound, stacked);
  if (stacked > peakLimit)
    setCore(conflicting);
}

void Planner::placeGreedily() {
  budget.setLimit(std::max(kGreedyWork, kGreedyWorkPerItem * instance.size()));
  std::vector<std::optional<int64_t>> hints;
  hints.reserve(instance.size());
  for (const Item &item : instance.items)
    hints.push_back(problem.buffers[item.source].hint);
  if (std::ranges::any_of(hints, [](auto hint) { return hint.has_value(); }))
    for (bool compact : {false, true})
      offer(greedy.placeByHints(hints, compact, budget));

  offer(greedy.placeInOrder(0, budget));
  int orderCount = options.techniques.greedyOrders ? Greedy::kOrderCount : 1;
  for (int order = 1; order < orderCount; ++order) {
    if ((best->excess == 0 && isDone()) || budget.isExhausted())
      return;
    offer(greedy.placeInOrder(order, budget));
  }
}

/// Searches the whole instance and, if that decides nothing, around its peak.
/// A second thread starts the second search early, which changes no result.
Outcome Planner::searchTwice(const Query &query, int64_t work) {
  auto retry = [&](Budget &share) {
    auto *run = query.techniques.improvement ? searchNearPeak : searchParts;
    return run(instance, *best,
               {query.target, query.attempt + 1, query.techniques}, share);
  };
  std::atomic<bool> isWanted = true;
  Budget earlyShare(work, [&] { return isWanted.load(); });
  std::future<Outcome> early;
  if (options.threads > 1 && work >= kThreadWork)
    early = std::async([&] { return retry(earlyShare); });

  Budget firstShare(work, budget), secondShare(work, budget);
  Outcome outcome = searchParts(instance, *best, query, firstShare);
  if (outcome.status != Status::EffortExhausted || budget.isCancelled()) {
    isWanted = false;
    return outcome;
  }
  if (!early.valid())
    return retry(secondShare);
  while (early.wait_for(std::chrono::milliseconds(20)) ==
         std::future_status::timeout)
    isWanted = budget.poll();
  outcome = early.get();
  budget.charge(earlyShare.getSpent());
  return outcome;
}

/// Looks for a plan within `target`, and records whatever that finds or proves.
Status Planner::probe(int64_t target, int64_t work) {
  Outcome outcome = searchTwice({target, attemptCount, options.techniques},
                                std::min(work, budget.getRemaining() / 2 + 1));
  attemptCount += 2;
  // Even at the same peak, parts that it has lowered need no second search.
  best.emplace(instance, std::move(outcome.offsets));
  if (outcome.status == Status::Infeasible) {
    lowerBound = std::max(lowerBound, getNextPeak(instance, target));
    if (target >= getLoosestTarget())
      setCore(outcome.core);
  }
  return outcome.status;
}

void Planner::fit(int64_t work) {
  if (getLoosestTarget() <= kMaxSearchBytes)
    probe(getLoosestTarget(), work);
}

/// Tries the lower bound, which prunes best and is usually the answer. Then
/// bisects, treating what it cannot decide as infeasible, and ends just below
/// the best plan, where a failure proves that plan optimal.
void Planner::minimize(int64_t work) {
  constexpr int kMaxUndecided = 4;
  int64_t lowest = lowerBound, target = lowerBound;
  for (int undecided = 0; !isDone() && target >= lowest;) {
    Status status = probe(target, target == lowerBound ? 2 * work : work);
    undecided += status == Status::EffortExhausted;
    if (status != Status::Solved)
      lowest = getNextPeak(instance, target);
    if (undecided >= kMaxUndecided || budget.isExhausted())
      break;
    target = lowest + ((best->peak - 1 - lowest) >> 1);
  }
  if (!isDone() && lowest < best->peak && !budget.isExhausted())
    probe(best->peak - 1, work);
}

void Planner::improve() {
  int64_t work =
      std::max(kFirstRoundWork, kFirstRoundWorkPerItem * instance.size());
  auto keepGoing = [&] {
    budget.setLimit(getWorkLimit());
    return !isDone() && !budget.isExhausted();
  };
  for (; work <= kMaxWork && keepGoing(); work *= 2) {
    Budget share(work, budget);
    int plansLeft = options.techniques.improvement ? kReweightsPerRound : 0;
    while (plansLeft-- > 0 && !share.isExhausted() && keepGoing())
      offer(greedy.placeByWeights(lowerBound, share));
    if (!keepGoing() || !canSearch())
      continue;
    bool isUnsettled = !fits() && core.empty();
    if (isUnsettled)
      fit(4 * work);
    // Without a fit, the diagnostic still deserves a good plan.
    if (best->excess == 0 && keepGoing())
      minimize(isUnsettled && !fits() ? work / 4 : work);
  }
}

Solution Planner::getSolution() const {
  Solution solution{
      .peak = best->peak, .liveBound = getLiveBound(problem), .core = core};
  for (size_t buffer = 0; buffer < problem.buffers.size(); ++buffer) {
    solution.offsets.push_back(makeItem(problem, buffer, peakLimit).release);
    solution.peak = std::max(solution.peak, solution.offsets.back());
  }
  for (Index item = 0; item < instance.size(); ++item)
    solution.offsets[instance.items[item].source] = best->offsets[item];
  solution.lowerBound = std::min(lowerBound, solution.peak);
  if (!core.empty())
    solution.status = Status::Infeasible;
  else if (!fits())
    solution.status = Status::EffortExhausted;
  else
    solution.optimal = solution.peak == lowerBound;
  return solution;
}

Solution Planner::solve() {
  findBounds();
  placeGreedily();
  improve();
  return getSolution();
}

std::vector<size_t> Planner::findCore(int64_t work, Budget &parent) {
  findBounds();
  if (core.empty()) {
    best = greedy.placeInOrder(0, budget);
    budget.setLimit(work);
    if (!fits() && canSearch())
      fit(work);
  }
  parent.charge(budget.getSpent() + int64_t(1'000) * instance.size());
  return core;
}
