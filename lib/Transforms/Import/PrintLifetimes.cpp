//===- PrintLifetimes.cpp - Lifetimes as remarks --------------------------===//

#include "Analysis/Calls.h"
#include "Analysis/Lifetimes.h"
#include "memplan/Passes/Plan.h"

namespace memplan {
#define GEN_PASS_DEF_PRINTLIFETIMESPASS
#include "memplan/Passes/Plan.h.inc"
} // namespace memplan

using namespace mlir;
using namespace memplan;

static void printLifetime(Value buffer, const Lifetime &lifetime) {
  InFlightDiagnostic remark = emitRemark(buffer.getLoc());
  if (lifetime.escape) {
    remark << "escapes: it " << lifetime.escape->reason;
    return;
  }
  remark << (lifetime.parts.empty() ? "never live" : "live");
  for (Steps part : lifetime.parts)
    remark << " [" << part.begin << ", " << part.end << ")";
  if (!lifetime.carriers.empty())
    remark << ", " << lifetime.carriers.size() + 1 << " at once";
}

namespace {
struct PrintLifetimesPass
    : memplan::impl::PrintLifetimesPassBase<PrintLifetimesPass> {
  void runOnOperation() override {
    Calls calls(getOperation());
    for (FunctionOpInterface function : calls.getCalleesFirst()) {
      Lifetimes lifetimes(function, calls);
      for (Value value : lifetimes.getFlow().getNodes().keys())
        if (Operation *op = value.getDefiningOp();
            op && op->getNumRegions() == 0 &&
            hasEffect<MemoryEffects::Allocate>(op, value)) {
          printLifetime(value, lifetimes.get(value));
          ++numBuffers;
        }
    }
    markAllAnalysesPreserved();
  }
};
} // namespace
