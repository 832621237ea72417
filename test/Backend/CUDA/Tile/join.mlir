// RUN: memplan plan %s --entry=halves --target=sm_80 --report=%t.json
// RUN: FileCheck %s < %t.json
// RUN: memplan run %s --entry=halves --device=sim --check
// RUN: memplan plan %s --entry=overlapping --target=sm_80 --report=%t.json
// RUN: FileCheck %s --check-prefix=APART < %t.json
// RUN: memplan run %s --entry=overlapping --device=sim --check

!left = memref<9x32xf32, strided<[64, 1]>>
!right = memref<9x32xf32, strided<[64, 1], offset: 32>>
!middle = memref<9x32xf32, strided<[64, 1], offset: 31>>

// The halves of one buffer share a launch, and the product shares one too.
// CHECK: "launches": 2
func.func @halves(%x: memref<9x32xf32>, %w: memref<32x70xf32>, %y: memref<9x64xf32>,
                  %z: memref<9x70xf32>, %sums: memref<64xf32>) {
  %left = memref.subview %y[0, 0] [9, 32] [1, 1] : memref<9x64xf32> to !left
  %right = memref.subview %y[0, 32] [9, 32] [1, 1] : memref<9x64xf32> to !right
  linalg.exp ins(%x : memref<9x32xf32>) outs(%left : !left)
  linalg.abs ins(%x : memref<9x32xf32>) outs(%right : !right)
  linalg.reduce { arith.addf } ins(%y : memref<9x64xf32>) outs(%sums : memref<64xf32>) dimensions = [0]
  linalg.matmul ins(%x, %w : memref<9x32xf32>, memref<32x70xf32>) outs(%z : memref<9x70xf32>)
  return
}

// APART: "launches": 2
func.func @overlapping(%x: memref<9x32xf32>, %y: memref<9x64xf32>) {
  %left = memref.subview %y[0, 0] [9, 32] [1, 1] : memref<9x64xf32> to !left
  %middle = memref.subview %y[0, 31] [9, 32] [1, 1] : memref<9x64xf32> to !middle
  linalg.exp ins(%x : memref<9x32xf32>) outs(%left : !left)
  linalg.abs ins(%x : memref<9x32xf32>) outs(%middle : !middle)
  return
}
