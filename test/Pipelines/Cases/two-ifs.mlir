// RUN: memplan-opt %s --memplan-plan=shrink=none -o %t
// RUN: FileCheck %s --check-prefix=ARENA --implicit-check-not=memref.alloc < %t
// RUN: cat %t | %run-stock | FileCheck %s --match-full-lines
// RUN: memplan-opt %s --memplan-plan | %run-stock | FileCheck %s --match-full-lines
// ARENA: memref.alloc() {{.*}} : memref<512xi8>
// CHECK: 1001

// The result of one conditional outlives the next conditional.
memref.global "private" @flag : memref<i1> = dense<true>
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %ten = arith.constant 10 : i32
  %big = arith.constant 1000 : i32
  %g = memref.get_global @flag : memref<i1>
  %flag = memref.load %g[] : memref<i1>
  %p = scf.if %flag -> memref<64xi32> {
    %a = memref.alloc() : memref<64xi32>
    linalg.fill ins(%one : i32) outs(%a : memref<64xi32>)
    scf.yield %a : memref<64xi32>
  } else {
    %b = memref.alloc() : memref<64xi32>
    linalg.fill ins(%two : i32) outs(%b : memref<64xi32>)
    scf.yield %b : memref<64xi32>
  }
  %q = scf.if %flag -> memref<64xi32> {
    %c = memref.alloc() : memref<64xi32>
    linalg.fill ins(%big : i32) outs(%c : memref<64xi32>)
    scf.yield %c : memref<64xi32>
  } else {
    %d = memref.alloc() : memref<64xi32>
    linalg.fill ins(%ten : i32) outs(%d : memref<64xi32>)
    scf.yield %d : memref<64xi32>
  }
  %x = memref.load %p[%c0] : memref<64xi32>
  %y = memref.load %q[%c0] : memref<64xi32>
  %r = arith.addi %x, %y : i32
  return %r : i32
}
