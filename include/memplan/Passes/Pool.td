//===- Pool.td - Declaring pools, and adding to them -------*- tablegen -*-===//

#ifndef MEMPLAN_PASSES_POOL_TD
#define MEMPLAN_PASSES_POOL_TD

include "mlir/Pass/PassBase.td"

def DeclarePoolsPass : Pass<"memplan-declare-pools", "::mlir::ModuleOp"> {
  let summary = "Declares a target's pools";
  let description = [{
    Adds a `memplan.pool` for each pool of the target, except in the memory
    spaces for which the module has its own, and records the target's chip in
    `memplan.chip`. The other options then change the workspace pool. They take
    sizes such as `65536`, `0x10000` or `64KiB`.

    A global pool has no capacity, so one that an earlier stage left in its
    summary is dropped, with a warning.

    ```console
    $ memplan-opt chain.mlir --memplan-declare-pools=target=sm_90
    memplan.pool @workspace granule 16
    memplan.pool @shared ... capacity 232448
    ```
  }];
  let options = [
    Option<"target", "target", "std::string", "\"cpu\"",
           "cpu, a chip such as sm_90, or a JSON file">,
    Option<"addressMax", "address-max", "std::string", "\"\"",
           "The largest address that the workspace's format can encode">,
    Option<"base", "base", "std::string", "\"\"",
           "The address of the workspace's first byte">,
    Option<"granule", "granule", "std::string", "\"\"",
           "The unit that the workspace's sizes are rounded to">,
  ];
  let statistics = [
    Statistic<"numPools", "pools", "Pools after declaring">,
  ];
  let dependentDialects = [
    "::memplan::MemPlanDialect", "::mlir::gpu::GPUDialect"
  ];
}

def AppendPass : Pass<"memplan-append", "::mlir::ModuleOp"> {
  let summary = "Places the storage that code generation has added";
  let description = [{
    Gives each `memplan.tensor_map` its storage. Then places every
    `memplan.appended` and `memplan.constant` that has no offset above all else
    in its pool, under the range rule, and updates the pool's summaries. The
    pass can run again whenever more has been added.

    Storage that does not fit its local pool spills to the workspace, with a
    remark, and reaches its kernels as an argument. It cannot spill if a use
    depends on its memory space, or if it is shared memory that is written.

    ```console
    $ (cat chain.mlir; echo 'memplan.pool @workspace' \
        'memplan.appended @table in @workspace : memref<24xi8>') |
        memplan-opt --memplan-import --memplan-assign --memplan-append
    memplan.appended @table in @workspace at 8192 : memref<24xi8>
    ```
  }];
  let options = [
    Option<"capacity", "capacity", "int64_t", "::memplan::kMaxBytes",
           "The most bytes that the deployment has for a workspace">,
  ];
  let statistics = [
    Statistic<"numAppended", "appended", "Storage that had no offset">,
  ];
  let dependentDialects = ["::memplan::MemPlanDialect"];
}

#endif // MEMPLAN_PASSES_POOL_TD
