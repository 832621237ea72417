//===- CPU.td - Passes of the CPU back end -----------------*- tablegen -*-===//

#ifndef MEMPLAN_PASSES_CPU_TD
#define MEMPLAN_PASSES_CPU_TD

include "mlir/Pass/PassBase.td"

def AddScratchPass : Pass<"memplan-add-scratch", "::mlir::ModuleOp"> {
  let summary = "Gives products on the CPU room to pack a factor";
  let description = [{
    A product reads one factor many times. Where that factor is no plain
    constant, each thread copies a panel of it to an interval first, in f32 and
    in the order of reading. A product gets that interval only if one thread's
    part adds at most a 24th to the function's peak.

    ```console
    $ memplan-opt transformer.mlir --memplan-bufferize --memplan-import \
        --memplan-shrink=back-end=cpu --memplan-add-scratch
    memplan.interval @workspace ... label = "packed panels"}
    ```
  }];
  let options = [
    Option<"threads", "threads", "unsigned", "1", "The most threads">,
    Option<"capacity", "capacity", "int64_t", "::memplan::kMaxBytes",
           "The most bytes that the deployment has for a workspace">,
  ];
  let statistics = [
    Statistic<"numPanels", "panels", "Products that got scratch">,
  ];
  let dependentDialects = ["::memplan::MemPlanDialect"];
}

#endif // MEMPLAN_PASSES_CPU_TD
