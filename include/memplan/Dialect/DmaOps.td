//===- DmaOps.td - Copies that run beside the ops ----------*- tablegen -*-===//

#ifndef MEMPLAN_DIALECT_DMAOPS_TD
#define MEMPLAN_DIALECT_DMAOPS_TD

include "memplan/Dialect/MemPlanBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def MemPlan_DmaStartOp : MemPlan_Op<"dma_start"> {
  let summary = "Starts a copy from one pool to another";
  let description = [{
    The two views have one shape, and any strides. Until the `memplan.dma_wait`
    for the token, which must follow in the same block, nothing may write the
    source or touch the target. `total` is what the report counts for the op in
    one call; nothing else trusts it.

    ```mlir
    %token = memplan.dma_start %rows, %tile
        : memref<8x64xf32, strided<[512, 1]>> to memref<8x64xf32, 1>
    memplan.dma_wait %token
    ```
  }];
  let arguments = (ins
    Arg<AnyStridedMemRef, "", [MemRead]>:$source,
    Arg<AnyStridedMemRef, "", [MemWrite]>:$target,
    OptionalAttr<MemPlan_BytesAttr>:$total);
  let results = (outs MemPlan_TokenType:$token);
  let builders = [
    OpBuilder<(ins "::mlir::Value":$source, "::mlir::Value":$target), [{
      build($_builder, $_state, $_builder.getType<TokenType>(), source, target,
            ::mlir::IntegerAttr());
    }]>
  ];
  let assemblyFormat = [{
    $source `,` $target attr-dict `:` type($source) `to` type($target)
  }];
  let hasVerifier = 1;
}

def MemPlan_DmaWaitOp : MemPlan_Op<"dma_wait"> {
  let summary = "Holds control until a copy is done";
  let arguments = (ins MemPlan_TokenType:$token);
  let assemblyFormat = "$token attr-dict";
  let hasVerifier = 1;
}

#endif // MEMPLAN_DIALECT_DMAOPS_TD
