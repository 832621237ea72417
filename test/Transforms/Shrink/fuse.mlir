// RUN: memplan-opt %s -memplan-import \
// RUN:   '-memplan-shrink=back-end=cuda skip=fold,write-through,reorder' \
// RUN:   -memplan-assign -memplan-verify | FileCheck %s

!v = memref<64xf32>
!m = memref<64x64xf32>

// CHECK-LABEL: @chain
// CHECK-NOT: memplan.interval
// CHECK: linalg.generic
// CHECK-NEXT: ^bb0
// CHECK-NEXT: math.exp
// CHECK-NEXT: math.tanh
// CHECK-NEXT: arith.addf
func.func @chain(%x: !v) -> !v {
  %a = memref.alloc() : !v
  linalg.exp ins(%x : !v) outs(%a : !v)
  linalg.tanh ins(%a : !v) outs(%a : !v)
  %y = memref.alloc() : !v
  linalg.add ins(%a, %x : !v, !v) outs(%y : !v)
  return %y : !v
}

// Each element would be computed 64 times.
// CHECK-LABEL: @read_many_times
// CHECK: linalg.exp
// CHECK-NEXT: linalg.matvec
func.func @read_many_times(%x: !v, %m: !m) -> !v {
  %y = memref.alloc() : !v
  %a = memref.alloc() : !v
  linalg.exp ins(%x : !v) outs(%a : !v)
  linalg.matvec ins(%m, %a : !m, !v) outs(%y : !v)
  return %y : !v
}

// Two buffers would stay live in place of one, beside a larger one.
// CHECK-LABEL: @raises_the_peak
// CHECK: linalg.add
// CHECK: linalg.mul
func.func @raises_the_peak(%x: !v, %m: !m) -> !v {
  %a = memref.alloc() : !v
  %b = memref.alloc() : !v
  %sum = memref.alloc() : !v
  %large = memref.alloc() : !m
  %y = memref.alloc() : !v
  linalg.matvec ins(%m, %x : !m, !v) outs(%a : !v)
  linalg.vecmat ins(%x, %m : !v, !m) outs(%b : !v)
  linalg.add ins(%a, %b : !v, !v) outs(%sum : !v)
  linalg.matmul ins(%m, %m : !m, !m) outs(%large : !m)
  linalg.matvec ins(%large, %x : !m, !v) outs(%y : !v)
  linalg.mul ins(%sum, %x : !v, !v) outs(%y : !v)
  return %y : !v
}
