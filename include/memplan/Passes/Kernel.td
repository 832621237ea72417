//===- Kernel.td - Shared memory and indices in kernels ----*- tablegen -*-===//

#ifndef MEMPLAN_PASSES_KERNEL_TD
#define MEMPLAN_PASSES_KERNEL_TD

include "mlir/Pass/PassBase.td"

def ImportWorkgroupPass : Pass<"memplan-import-workgroup", "::mlir::ModuleOp"> {
  let summary = "Turns kernels' workgroup buffers into local buffers";
  let description = [{
    The workgroup attributions of each `gpu.launch` and kernel `gpu.func`, and
    its allocations of workgroup memory, become `memplan.local`s of the shared
    pool, which assignment packs by lifetime. A module with no shared pool gets
    one as large as the largest chip's.

    Threads that have parted ways cannot meet at a barrier. So where divergent
    code uses two buffers that could share bytes, the smaller is `pinned`.

    ```console
    $ memplan-opt transpose.mlir --memplan-import-workgroup
    memplan.local @shared : memref<32x32xf32, ...
    ```
  }];
  let statistics = [
    Statistic<"numKernels", "kernels", "Kernels that were searched">,
  ];
  let dependentDialects = [
    "::memplan::MemPlanDialect", "::mlir::scf::SCFDialect"
  ];
}

def InsertBarriersPass : Pass<"memplan-insert-barriers", "::mlir::ModuleOp"> {
  let summary = "Puts a barrier wherever shared memory changes hands";
  let description = [{
    After assignment, every path from a use of one local buffer to a use of
    another in the same bytes must pass a barrier. This pass adds a
    `gpu.barrier` where there is none: as late as it can, but outside divergent
    code, and outside any loop that does not need it on each trip. No barrier
    that it adds can be left out.

    <!-- file: reuse.mlir -->
    ```mlir
    !tile = memref<32xf32, #gpu.address_space<workgroup>>
    gpu.module @kernels {
      gpu.func @reuse(%x: f32, %i: index) workgroup(%a: !tile, %b: !tile) kernel {
        memref.store %x, %a[%i] : !tile
        memref.store %x, %b[%i] : !tile
        gpu.return
      }
    }
    ```

    ```console
    $ memplan-opt reuse.mlir --memplan-import-workgroup --memplan-assign --memplan-insert-barriers
    memref.store
    gpu.barrier
    memref.store
    ```
  }];
  let statistics = [
    Statistic<"numBarriers", "barriers", "Barriers that were added">,
  ];
  let dependentDialects = ["::mlir::gpu::GPUDialect"];
}

#endif // MEMPLAN_PASSES_KERNEL_TD
