//===- Shrink.td - Making less memory live -----------------*- tablegen -*-===//

#ifndef MEMPLAN_PASSES_SHRINK_TD
#define MEMPLAN_PASSES_SHRINK_TD

include "mlir/Pass/PassBase.td"

def BufferizePass : Pass<"memplan-bufferize", "::mlir::ModuleOp"> {
  let summary = "Takes TOSA and linalg on tensors to buffers";
  let description = [{
    Runs MLIR's conversions to linalg, and then one-shot bufferization with
    identity layouts at function boundaries. A module with no tensors is left
    as it is. A public function writes to a tensor argument only if that is
    `memplan.donated`; a result may then be that argument's buffer.
  }];
  let options = [
    ListOption<"donate", "donate", "unsigned",
               "Marks these arguments of the entry as donated">,
    Option<"entry", "entry", "std::string", "\"\"",
           "The function that `donate` means; by default, the only public one">,
  ];
}

#endif // MEMPLAN_PASSES_SHRINK_TD
