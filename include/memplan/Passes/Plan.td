//===- Plan.td - From allocations to offsets ---------------*- tablegen -*-===//

#ifndef MEMPLAN_PASSES_PLAN_TD
#define MEMPLAN_PASSES_PLAN_TD

include "mlir/Pass/PassBase.td"

def InlineCallsPass : Pass<"memplan-inline-calls", "::mlir::ModuleOp"> {
  let summary = "Inlines the calls that stand in the way of planning";
  let description = [{
    Most calls stay: a called function's buffers lie at the bottom of its
    caller's arena. That does not serve a function that returns or frees a
    buffer, or sizes one by arguments whose bounds only a caller knows, nor a
    call that may run beside another, so those calls are inlined. Recursive
    calls stay as they are.

    <!-- file: call.mlir -->
    ```mlir
    func.func private @make() -> memref<8xf32> {
      %made = memref.alloc() : memref<8xf32>
      return %made : memref<8xf32>
    }
    func.func @main(%x: memref<8xf32>) {
      %a = call @make() : () -> memref<8xf32>
      memref.copy %x, %a : memref<8xf32> to memref<8xf32>
      return
    }
    ```

    ```console
    $ memplan-opt call.mlir --memplan-inline-calls
    func.func @main(...
    memref.alloc
    ```
  }];
  let options = [
    Option<"all", "all", "bool", "false",
           "Inline every call that can be, as a GPU target needs">,
    Option<"hasBounds", "has-bounds", "bool", "false",
           "Take every public function's dynamic dimensions to have a bound">,
  ];
  let statistics = [
    Statistic<"numCalls", "calls", "Calls that stay">,
  ];
}

def CheckShapesPass : Pass<"memplan-check-shapes", "::mlir::ModuleOp"> {
  let summary = "Asserts that dynamic sizes agree where ops need them to";
  let description = [{
    Covers the loops of linalg ops, copies, casts and expansions. A condition
    that cannot be proven fails with `shape-mismatch` at run time: on entry, if
    it follows from the arguments and its op surely runs.

    <!-- file: sizes.mlir -->
    ```mlir
    func.func @main(%x: memref<?xf32>, %y: memref<?xf32>) {
      memref.copy %x, %y : memref<?xf32> to memref<?xf32>
      return
    }
    ```

    ```console
    $ memplan-opt sizes.mlir --memplan-check-shapes
    cf.assert ... "[shape-mismatch] ...
    ```
  }];
  let statistics = [
    Statistic<"numChecks", "checks", "Assertions that were added">,
  ];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::cf::ControlFlowDialect",
    "::mlir::memref::MemRefDialect"
  ];
}

def ImportPass : Pass<"memplan-import", "::mlir::ModuleOp"> {
  let summary = "Turns temporary allocations into intervals";
  let description = [{
    Each `memref.alloc`, `gpu.alloc` and `bufferization.clone` whose size has a
    bound, and whose uses are all in sight, becomes a `memplan.interval` of the
    pool for its memory space. Its deallocations are removed. A bound is proven
    by value bounds, or declared with `memplan.bounds` and then checked at run
    time.

    A function's results stay allocations. So does any other buffer that is not
    known to be safe, with a remark and the reason in `memplan.unplanned`. If
    `memplan-bufferize` made it, it is freed after its last use.

    ```console
    $ memplan-opt chain.mlir --memplan-import
    %0 = memplan.interval @workspace : memref<1024xf32>
    ```
  }];
  let options = [
    Option<"requirePlanned", "require-planned", "bool", "false",
           "Make an unplanned temporary an error">,
    Option<"planResults", "plan-results", "bool", "false",
           "Put an entry's results in the arena, which must outlive the call">,
    Option<"dynamicBound", "dynamic-bound", "int64_t", "::memplan::kMaxBytes",
           "The bound of public functions' dynamic dimensions that have none">,
    Option<"io", "io", "::memplan::IOMode", "::memplan::IOMode::Caller",
           "Where an entry's arguments and results lie",
           "::memplan::getIOValues()">,
    Option<"typicalSize", "typical-size", "int64_t", "0",
           "If not zero, let entries scale their workspaces with their shapes, "
           "and plan for this size where a dimension has no bound">,
    Option<"capacity", "capacity", "int64_t", "::memplan::kMaxBytes",
           "The most bytes that such a workspace may grow to">,
  ];
  let statistics = [
    Statistic<"numIntervals", "intervals", "Intervals after importing">,
  ];
  let dependentDialects = [
    "::memplan::MemPlanDialect", "::mlir::arith::ArithDialect",
    "::mlir::cf::ControlFlowDialect", "::mlir::memref::MemRefDialect",
    "::mlir::scf::SCFDialect"
  ];
}

def AssignPass : Pass<"memplan-assign", "::mlir::ModuleOp"> {
  let summary = "Gives every buffer an offset in its pool";
  let description = [{
    Solves one placement problem for each function and pool, callees first,
    and writes a `memplan.summary` for each. Constants follow, in order. An
    offset that is already there is kept. Every range is checked by the range
    rule; if one is refused, the best placement found is still written, so that
    a report can show it.

    ```console
    $ memplan-opt chain.mlir --memplan-import --memplan-assign
    memplan.summary @workspace for @main {... optimal, peak = 8192 : i64}
    %1 = memplan.interval @workspace at 4096 ...
    ```
  }];
  let options = [
    Option<"effort", "effort", "::memplan::Effort",
           "::memplan::Effort::Default", "How hard the solver works",
           "::memplan::getEffortValues()">,
    Option<"capacity", "capacity", "int64_t", "::memplan::kMaxBytes",
           "The most bytes that the deployment has for a workspace">,
    Option<"reuseLimit", "reuse-limit", "int64_t", "::memplan::kMaxBytes",
           "Let only the first this many buffers share bytes">,
    Option<"redZone", "red-zone", "int64_t", "0",
           "Bytes to leave unused after each interval">,
    Option<"exportProblem", "export-problem", "std::string", "\"\"",
           "A CSV file to write the entry's placement problem to">,
    Option<"entry", "entry", "std::string", "\"\"",
           "The function to export; by default, the only public one">,
  ];
  let statistics = [
    Statistic<"numProblems", "problems", "Pairs of a function and a pool">,
  ];
  let dependentDialects = ["::memplan::MemPlanDialect"];
}

def PrintLifetimesPass : Pass<"memplan-print-lifetimes", "::mlir::ModuleOp"> {
  let summary = "Gives each buffer's lifetime in a remark, and changes nothing";
  let description = [{
    ```console
    $ memplan-opt chain.mlir --memplan-print-lifetimes -o /dev/null
    chain.mlir:5:8: remark: live [3, 14)
    ```
  }];
  let statistics = [
    Statistic<"numBuffers", "buffers", "Buffers that were found">,
  ];
}

#endif // MEMPLAN_PASSES_PLAN_TD
