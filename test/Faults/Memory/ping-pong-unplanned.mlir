// RUN: rm -rf %t && mkdir %t && cd %S
// RUN: memplan plan %s --target=chip.json --require-planned > %t/log 2>&1
// RUN: grep -qzP '64.00 KiB' %t/log

// The fault that this guards against:
// "Never waited for", although each transfer is. The output of stock affine-pipeline-data-transfer
// fares the same.

!d = memref<65536xf32>
!s = memref<8192xf32, 1>
func.func @main(%x: !d, %y: !d) {
  %c0 = arith.constant 0 : index
  %n = arith.constant 8192 : index
  %n2 = arith.constant 16384 : index
  %end = arith.constant 49152 : index
  %a = memref.alloc() : !s
  %b = memref.alloc() : !s
  %ta = memref.alloca() : memref<1xi32>
  %tb = memref.alloca() : memref<1xi32>
  memref.dma_start %x[%c0], %a[%c0], %n, %ta[%c0] : !d, !s, memref<1xi32>
  scf.for %i = %c0 to %end step %n2 {
    %j = arith.addi %i, %n : index
    %k = arith.addi %i, %n2 : index
    memref.dma_start %x[%j], %b[%c0], %n, %tb[%c0] : !d, !s, memref<1xi32>
    memref.dma_wait %ta[%c0], %n : memref<1xi32>
    %v = memref.load %a[%c0] : !s
    memref.store %v, %y[%i] : !d
    memref.dma_start %x[%k], %a[%c0], %n, %ta[%c0] : !d, !s, memref<1xi32>
    memref.dma_wait %tb[%c0], %n : memref<1xi32>
    %w = memref.load %b[%c0] : !s
    memref.store %w, %y[%j] : !d
  }
  memref.dma_wait %ta[%c0], %n : memref<1xi32>
  %v = memref.load %a[%c0] : !s
  memref.store %v, %y[%end] : !d
  return
}
