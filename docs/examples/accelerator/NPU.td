//===- NPU.td - A small accelerator's dialect --------------*- tablegen -*-===//

include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "mlir/Interfaces/TilingInterface.td"

def NPU_Dialect : Dialect {
  let name = "npu";
  let cppNamespace = "::npu";
}

def Matrix : AllOfType<[AnyStaticShapeMemRef, MemRefRankOf<[F32], [2]>],
                       "a static matrix of f32", "::mlir::MemRefType">;

// MemPlan needs an op's effects on memory and, if the op is too large for the
// scratchpad, a way to cut it.
def LayerOp : Op<NPU_Dialect, "layer", [
    AllShapesMatch<["input", "output"]>,
    DeclareOpInterfaceMethods<TilingInterface, [
      "getIterationDomain", "getLoopIteratorTypes", "getTiledImplementation"]>]> {
  let summary = "Applies a function to each row of a matrix";
  let arguments = (ins
    StrAttr:$function,
    Arg<Matrix, "", [MemRead]>:$input,
    Arg<Matrix, "", [MemWrite]>:$output);
  let assemblyFormat = [{
    $function $input `to` $output attr-dict `:` type($input) `,` type($output)
  }];
}
