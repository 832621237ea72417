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

    ```console
    $ memplan-opt mlp.mlir --memplan-bufferize
    func.func @mlp(%arg0: memref<32x64xf32>, ...
    memref.alloc() {... memplan.temporary} : memref<32x128xf32>
    ```
  }];
  let options = [
    ListOption<"donate", "donate", "unsigned",
               "Marks these arguments of the entry as donated">,
    Option<"entry", "entry", "std::string", "\"\"",
           "The function that `donate` means; by default, the only public one">,
  ];
  let statistics = [
    Statistic<"numTemporaries", "temporaries", "Allocations that were made">,
  ];
}

def ShrinkPass : Pass<"memplan-shrink", "::mlir::ModuleOp"> {
  let summary = "Rewrites a program so that fewer bytes are live at once";
  let description = [{
    Applies these techniques, in order, to the intervals of each function. One
    that would raise a function's peak is undone.

    | technique | what it does |
    | --- | --- |
    | `split` | starts a new interval where one is wholly overwritten |
    | `precompute` | CPU: computes small values from weights alone, once |
    | `fold` | reads through transposes, broadcasts, copies and fills |
    | `fuse` | merges an elementwise op into its only reader, or into every reader if it makes much of little |
    | `prune` | leaves out results, and parts of results, that nothing reads |
    | `layout` | CPU: stores images with their channels innermost |
    | `write-through` | has producers write straight into pads, concatenations, results and donated arguments |
    | `reorder` | runs independent ops in the order that needs least |
    | `recompute` | computes values again where they are next needed; at `level=free`, none that takes multiply-adds |
    | `tile` | runs groups of ops in tiles: `memplan-schedule`, then `memplan-expand` |
    | `registers` | CPU: fuses each reduction with its init and its epilogue |
    | `in-place` | lays an op's output `over` an input that dies there |

    For the user's back end, a named op that computes stays that op. An op with
    another dialect's attribute and a copy between two pools always stay.

    What each saved, and the arithmetic that it added, is recorded in the
    function's `memplan.shrink` attribute.

    ```console
    $ memplan-opt chain.mlir --memplan-import --memplan-shrink
    linalg.exp ins(%arg0 : ...) outs(%arg1 : ...
    linalg.add ins(%arg1, %arg0 : ...) outs(%arg1 : ...
    ```
  }];
  let options = [
    Option<"level", "level", "::memplan::ShrinkLevel",
           "::memplan::ShrinkLevel::Free", "What may be done",
           "::memplan::getShrinkValues()">,
    ListOption<"skip", "skip", "std::string", "Techniques to leave out">,
    Option<"goal", "goal", "int64_t", "0",
           "Trade no more work than it takes to reach this many live bytes">,
    Option<"extraWork", "extra-work", "unsigned", "20",
           "At level=max, the most arithmetic and time that may be added, in percent">,
    Option<"poolShare", "pool-share", "unsigned", "100",
           "How much of the compute pools to plan for, in percent">,
    Option<"residentShare", "resident-share", "unsigned", "0",
           "If not zero, form groups for the least traffic, and expect a buffer "
           "of up to this many percent of the compute pools to stay there">,
    Option<"backEnd", "back-end", "::memplan::BackEnd",
           "::memplan::BackEnd::User", "Who makes code of the result",
           "::memplan::getBackEndValues()">,
  ];
  let statistics = [
    Statistic<"numFunctions", "functions", "Functions that could shrink">,
  ];
  let dependentDialects = [
    "::memplan::MemPlanDialect", "::mlir::affine::AffineDialect",
    "::mlir::arith::ArithDialect", "::mlir::linalg::LinalgDialect",
    "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect"
  ];
}

#endif // MEMPLAN_PASSES_SHRINK_TD
