// RUN: memplan-opt %s --memplan-plan=shrink=none -o %t
// RUN: FileCheck %s --check-prefix=ARENA --implicit-check-not=memref.alloc < %t
// RUN: cat %t | %run-stock | FileCheck %s --match-full-lines
// RUN: memplan-opt %s --memplan-plan | %run-stock | FileCheck %s --match-full-lines
// ARENA: memref.alloc() {{.*}} : memref<656xi8>
// CHECK: 1006

// i1 and i4 elements take a byte each once lowered; an empty buffer is legal.
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %ten = arith.constant 10 : i32
  %big = arith.constant 1000 : i32
  %c199 = arith.constant 199 : index
  %true = arith.constant true
  %five = arith.constant 5 : i4
  %bits = memref.alloc() : memref<200xi1>
  %nibbles = memref.alloc() : memref<200xi4>
  %empty = memref.alloc() : memref<0xi32>
  linalg.fill ins(%true : i1) outs(%bits : memref<200xi1>)
  linalg.fill ins(%five : i4) outs(%nibbles : memref<200xi4>)
  linalg.fill ins(%ten : i32) outs(%empty : memref<0xi32>)
  %words = memref.alloc() : memref<64xi32>
  linalg.fill ins(%big : i32) outs(%words : memref<64xi32>)
  %b = memref.load %bits[%c199] : memref<200xi1>
  %n = memref.load %nibbles[%c199] : memref<200xi4>
  %w = memref.load %words[%c0] : memref<64xi32>
  %b32 = arith.extui %b : i1 to i32
  %n32 = arith.extui %n : i4 to i32
  %x = arith.addi %b32, %n32 : i32
  %r = arith.addi %x, %w : i32
  return %r : i32
}
