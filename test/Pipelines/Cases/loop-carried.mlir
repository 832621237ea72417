// RUN: memplan-opt %s --memplan-plan=shrink=none -o %t
// RUN: FileCheck %s --check-prefix=ARENA --implicit-check-not=memref.alloc < %t
// RUN: cat %t | %run-stock | FileCheck %s --match-full-lines
// RUN: memplan-opt %s --memplan-plan | %run-stock | FileCheck %s --match-full-lines
// ARENA: memref.alloc() {{.*}} : memref<768xi8>
// CHECK: 31

// Two instances of one allocation are live at once: this trip's and the last one's.
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %one = arith.constant 1 : i32
  %ten = arith.constant 10 : i32
  %first = memref.alloc() : memref<64xi32>
  linalg.fill ins(%one : i32) outs(%first : memref<64xi32>)
  %last = scf.for %i = %c0 to %c3 step %c1 iter_args(%prev = %first) -> memref<64xi32> {
    %next = memref.alloc() : memref<64xi32>
    linalg.fill ins(%ten : i32) outs(%next : memref<64xi32>)
    %x = memref.load %prev[%c0] : memref<64xi32>
    %y = memref.load %next[%c0] : memref<64xi32>
    %xy = arith.addi %x, %y : i32
    memref.store %xy, %next[%c0] : memref<64xi32>
    scf.yield %next : memref<64xi32>
  }
  %r = memref.load %last[%c0] : memref<64xi32>
  return %r : i32
}
