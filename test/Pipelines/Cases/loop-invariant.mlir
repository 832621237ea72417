// RUN: memplan-opt %s --memplan-plan=shrink=none -o %t
// RUN: FileCheck %s --check-prefix=ARENA --implicit-check-not=memref.alloc < %t
// RUN: cat %t | %run-stock | FileCheck %s --match-full-lines
// RUN: memplan-opt %s --memplan-plan | %run-stock | FileCheck %s --match-full-lines
// ARENA: memref.alloc() {{.*}} : memref<512xi8>
// CHECK: 3003

// A buffer read early in a loop body is live across the whole loop.
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %big = arith.constant 1000 : i32
  %a = memref.alloc() : memref<64xi32>
  linalg.fill ins(%one : i32) outs(%a : memref<64xi32>)
  %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%acc = %zero) -> i32 {
    %x = memref.load %a[%c0] : memref<64xi32>
    %scratch = memref.alloc() : memref<64xi32>
    linalg.fill ins(%big : i32) outs(%scratch : memref<64xi32>)
    %y = memref.load %scratch[%c0] : memref<64xi32>
    %xy = arith.addi %x, %y : i32
    %next = arith.addi %acc, %xy : i32
    scf.yield %next : i32
  }
  return %r : i32
}
