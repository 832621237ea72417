//===- Verify.td - Checking a plan -------------------------*- tablegen -*-===//

#ifndef MEMPLAN_PASSES_VERIFY_TD
#define MEMPLAN_PASSES_VERIFY_TD

include "mlir/Pass/PassBase.td"

def VerifyPass : Pass<"memplan-verify", "::mlir::ModuleOp"> {
  let summary = "Checks placed IR, whoever placed it";
  let description = [{
    Reports every range that breaks the range rule or its summary, every view
    and constant access outside its buffer, every descriptor, tensor map,
    texture and launch beyond its limits, and every kernel whose indices may not
    fit their width.

    It then follows the placed bytes forward along every path. A read of bytes
    that another buffer has written, or a write to bytes that asynchronous work
    is still using, is `live-overlap`. Reuse of shared memory with no barrier in
    between is `missing-barrier`.

    It changes nothing, and shares only the range rule with assignment.

    ```console
    $ memplan-opt chain.mlir --memplan-import --memplan-assign | sed 's/at 4096/at 0/' |
        memplan-opt --memplan-verify
    error: [live-overlap] buffer memref<1024xf32> at [0, 4096) of pool @workspace is still needed here, ...
    ```
  }];
  let options = [
    Option<"capacity", "capacity", "int64_t", "::memplan::kMaxBytes",
           "The most bytes that the deployment has for a workspace">,
  ];
  let statistics = [
    Statistic<"numRefused", "refused", "Modules that were refused">,
  ];
}

def ChooseIndexWidthPass
    : Pass<"memplan-choose-index-width", "::mlir::ModuleOp"> {
  let summary = "Gives a kernel 32-bit indices where they provably fit";
  let description = [{
    Sets `memplan.index_bits` on each kernel that has none. It is 32 if every
    buffer spans less than 2 GiB and every index, given the kernel's launches,
    is a signed 32-bit number. Otherwise it is 64. This is no choice of the
    planner: it is the proof that `memplan-verify` asks of a width that is given.

    ```console
    $ memplan-opt transpose.mlir --memplan-choose-index-width
    memplan.index_bits = 32
    ```
  }];
  let options = [
    Option<"explain", "explain", "bool", "false",
           "Say in a remark why a kernel gets 64 bits">,
  ];
  let statistics = [
    Statistic<"numWide", "wide", "Kernels that got 64 bits">,
  ];
}

#endif // MEMPLAN_PASSES_VERIFY_TD
