//===- Records.td - What one stage tells the later ones ----*- tablegen -*-===//

#ifndef MEMPLAN_DIALECT_RECORDS_TD
#define MEMPLAN_DIALECT_RECORDS_TD

include "memplan/Dialect/MemPlanBase.td"
include "mlir/IR/EnumAttr.td"

class MemPlan_Record<string name, string recordMnemonic>
    : AttrDef<MemPlan_Dialect, name> {
  let mnemonic = recordMnemonic;
  let assemblyFormat = "`<` struct(params) `>`";
}

def MemPlan_DmaAttr : MemPlan_Record<"Dma", "dma"> {
  let summary = "What a target's DMA engine costs, and what it can describe";
  let description = [{
    One transfer moves at most `max_bytes`, in at most `max_rank` nested runs,
    which start at most `max_stride` bytes apart, at multiples of `alignment`.

    ```mlir
    #memplan.dma<bytes_per_cycle = 8, latency = 100, max_rank = 2>
    ```
  }];
  let parameters = (ins
    DefaultValuedParameter<"int64_t", "8">:$bytes_per_cycle,
    DefaultValuedParameter<"int64_t", "0">:$latency,
    DefaultValuedParameter<"int64_t", "::memplan::kMaxBytes">:$max_bytes,
    DefaultValuedParameter<"int64_t", "::memplan::kMaxBytes">:$max_rank,
    DefaultValuedParameter<"int64_t", "::memplan::kMaxBytes">:$max_stride,
    DefaultValuedParameter<"int64_t", "1">:$alignment);
  let genVerifyDecl = 1;
}

def MemPlan_TransfersAttr : MemPlan_Record<"Transfers", "transfers"> {
  let summary = "What one call moves between pools";
  let description = [{
    No plan can move less than `least` bytes: each weight, argument and result
    once. `cycles` is an estimate, of computing and waiting together.
    `timeline` has three such estimates for each op or loop of the body: of
    computing, of moving, and of both together.

    ```mlir
    #memplan.transfers<bytes = 8192, least = 4096, cycles = 2000>
    ```
  }];
  let parameters = (ins "int64_t":$bytes, "int64_t":$least, "int64_t":$cycles,
    OptionalParameter<"::mlir::DenseI64ArrayAttr">:$timeline);
}

def MemPlan_TargetAttr : MemPlan_Record<"Target", "target"> {
  let summary = "What a module is planned for";
  let description = [{
    The target's memories are the module's pools, and its CUDA chip, if it has
    one, is the module's `memplan.chip`.

    ```mlir
    #memplan.target<name = "sm_90">
    ```
  }];
  let parameters = (ins
    StringRefParameter<>:$name,
    OptionalParameter<"DmaAttr">:$dma,
    DefaultValuedParameter<"int64_t", "1">:$tile_multiple);
}

def MemPlan_SavingAttr : MemPlan_Record<"Saving", "saving"> {
  let summary = "What one technique of shrinking saved, and what it cost";
  let description = [{
    ```mlir
    #memplan.saving<technique = "recompute", saved_bytes = 1024, extra_operations = 256>
    ```
  }];
  let parameters = (ins
    StringRefParameter<>:$technique,
    "int64_t":$saved_bytes,
    DefaultValuedParameter<"int64_t", "0">:$extra_operations,
    DefaultValuedParameter<"int64_t", "0">:$extra_multiply_adds);
}

def MemPlan_ShrinkAttr : MemPlan_Record<"Shrink", "shrink"> {
  let summary = "What shrinking did to a function";
  let description = [{
    `before` is the most bytes that were live at once in the function as it was
    given. The `steps` are in order.

    ```mlir
    #memplan.shrink<before = 4096, steps = [<technique = "fold", saved_bytes = 512>]>
    ```
  }];
  let parameters = (ins
    "int64_t":$before,
    ArrayRefParameter<"SavingAttr">:$steps);
  let assemblyFormat = [{
    `<` struct($before) `,` `steps` `=` `[` $steps `]` `>`
  }];
}

def MemPlan_ScalingAttr : MemPlan_Record<"Scaling", "scaling"> {
  let summary = "Has an entry compute its workspace's offsets from its shapes";
  let description = [{
    The plan is made and verified for `sizes`, one for each dynamic dimension of
    the arguments. On entry, each interval then shrinks or grows as its
    `extents` say, and the others move to keep their order in memory. Ranges
    that are apart in the plan are apart at every shape, so one proof holds for
    all.

    Unless it is `open`, the sizes are the arguments' bounds. If it is, they are
    only typical, and the pool's limits and the `capacity` are checked on entry.

    ```mlir
    #memplan.scaling<sizes = [4096], open = true>
    ```
  }];
  let parameters = (ins
    "::mlir::DenseI64ArrayAttr":$sizes,
    DefaultValuedParameter<"bool", "false">:$open,
    DefaultValuedParameter<"int64_t", "::memplan::kMaxBytes">:$capacity);
}

def MemPlan_MemoryLevel : I32Enum<"MemoryLevel", "a level of GPU memory", [
    I32EnumCase<"Registers", 0, "registers">,
    I32EnumCase<"Shared", 1, "shared">,
    I32EnumCase<"Constant", 2, "constant">,
    I32EnumCase<"Texture", 3, "texture">,
    I32EnumCase<"ReadOnly", 4, "read-only">,
    I32EnumCase<"Global", 5, "global">]> {
  let cppNamespace = "::memplan";
}

def MemPlan_PlacementAttr : MemPlan_Record<"Placement", "placement"> {
  let summary = "The memory in which a kernel keeps an operand, and why";
  let description = [{
    The `memory` is `registers`, `shared`, `constant`, `texture`, `"read-only"`
    or `global`.

    ```mlir
    #memplan.placement<operand = "argument 0", memory = global, reason = "written">
    ```
  }];
  let parameters = (ins
    StringRefParameter<>:$operand,
    EnumParameter<MemPlan_MemoryLevel>:$memory,
    StringRefParameter<>:$reason);
}

def MemPlan_UsageAttr : MemPlan_Record<"Usage", "usage"> {
  let summary = "What each thread of a kernel uses, according to ptxas";
  let description = [{
    ```mlir
    #memplan.usage<registers = 64, spill_bytes = 0, stack_bytes = 0>
    ```
  }];
  let parameters = (ins
    "int64_t":$registers, "int64_t":$spill_bytes, "int64_t":$stack_bytes);
}

def MemPlan_TrafficAttr : MemPlan_Record<"Traffic", "traffic"> {
  let summary = "A kernel's use of memory, as the simulator counted it";
  let description = [{
    ```mlir
    #memplan.traffic<bank_conflicts = 0, global_bytes_requested = 96, global_bytes_moved = 128>
    ```
  }];
  let parameters = (ins
    "int64_t":$bank_conflicts,
    "int64_t":$global_bytes_requested,
    "int64_t":$global_bytes_moved);
}

#endif // MEMPLAN_DIALECT_RECORDS_TD
