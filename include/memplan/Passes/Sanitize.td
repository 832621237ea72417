//===- Sanitize.td - Finding faults and slow accesses ------*- tablegen -*-===//

#ifndef MEMPLAN_PASSES_SANITIZE_TD
#define MEMPLAN_PASSES_SANITIZE_TD

include "mlir/Pass/PassBase.td"

def SanitizePass : Pass<"memplan-sanitize", "::mlir::ModuleOp"> {
  let summary = "Checks a plan while the program runs";
  let description = [{
    Adds code to each host function of placed IR that follows which buffer
    holds which bytes. It trusts no lifetime: a buffer takes its bytes at its
    first access, from any that had them. A `cf.assert` then fails, with the
    buffer's name and location, on

    - a use of a buffer whose bytes another has taken (`live-overlap`);
    - a view outside its buffer, or a subscript outside its view (`out-of-bounds`);
    - a write to the red zone after a buffer (`out-of-bounds`).

    The bytes that a buffer takes are first filled with 0xFF, so that what a
    dead buffer left there reads as NaN or -1.

    A kernel, a parallel loop and an asynchronous region each count as one
    access. The simulator checks the accesses inside a kernel.

    ```console
    $ memplan-opt chain.mlir --memplan-import --memplan-assign --memplan-sanitize
    cf.assert ... "[live-overlap] 'linalg.add' at chain.mlir:8:3 uses buffer ...
    ```
  }];
  let options = [
    Option<"redZone", "red-zone", "int64_t", "0",
           "The bytes that memplan-assign left unused after each interval">,
  ];
  let statistics = [
    Statistic<"numBuffers", "buffers", "Buffers that are followed">,
  ];
  let dependentDialects = [
    "::memplan::MemPlanDialect", "::mlir::affine::AffineDialect",
    "::mlir::arith::ArithDialect", "::mlir::cf::ControlFlowDialect",
    "::mlir::gpu::GPUDialect", "::mlir::memref::MemRefDialect",
    "::mlir::scf::SCFDialect"
  ];
}

def ReviewKernelsPass : Pass<"memplan-review-kernels", "::mlir::ModuleOp"> {
  let summary = "Remarks on the slow memory accesses of a user's own kernels";
  let description = [{
    Works out the addresses that the first warp gives each access of a
    `gpu.func` or a `gpu.launch`, and changes nothing.

    | remark | when |
    | --- | --- |
    | `bank-conflict` | lanes want different words of one shared-memory bank |
    | `strided-access` | a global access moves at least twice the sectors that its bytes need |
    | `divergent-constant` | lanes read constant memory at different addresses |
    | `local-array` | a private array has an index that unrolling cannot make constant |

    ```console
    $ memplan-opt transpose.mlir --memplan-review-kernels -o /dev/null
    remark: [bank-conflict] a warp wants 32 words from one bank ...
    ```
  }];
  let statistics = [
    Statistic<"numKernels", "kernels", "Kernel functions that were reviewed">,
  ];
}

#endif // MEMPLAN_PASSES_SANITIZE_TD
