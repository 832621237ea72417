// RUN: rm -rf %t && mkdir %t && cd %S
// RUN: memplan-opt %s --memplan-place=target=two-pools.json > %t/log 2>&1
// RUN: not grep -qzP 'ins\(%%arg0, %%arg1' %t/log

// The fault that this guards against:
// The copies into @sram are removed, so the product reads DRAM, which the hardware may not be able
// to do.

func.func @main(%x: memref<64x64xf32>, %w: memref<64x64xf32>, %y: memref<64x64xf32>) {
  %z = arith.constant 0.0 : f32
  %a = memref.alloc() {memplan.pool = @sram} : memref<64x64xf32>
  %b = memref.alloc() {memplan.pool = @sram} : memref<64x64xf32>
  %c = memref.alloc() {memplan.pool = @sram} : memref<64x64xf32>
  memref.copy %x, %a : memref<64x64xf32> to memref<64x64xf32>
  linalg.copy ins(%w : memref<64x64xf32>) outs(%b : memref<64x64xf32>)
  linalg.fill ins(%z : f32) outs(%c : memref<64x64xf32>)
  linalg.matmul ins(%a, %b : memref<64x64xf32>, memref<64x64xf32>) outs(%c : memref<64x64xf32>)
  %d = memref.alloc() : memref<64x64xf32>
  memref.copy %c, %d : memref<64x64xf32> to memref<64x64xf32>
  linalg.exp ins(%d : memref<64x64xf32>) outs(%y : memref<64x64xf32>)
  return
}
