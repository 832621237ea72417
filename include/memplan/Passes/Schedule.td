//===- Schedule.td - Passes that decide tiles --------------*- tablegen -*-===//

#ifndef MEMPLAN_PASSES_SCHEDULE_TD
#define MEMPLAN_PASSES_SCHEDULE_TD

include "mlir/Pass/PassBase.td"

def SchedulePass : Pass<"memplan-schedule", "::mlir::ModuleOp"> {
  let summary = "Chooses groups of ops that run in tiles";
  let description = [{
    Writes each choice as a `memplan.group` with a `#memplan.loop`. It looks for
    the lowest peak of live bytes that the extra time allows, and then for the
    fastest groups within that peak. No multiply-add runs twice.

    This pass and `memplan-expand` together are the technique `tile` of
    `memplan-shrink`. Run them apart to see the schedules, or to change them.

    ```console
    $ memplan-opt mlp.mlir --memplan-bufferize --memplan-import --memplan-schedule
    memplan.group 0 schedule(#memplan.loop<along = 2, tile = 32>) {
    ```
  }];
  let options = [
    Option<"backEnd", "back-end", "::memplan::BackEnd",
           "::memplan::BackEnd::User", "Whose costs count",
           "::memplan::getBackEndValues()">,
    Option<"goal", "goal", "int64_t", "0",
           "Spend no more time than it takes to reach this many live bytes">,
    Option<"extraTime", "extra-time", "unsigned", "8",
           "The most estimated time that may be added, in percent">,
  ];
  let statistics = [
    Statistic<"numBlocks", "blocks", "Blocks that got groups">,
  ];
  let dependentDialects = ["::memplan::MemPlanDialect"];
}

def ExpandPass : Pass<"memplan-expand", "::mlir::ModuleOp"> {
  let summary = "Turns groups into rolled loops over tiles";
  let description = [{
    An op on a tile keeps its attributes, and its name wherever its operands
    keep their shapes. A group that cannot run as its schedule says is an error.
    Groups with a `#memplan.block` stay for the CPU's back end; for any other,
    their ops are put back in their place.

    ```console
    $ memplan-opt mlp.mlir --memplan-bufferize --memplan-import --memplan-schedule --memplan-expand
    scf.for ...
      ... = memplan.interval @workspace ... : memref<32x32xf32>
    ```
  }];
  let options = [
    Option<"backEnd", "back-end", "::memplan::BackEnd",
           "::memplan::BackEnd::User", "Who makes code of the result",
           "::memplan::getBackEndValues()">,
  ];
  let statistics = [
    Statistic<"numGroups", "groups", "Outermost groups">,
  ];
  let dependentDialects = [
    "::memplan::MemPlanDialect", "::mlir::affine::AffineDialect",
    "::mlir::arith::ArithDialect", "::mlir::linalg::LinalgDialect",
    "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect"
  ];
}

def FillPoolsPass : Pass<"memplan-fill-pools", "::mlir::ModuleOp"> {
  let summary = "Brings data to the pools where it is cheap, or must be";
  let description = [{
    Intervals move to the pools that are `compute` or have a `cost`, cheapest
    first, in the order of how much they are used for their size and their life.

    Where there are compute pools, each op with an operand elsewhere then runs in
    tiles, along any of its loops, with the sizes and the order that move least.
    `memplan.dma_start` brings each tile in or out, and the innermost loop takes
    the next while it computes on the last, if there is room for both.

    <!-- file: chip.json -->
    ```json
    {"pools": [ {"name": "dram"}, {"name": "sram", "space": 1, "capacity": "2KiB"} ],
     "compute": ["sram"]}
    ```

    ```console
    $ memplan-opt chain.mlir --memplan-declare-pools=target=chip.json --memplan-import --memplan-fill-pools
    memplan.interval @sram {label = "tile"} ...
    memplan.dma_start ...
    ```
  }];
  let options = [
    Option<"poolShare", "pool-share", "unsigned", "100",
           "How much of each pool to fill, in percent">,
    Option<"tileShare", "tile-share", "unsigned", "12",
           "How much of that is kept for tiles, at each op that needs any">,
  ];
  let statistics = [
    Statistic<"numMoved", "moved", "Buffers that were moved to another pool">,
    Statistic<"numStaged", "staged", "Ops whose operands come by DMA">,
  ];
  let dependentDialects = [
    "::memplan::MemPlanDialect", "::mlir::affine::AffineDialect",
    "::mlir::arith::ArithDialect", "::mlir::linalg::LinalgDialect",
    "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect"
  ];
}

#endif // MEMPLAN_PASSES_SCHEDULE_TD
