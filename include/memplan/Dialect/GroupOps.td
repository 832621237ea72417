//===- GroupOps.td - Ops that run together, and how --------*- tablegen -*-===//

#ifndef MEMPLAN_DIALECT_GROUPOPS_TD
#define MEMPLAN_DIALECT_GROUPOPS_TD

include "memplan/Dialect/MemPlanBase.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def MemPlan_LoopScheduleAttr : AttrDef<MemPlan_Dialect, "LoopSchedule"> {
  let mnemonic = "loop";
  let summary = "Runs a group's ops tile by tile, in one rolled loop";
  let description = [{
    Each trip runs `tile` iterations of the group's last op, `along` one of its
    loops. Every other op runs
    as far as it must for that, and none computes an element twice. An op that
    this does not reach runs whole, before the loop.

    A buffer that only the group uses holds just the rows of one trip. Rows that
    the next trip needs too, as a convolution's does, are carried over to it.

    With `in_place`, a buffer that the group makes takes the place of one that
    it finishes with, if no row is then written before it has been read.

    ```mlir
    #memplan.loop<along = 0, tile = 64>
    #memplan.loop<along = 1, tile = 2, in_place = true>
    ```
  }];
  let parameters = (ins
    "unsigned":$along,
    "int64_t":$tile,
    DefaultValuedParameter<"bool", "false">:$in_place);
  let assemblyFormat = [{
    `<` `along` `=` $along `,` `tile` `=` $tile
    (`,` `in_place` `=` $in_place^)? `>`
  }];
  let genVerifyDecl = 1;
}

def MemPlan_BlockScheduleAttr : AttrDef<MemPlan_Dialect, "BlockSchedule"> {
  let mnemonic = "block";
  let summary = "Runs a group's ops on one block of registers at a time";
  let description = [{
    For the CPU. The group holds one reduction, and may hold the op that starts
    its sums, and maps of its results. What it allocates never reaches memory.
    A block has `rows` rows of `vectors` vectors; zero leaves that to the back
    end. Other back ends run the ops one after another.

    ```mlir
    #memplan.block<>
    #memplan.block<rows = 4, vectors = 2>
    ```
  }];
  let parameters = (ins
    DefaultValuedParameter<"unsigned", "0">:$rows,
    DefaultValuedParameter<"unsigned", "0">:$vectors);
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
}

def MemPlan_StreamAttr : AttrDef<MemPlan_Dialect, "Stream"> {
  let mnemonic = "stream";
  let summary = "The group that a loop was expanded from";
  let description = [{
    It had `ops` ops, and the loop carries `carried_bytes` of rows from each
    trip to the next.

    ```mlir
    #memplan.stream<group = 0, ops = 5, tile = 2, trips = 56, carried_bytes = 1792>
    ```
  }];
  let parameters = (ins "int64_t":$group, "int64_t":$ops, "int64_t":$tile,
                        "int64_t":$trips, "int64_t":$carried_bytes);
  let assemblyFormat = "`<` struct(params) `>`";
}

def MemPlan_GroupOp : MemPlan_Op<"group", [
    RecursiveMemoryEffects, NoRegionArguments,
    DeclareOpInterfaceMethods<RegionBranchOpInterface>,
    SingleBlockImplicitTerminator<"::memplan::YieldOp">]> {
  let summary = "Ops that run together, as a schedule says";
  let description = [{
    Means what its body means, run once: a schedule changes only the order of
    the work, and where its values are kept. Groups nest. The number names the
    group in messages and reports.

    The planner forms groups of its own from the ops that are in none. One that
    is written by hand is obeyed, or refused with the reason. Its code may write
    to `scratch` as it likes.

    ```mlir
    memplan.group 0 schedule(#memplan.loop<along = 0, tile = 16>) {
      linalg.exp ins(%x : memref<64x8xf32>) outs(%t : memref<64x8xf32>)
      linalg.add ins(%x, %t : memref<64x8xf32>, memref<64x8xf32>)
                 outs(%y : memref<64x8xf32>)
    }
    ```
  }];
  let arguments = (ins
    ConfinedAttr<MemPlan_BytesAttr, [IntNonNegative]>:$id,
    AnyAttrOf<[MemPlan_BlockScheduleAttr, MemPlan_LoopScheduleAttr]>:$schedule,
    Optional<AnyStaticShapeMemRef>:$scratch);
  let regions = (region SizedRegion<1>:$bodyRegion);
  let skipDefaultBuilders = 1;
  let builders = [
    // The body gets its terminator.
    OpBuilder<(ins "int64_t":$id, "::mlir::Attribute":$schedule)>
  ];
  let assemblyFormat = [{
    $id `schedule` `(` $schedule `)`
    (`scratch` `(` $scratch^ `:` type($scratch) `)`)? $bodyRegion attr-dict
  }];
  let extraClassDeclaration = [{
    /// The lowest number above those of all groups under `root`.
    static int64_t getFreeId(::mlir::Operation *root);
    /// Whether its ops interleave, so that it is one step to all others.
    bool isFused() { return ::llvm::isa<BlockScheduleAttr>(getSchedule()); }
    /// Puts the body in the group's place, and erases the group.
    void dissolve();
  }];
}

#endif // MEMPLAN_DIALECT_GROUPOPS_TD
