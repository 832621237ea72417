// RUN: rm -rf %t && mkdir %t && cd %S
// RUN: not memplan-opt %s --memplan-verify > %t/log 2>&1
// RUN: grep -qzP live-overlap %t/log

// The fault that this guards against:
// A wait on tag[1] is taken to end the transfer on tag[0]. The verifier accepts it.

memplan.pool @p
!b = memref<4xf32>
func.func @f(%far: memref<4xf32, 1>, %far2: memref<4xf32, 1>, %other: !b, %tag: memref<2xi32>, %x: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %a = memplan.interval @p at 0 : !b
  %c = memplan.interval @p at 0 : !b
  linalg.fill ins(%x : f32) outs(%a : !b)
  memref.dma_start %a[%c0], %far[%c0], %c4, %tag[%c0] : !b, memref<4xf32, 1>, memref<2xi32>
  memref.dma_start %other[%c0], %far2[%c0], %c4, %tag[%c1] : !b, memref<4xf32, 1>, memref<2xi32>
  memref.dma_wait %tag[%c1], %c4 : memref<2xi32>
  linalg.fill ins(%x : f32) outs(%c : !b)
  memref.dma_wait %tag[%c0], %c4 : memref<2xi32>
  return
}
