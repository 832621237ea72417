// RUN: memplan-opt %s --memplan-plan=shrink=none -o %t
// RUN: FileCheck %s --check-prefix=ARENA --implicit-check-not=memref.alloc < %t
// RUN: cat %t | %run-stock | FileCheck %s --match-full-lines
// RUN: memplan-opt %s --memplan-plan | %run-stock | FileCheck %s --match-full-lines
// ARENA: memref.alloc() {{.*}} : memref<2168xi8>
// CHECK: 2002

// A 16x16 buffer with row stride 17 spans 1084 bytes, not 1024.
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %big = arith.constant 1000 : i32
  %c15 = arith.constant 15 : index
  %a = memref.alloc() : memref<16x16xi32, strided<[17, 1]>>
  %b = memref.alloc() : memref<16x16xi32, strided<[17, 1]>>
  linalg.fill ins(%one : i32) outs(%a : memref<16x16xi32, strided<[17, 1]>>)
  linalg.fill ins(%big : i32) outs(%b : memref<16x16xi32, strided<[17, 1]>>)
  %a0 = memref.load %a[%c0, %c0] : memref<16x16xi32, strided<[17, 1]>>
  %a1 = memref.load %a[%c15, %c15] : memref<16x16xi32, strided<[17, 1]>>
  %b0 = memref.load %b[%c0, %c0] : memref<16x16xi32, strided<[17, 1]>>
  %b1 = memref.load %b[%c15, %c15] : memref<16x16xi32, strided<[17, 1]>>
  %x = arith.addi %a0, %a1 : i32
  %y = arith.addi %b0, %b1 : i32
  %r = arith.addi %x, %y : i32
  return %r : i32
}
