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
  }];
  let options = [
    Option<"capacity", "capacity", "int64_t", "::memplan::kMaxBytes",
           "The most bytes that the deployment has for a workspace">,
  ];
}

#endif // MEMPLAN_PASSES_VERIFY_TD
