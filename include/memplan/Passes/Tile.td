//===- Tile.td - From linalg ops and loops to kernels ------*- tablegen -*-===//

#ifndef MEMPLAN_PASSES_TILE_TD
#define MEMPLAN_PASSES_TILE_TD

include "mlir/Pass/PassBase.td"

def TilePass : Pass<"memplan-tile", "::mlir::ModuleOp"> {
  let summary = "Turns linalg ops, copies and loop nests into CUDA kernels";
  let description = [{
    Each linalg op on memrefs, each copy and each loop nest over device memory
    becomes a `gpu.launch_func`. Loops around linalg ops stay on the host, and
    the program's own launches stay as they are. Equal kernels are emitted once.

    An op's structure chooses its kernel, and its neighbours join that kernel
    where their values can pass in registers. All of an attention is one kernel,
    and small kernels that need nothing from each other share a launch.

    Tiles are `memplan.local`s, sized
    by trial allocation in the shared pool. Partial results are intervals, and
    take only bytes that are idle at that point. The module needs the chip and
    pools that `memplan-declare-pools` gives it, and the buffers that an entry
    function writes must not overlap its other arguments.

    | attribute | on | meaning |
    | --- | --- | --- |
    | `memplan.memory` | an argument, a `memref.global` | read it from `"constant"`, `"texture"` or `"global"` memory |
    | `memplan.spilled` | the module | how often each kernel has spilled; it gets that many steps smaller |
    | `memplan.kernel` | a kernel | its `family` and `tile` |
    | `memplan.placements` | a kernel | each `operand`'s `memory`, and the `reason` |
    | `memplan.can_shrink` | a kernel | a smaller tile remains to be tried |

    ```console
    $ memplan-opt chain.mlir --memplan-declare-pools=target=sm_90 --memplan-import --memplan-tile
    gpu.launch_func @kernels::@map_1024 ...
    ```
  }];
  let options = [
    Option<"fuse", "fuse", "bool", "true",
           "Let one kernel run several neighbouring ops">,
    Option<"capacity", "capacity", "int64_t", "::memplan::kMaxBytes",
           "The most bytes that the deployment has for a workspace">,
    Option<"tf32", "tf32", "bool", "false",
           "Let tensor cores round the factors of f32 products">,
    Option<"tuning", "tuning", "std::string", "",
           "A JSON file of the tiles that were measured to be fastest">,
  ];
  let statistics = [
    Statistic<"numFunctions", "functions", "Functions whose ops became kernels">,
  ];
  let dependentDialects = [
    "::memplan::MemPlanDialect", "::mlir::NVVM::NVVMDialect",
    "::mlir::arith::ArithDialect", "::mlir::gpu::GPUDialect",
    "::mlir::linalg::LinalgDialect", "::mlir::memref::MemRefDialect",
    "::mlir::nvgpu::NVGPUDialect", "::mlir::scf::SCFDialect",
    "::mlir::vector::VectorDialect"
  ];
}

#endif // MEMPLAN_PASSES_TILE_TD
