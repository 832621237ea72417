//===- NPU.td - A small accelerator's dialect --------------*- tablegen -*-===//

include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def NPU_Dialect : Dialect {
  let name = "npu";
  let cppNamespace = "::npu";
}

// MemPlan needs nothing from an op but its effects on memory.
def Matrix : AllOfType<[AnyStaticShapeMemRef, MemRefRankOf<[F32], [2]>],
                       "a static matrix of f32", "::mlir::MemRefType">;

def LayerOp : Op<NPU_Dialect, "layer", [AllTypesMatch<["input", "output"]>]> {
  let summary = "Applies a function to a matrix, some rows at a time";
  let arguments = (ins
    StrAttr:$function,
    Arg<Matrix, "", [MemRead]>:$input,
    Arg<Matrix, "", [MemWrite]>:$output,
    ConfinedAttr<I32Attr, [IntPositive]>:$rows);
  let assemblyFormat = [{
    $function $input `to` $output `rows` $rows attr-dict `:` type($input)
  }];
}

def CommandOp : Op<NPU_Dialect, "command"> {
  let summary = "A layer that DMA streams through two tiles of the scratchpad";
  let arguments = (ins
    StrAttr:$function,
    Arg<Matrix, "", [MemRead]>:$input,
    Arg<Matrix, "", [MemWrite]>:$output,
    Arg<Matrix, "", [MemWrite, MemRead]>:$inputTile,
    Arg<Matrix, "", [MemWrite, MemRead]>:$outputTile);
}
