//===- ToMemRef.td - From placed IR to upstream dialects ---*- tablegen -*-===//

#ifndef MEMPLAN_PASSES_TOMEMREF_TD
#define MEMPLAN_PASSES_TOMEMREF_TD

include "mlir/Pass/PassBase.td"

def ConvertToMemRefPass : Pass<"convert-memplan-to-memref", "::mlir::ModuleOp"> {
  let summary = "Turns placed buffers into views of one arena for each pool";
  let description = [{
    The result has no op or attribute of this dialect. A function that others
    call takes their arena as an extra argument. An entry function gets its
    own as `workspace` says:

    | mode | arena | signature |
    | --- | --- | --- |
    | `alloc` | allocated and freed by each call | unchanged |
    | `argument` | the caller's, so calls are reentrant | one more `memref<Nxi8>` for each pool |
    | `global` | a global, so calls must not overlap | unchanged |

    With `argument`, an entry `@f` gains `@f_workspace_size` and
    `@f_workspace_alignment`, which return an `index`; a pool with another name
    lends it to its own pair. The pointer must be congruent to the pool's base
    modulo that alignment, which the entry asserts.

    A kernel's shared pool becomes one workgroup attribution. A pool that holds
    only constants becomes one global.

    ```console
    $ memplan-opt chain.mlir --memplan-import --memplan-assign --convert-memplan-to-memref
    %alloc = memref.alloc() ... : memref<8192xi8>
    memref.view %alloc[%c4096][] : memref<8192xi8> to memref<1024xf32>
    ```
  }];
  let options = [
    Option<"workspace", "workspace", "::memplan::WorkspaceMode",
           "::memplan::WorkspaceMode::Alloc", "Where an entry's arena comes from",
           "::memplan::getWorkspaceValues()">,
  ];
  let statistics = [
    Statistic<"numPools", "pools", "Pools that were lowered">,
  ];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::cf::ControlFlowDialect",
    "::mlir::func::FuncDialect", "::mlir::gpu::GPUDialect",
    "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect"
  ];
}

#endif // MEMPLAN_PASSES_TOMEMREF_TD
