//===- Headroom.cpp - Bytes that scratch can have for free ----------------===//

#include "Analysis/Memory/Headroom.h"

#include "Analysis/Calls.h"
#include "Analysis/Lifetimes.h"
#include "Analysis/Memory/Views.h"
#include "memplan/Dialect/MemPlan.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

#include <map>

using namespace mlir;
using namespace memplan;

DenseMap<Operation *, int64_t>
memplan::findHeadroom(FunctionOpInterface function, int64_t capacity,
                      double slack) {
  /// What a function with no temporaries of its own may take.
  constexpr int64_t kScratchBytes = 16 << 20;
  Calls calls(function->getParentOp());
  Lifetimes lifetimes(function, calls);
  DenseMap<Value, std::pair<Steps, int64_t>> storage;
  function.walk([&](IntervalOp interval) {
    auto &[steps, bytes] = storage[getBase(interval).root];
    steps.cover(lifetimes.get(interval).getHull());
    bytes = std::max(bytes, interval.getRequest().size.valueOr(0));
  });

  // Sizes that overflow are reported by assignment; here they only saturate.
  std::map<int64_t, double> live = {{0, 0}};
  for (auto [steps, bytes] : llvm::make_second_range(storage)) {
    live[steps.begin] += bytes;
    live[steps.end] -= bytes;
  }
  double running = 0, peak = storage.empty() ? kScratchBytes : 0;
  for (double &bytes : llvm::make_second_range(live))
    peak = std::max(peak, bytes = running += bytes);
  peak = std::min<double>(peak * (1 + slack), capacity);

  DenseMap<Operation *, int64_t> headroom;
  function.walk([&](linalg::LinalgOp op) {
    int64_t step = lifetimes.getTimeline().get(op).begin;
    double spare = peak - std::prev(live.upper_bound(step))->second;
    headroom[op] = std::clamp<double>(spare, 0, kScratchBytes);
  });
  return headroom;
}
