//===- NVVM.td - From placed IR to CUDA --------------------*- tablegen -*-===//

#ifndef MEMPLAN_PASSES_NVVM_TD
#define MEMPLAN_PASSES_NVVM_TD

include "mlir/Pass/PassBase.td"

def OutlineLaunchesPass : Pass<"memplan-outline-launches", "::mlir::ModuleOp"> {
  let summary = "Makes a kernel of each `gpu.launch`";
  let description = [{
    The kernels go to one new `gpu.module`, with copies of the functions that
    they call. A global that a body uses becomes an argument, and pools and
    constants stay where they are.

    <!-- file: launch.mlir -->
    ```mlir
    func.func @main(%x: f32, %out: memref<f32>, %n: index) {
      gpu.launch blocks(%a, %b, %c) in (%ga = %n, %gb = %n, %gc = %n)
                 threads(%i, %j, %k) in (%ti = %n, %tj = %n, %tk = %n) {
        memref.store %x, %out[] : memref<f32>
        gpu.terminator
      }
      return
    }
    ```

    ```console
    $ memplan-opt launch.mlir --memplan-outline-launches
    gpu.launch_func @launches::@main_kernel ...
    gpu.module @launches {
    ```
  }];
  let statistics = [
    Statistic<"numKernels", "kernels", "Kernels that were made">,
  ];
}

def CheckContractsPass : Pass<"memplan-check-contracts", "::mlir::ModuleOp"> {
  let summary = "Checks what kernels declare about their arguments";
  let description = [{
    An argument of a `gpu.func` states its memory space and element type in its
    type, and may state `memplan.access` and `llvm.align`. Planning trusts
    these, so each is compared with the kernel's code and with every launch. A
    disagreement is `contract-mismatch`. An allocation that a launch needs
    aligned further is given that alignment.

    A kernel with `memplan.source = "file"` has an empty body. Its code is the
    kernel of the same name in that PTX or LLVM file, and each of its buffers
    must state its access.

    ```console
    $ sed 's/%out: !matrix)/%out: !matrix {memplan.access = "read"})/' transpose.mlir |
        memplan-opt --memplan-check-contracts
    error: [contract-mismatch] argument 1 of kernel 'transpose' is declared read-only, ...
    ```
  }];
  let statistics = [
    Statistic<"numKernels", "kernels", "Kernels that were checked">,
  ];
}

def ConvertMemPlanToNVVMPass
    : Pass<"convert-memplan-to-nvvm", "::mlir::ModuleOp"> {
  let summary = "Lowers placed IR to NVVM kernels and LLVM host code";
  let description = [{
    In kernels, local buffers become views of one dynamic shared array, and
    constants views of one array in constant memory. Each buffer is passed as a
    bare pointer, which is `noalias` and `readonly` where the plan proves it.

    The entry gets a wrapper, `memplan_host_entry`, and host code reaches the
    device only by calling the runtime. A host op that would touch device
    memory is an error. The exception is the load or store of one element,
    which becomes a transfer, with a remark.

    ```console
    $ memplan-opt transpose.mlir --memplan-place=target=sm_90 --convert-memplan-to-nvvm
    gpu.module @kernels [#nvvm.target<...
    llvm.func @memplan_host_entry(...
    ```
  }];
  let options = [
    Option<"chip", "chip", "std::string", "",
           "The chip, if the module does not name one">,
    Option<"entry", "entry", "std::string", "",
           "The function that the runtime calls">,
  ];
  let statistics = [
    Statistic<"numModules", "modules", "Modules of kernels">,
  ];
}

#endif // MEMPLAN_PASSES_NVVM_TD
