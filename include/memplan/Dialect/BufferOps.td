//===- BufferOps.td - Buffers that a function owns ---------*- tablegen -*-===//

#ifndef MEMPLAN_DIALECT_BUFFEROPS_TD
#define MEMPLAN_DIALECT_BUFFEROPS_TD

include "memplan/Dialect/MemPlanBase.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def MemPlan_TransferOp : MemPlan_Op<"transfer", [SameVariadicOperandSize]> {
  let summary = "Copies buffers into the arena, or out of it, all at once";
  let description = [{
    With `io=workspace`, one stands at the start of an entry, and one at its
    end. No op moves past either, so the intervals between them can serve as
    the entry's arguments and results themselves.

    ```mlir
    memplan.transfer %arg0 : memref<8xf32> to %x : memref<8xf32>
    ```
  }];
  let arguments = (ins
    Arg<Variadic<AnyStridedMemRef>, "", [MemRead]>:$sources,
    Arg<Variadic<AnyStridedMemRef>, "", [MemWrite]>:$targets);
  let assemblyFormat = [{
    $sources `:` type($sources) `to` $targets `:` type($targets) attr-dict
  }];
  let hasVerifier = 1;
}

def MemPlan_IntervalOp : MemPlan_Op<"interval", [
    AttrSizedOperandSegments, DeclareOpInterfaceMethods<SymbolUserOpInterface>,
    MemPlan_PlaceableOpInterface]> {
  let summary = "A logical range of a pool, seen as a memref";
  let description = [{
    Like `memref.alloc`, each execution gives a buffer with undefined contents.
    It is never freed: its bytes may serve another buffer before its first
    access and after its last. It must not outlive its function. Assignment
    keeps an offset that is already there, and records the steps at which the
    buffer is `live`; that record is for people, and nothing trusts it.

    A dynamic shape needs `bounds`, the largest size of every dimension, and
    whoever writes the op must ensure that they hold. In an entry that has
    `memplan.scaling`, `extents` gives the most that each dynamic dimension is,
    from those of the arguments. A bound then holds only if it is below that.

    An entry may return an interval that is marked `returned`. Its arena must
    then outlive the call.

    `over` asks for exactly the offset of another interval. That is legal where
    the only op to use both reads each old element just before it writes the
    new one.

    An op that has several buffers live at once takes several `slots`, one
    after another. In a parallel loop, `slot` picks one. In a loop that carries
    the buffer to the next trip, the op takes a slot that holds none of the
    buffers that it is `avoiding`, so it needs one more slot than those.

    ```mlir
    %a = memplan.interval @workspace at 256 {alignment = 64} : memref<8x8xf32>
    %b = memplan.interval @workspace over %a : memref<8x8xf32> : memref<64xi32>
    %c = memplan.interval @workspace sizes(%n) bounds [32, 8] : memref<?x8xf32>
    %d = memplan.interval @workspace slots 4 slot %i : memref<8xf32>
    %e = memplan.interval @workspace slots 2 avoiding(%last : memref<8xf32>)
        : memref<8xf32>
    ```
  }];
  let arguments = (ins
    FlatSymbolRefAttr:$pool,
    Variadic<Index>:$dynamicSizes,
    Optional<AnyMemRef>:$over,
    Optional<Index>:$slot,
    Variadic<AnyRankedOrUnrankedMemRef>:$avoiding,
    OptionalAttr<MemPlan_BytesAttr>:$offset,
    OptionalAttr<MemPlan_BytesAttr>:$alignment,
    OptionalAttr<DenseI64ArrayAttr>:$bounds,
    OptionalAttr<AffineMapAttr>:$extents,
    OptionalAttr<MemPlan_BytesAttr>:$slots,
    OptionalAttr<StrAttr>:$label,
    UnitAttr:$no_reuse,
    UnitAttr:$returned,
    OptionalAttr<DenseI64ArrayAttr>:$live);
  let results = (outs
    Res<AnyMemRef, "", [MemAlloc<DefaultResource, 0, FullEffect>]>:$result);
  let builders = [
    OpBuilder<(ins "::mlir::MemRefType":$type,
                   "::mlir::FlatSymbolRefAttr":$pool,
                   CArg<"::mlir::ValueRange", "{}">:$dynamicSizes)>
  ];
  let assemblyFormat = [{
    $pool (`at` $offset^)? (`sizes` `(` $dynamicSizes^ `)`)?
    (`bounds` $bounds^)? (`slots` $slots^)? (`slot` $slot^)?
    (`avoiding` `(` $avoiding^ `:` type($avoiding) `)`)?
    (`over` $over^ `:` type($over))? attr-dict `:` type($result)
  }];
  let extraClassDeclaration = [{
    ::memplan::Request getRequest();
    /// What one slot needs.
    ::memplan::Request getSlotRequest();
    /// The distance between slots: each starts as a buffer of its own would.
    ::memplan::CheckedInt getSlotStride();
  }];
  let useCustomPropertiesEncoding = 1;
  let hasVerifier = 1;
}

def MemPlan_FrameOp : MemPlan_Op<"frame", [
    DeclareOpInterfaceMethods<SymbolUserOpInterface>,
    MemPlan_PlaceableOpInterface]> {
  let summary = "The bytes that the next op, a call, uses for its own buffers";
  let description = [{
    A called function's intervals lie in its caller's arena, at the same
    offsets for every call. Assignment writes this op before each such call,
    and keeps the buffers that are live during the call out of its range.

    ```mlir
    memplan.frame @workspace at 0 for @layer bytes 4096
    func.call @layer(%x) : (memref<8xf32>) -> ()
    ```
  }];
  let arguments = (ins
    FlatSymbolRefAttr:$pool,
    FlatSymbolRefAttr:$callee,
    MemPlan_BytesAttr:$bytes,
    MemPlan_BytesAttr:$offset,
    OptionalAttr<DenseI64ArrayAttr>:$live);
  let assemblyFormat = [{
    $pool `at` $offset `for` $callee `bytes` $bytes attr-dict
  }];
  let extraClassDeclaration = [{
    ::memplan::Request getRequest() { return {getBytes()}; }
  }];
}

def MemPlan_ScopeOp : MemPlan_Op<"scope", [
    AffineScope, RecursiveMemoryEffects, NoRegionArguments,
    DeclareOpInterfaceMethods<RegionBranchOpInterface>,
    SingleBlockImplicitTerminator<"::memplan::YieldOp">]> {
  let summary = "A region that local buffers cannot outlive";
  let description = [{
    Runs its body once. It may yield any value but a memref.

    ```mlir
    %x = memplan.scope -> f32 {
      %tile = memplan.local @shared : memref<32xf32, 3>
      ...
      memplan.yield %sum : f32
    }
    ```
  }];
  let results = (outs Variadic<AnyType>:$results);
  let regions = (region SizedRegion<1>:$bodyRegion);
  let skipDefaultBuilders = 1;
  let builders = [
    // With no results, the body gets its terminator.
    OpBuilder<(ins CArg<"::mlir::TypeRange", "{}">:$results)>
  ];
  let assemblyFormat = "(`->` type($results)^)? $bodyRegion attr-dict";
  let hasVerifier = 1;
}

def MemPlan_YieldOp : MemPlan_Op<"yield", [
    Pure, ReturnLike, Terminator,
    ParentOneOf<["::memplan::ScopeOp", "::memplan::GroupOp"]>]> {
  let summary = "Ends a scope or a group";
  let arguments = (ins Variadic<AnyType>:$values);
  let builders = [OpBuilder<(ins), [{ /* No values. */ }]>];
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

def MemPlan_LocalOp : MemPlan_Op<"local", [
    DeclareOpInterfaceMethods<SymbolUserOpInterface>,
    MemPlan_PlaceableOpInterface]> {
  let summary = "A buffer of a finite pool, inside a scope";
  let description = [{
    In a kernel, all threads of a block see one buffer. It is live from its
    first access to its last, or, if `pinned`, for all of its scope. Pin a
    buffer that hardware uses in ways that the IR does not show.

    ```mlir
    %tile = memplan.local @shared at 0 pinned {alignment = 128}
        : memref<64x33xf32, #gpu.address_space<workgroup>>
    ```
  }];
  let arguments = (ins
    FlatSymbolRefAttr:$pool,
    OptionalAttr<MemPlan_BytesAttr>:$offset,
    OptionalAttr<MemPlan_BytesAttr>:$alignment,
    UnitAttr:$pinned,
    OptionalAttr<StrAttr>:$label,
    OptionalAttr<DenseI64ArrayAttr>:$live);
  let results = (outs Res<AnyStaticShapeMemRef, "",
    [MemAlloc<DefaultResource, 0, FullEffect>]>:$result);
  let builders = [
    OpBuilder<(ins "::mlir::MemRefType":$type,
                   "::mlir::FlatSymbolRefAttr":$pool)>
  ];
  let assemblyFormat = [{
    $pool (`at` $offset^)? (`pinned` $pinned^)? attr-dict `:` type($result)
  }];
  let extraClassDeclaration = [{
    ::memplan::Request getRequest();
  }];
  let hasVerifier = 1;
}

def MemPlan_ContainsOp : MemPlan_Op<"contains", [
    Pure, DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Whether a buffer lies in a pool";
  let description = [{
    Guards the deallocation of a value that is an interval on some paths and
    an ordinary allocation on others.

    ```mlir
    %planned = memplan.contains @workspace, %buffer : memref<8xf32>
    ```
  }];
  let arguments = (ins FlatSymbolRefAttr:$pool,
                       AnyRankedOrUnrankedMemRef:$buffer);
  let results = (outs I1:$result);
  let assemblyFormat = "$pool `,` $buffer attr-dict `:` type($buffer)";
}

#endif // MEMPLAN_DIALECT_BUFFEROPS_TD
