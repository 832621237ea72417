// RUN: memplan-opt %s --memplan-plan=shrink=none -o %t
// RUN: FileCheck %s --check-prefix=ARENA --implicit-check-not=memref.alloc < %t
// RUN: cat %t | %run-stock | FileCheck %s --match-full-lines
// RUN: memplan-opt %s --memplan-plan | %run-stock | FileCheck %s --match-full-lines
// ARENA: memref.alloc() {{.*}} : memref<768xi8>
// CHECK: 1001

// A buffer stays live while a select of it can still be read.
memref.global "private" @flag : memref<i1> = dense<true>
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %big = arith.constant 1000 : i32
  %g = memref.get_global @flag : memref<i1>
  %flag = memref.load %g[] : memref<i1>
  %a = memref.alloc() : memref<64xi32>
  linalg.fill ins(%one : i32) outs(%a : memref<64xi32>)
  %b = memref.alloc() : memref<64xi32>
  linalg.fill ins(%two : i32) outs(%b : memref<64xi32>)
  %s = arith.select %flag, %a, %b : memref<64xi32>
  %c = memref.alloc() : memref<64xi32>
  linalg.fill ins(%big : i32) outs(%c : memref<64xi32>)
  %x = memref.load %s[%c0] : memref<64xi32>
  %y = memref.load %c[%c0] : memref<64xi32>
  %r = arith.addi %x, %y : i32
  return %r : i32
}
