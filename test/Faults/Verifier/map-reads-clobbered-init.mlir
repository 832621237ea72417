// RUN: rm -rf %t && mkdir %t && cd %S
// RUN: not memplan-opt %s --memplan-verify > %t/log 2>&1
// RUN: grep -qzP live-overlap %t/log

// The fault that this guards against:
// The map reads %a after %c has overwritten it. The verifier accepts it.

memplan.pool @p
!b = memref<4xf32>
func.func @f(%in: !b, %out: !b, %x: f32) {
  %a = memplan.interval @p at 0 : !b
  %c = memplan.interval @p at 0 : !b
  linalg.fill ins(%x : f32) outs(%a : !b)
  linalg.fill ins(%x : f32) outs(%c : !b)
  linalg.map ins(%in : !b) outs(%a : !b) (%i: f32, %o: f32) {
    %s = arith.addf %i, %o : f32
    linalg.yield %s : f32
  }
  memref.copy %a, %out : !b to !b
  return
}
