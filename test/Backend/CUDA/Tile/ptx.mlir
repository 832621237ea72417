// Each level of memory shows in the PTX, which assembles for old and new chips
// with no spill.
//
// REQUIRES: cuda
// RUN: memplan compile %s --target=sm_80 --emit=ptx -o %t.ptx
// RUN: FileCheck %s --input-file=%t.ptx --check-prefixes=CHECK,SM80 --implicit-check-not=.local
// RUN: ptxas -arch=sm_80 --warn-on-spills --warning-as-error %t.ptx -o %t.cubin
// RUN: memplan compile %s --target=sm_90 --emit=ptx -o %t.ptx
// RUN: FileCheck %s --input-file=%t.ptx --check-prefixes=CHECK,SM90 --implicit-check-not=.local
// RUN: ptxas -arch=sm_90 --warn-on-spills --warning-as-error %t.ptx -o %t.cubin
// RUN: memplan compile %s --target=sm_120 --emit=cubin -o %t.cubin

func.func @main(%a: memref<128x128xf32>, %c: memref<128x128xf32>,
                %h: memref<256x256xf16>, %g: memref<256x256xf32>,
                %signal: memref<5000xf32>, %taps: memref<1001xf32>, %filtered: memref<4000xf32>,
                %sums: memref<128xf32>) {
  // CHECK-LABEL: .entry contraction_128x128x128(
  // CHECK: cp.async.cg.shared.global
  // CHECK: ld.shared.v4
  // CHECK: fma.rn.f32
  linalg.matmul ins(%a, %a : memref<128x128xf32>, memref<128x128xf32>) outs(%c : memref<128x128xf32>)

  // CHECK-LABEL: .entry contraction_256x256x256(
  // SM80: cp.async.cg.shared.global
  // SM90: cp.async.bulk.tensor.2d
  // CHECK: ldmatrix
  // CHECK: mma.sync.aligned.m16n8k16
  linalg.matmul ins(%h, %h : memref<256x256xf16>, memref<256x256xf16>) outs(%g : memref<256x256xf32>)

  // CHECK-LABEL: .entry window_4000x1001_and_1(
  // CHECK: ld.const
  linalg.conv_1d ins(%signal, %taps : memref<5000xf32>, memref<1001xf32>) outs(%filtered : memref<4000xf32>)

  // This one shares that launch.
  // SM80: ld.global.nc.v4
  // CHECK: shfl.sync.bfly
  linalg.reduce { arith.addf } ins(%a : memref<128x128xf32>) outs(%sums : memref<128xf32>) dimensions = [1]
  return
}
