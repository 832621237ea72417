// RUN: memplan-opt %s --memplan-plan=shrink=none -o %t
// RUN: FileCheck %s --check-prefix=ARENA --implicit-check-not=memref.alloc < %t
// RUN: cat %t | %run-stock | FileCheck %s --match-full-lines
// RUN: memplan-opt %s --memplan-plan | %run-stock | FileCheck %s --match-full-lines
// ARENA: memref.alloc() {{.*}} : memref<512xi8>
// CHECK: 1011

// A callee hands back its argument, and has scratch of its own.
func.func private @bump(%in: memref<64xi32>) -> memref<64xi32> {
  %c0 = arith.constant 0 : index
  %ten = arith.constant 10 : i32
  %scratch = memref.alloc() : memref<64xi32>
  linalg.fill ins(%ten : i32) outs(%scratch : memref<64xi32>)
  %x = memref.load %in[%c0] : memref<64xi32>
  %y = memref.load %scratch[%c0] : memref<64xi32>
  %xy = arith.addi %x, %y : i32
  memref.store %xy, %in[%c0] : memref<64xi32>
  return %in : memref<64xi32>
}

func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %big = arith.constant 1000 : i32
  %a = memref.alloc() : memref<64xi32>
  linalg.fill ins(%one : i32) outs(%a : memref<64xi32>)
  %same = call @bump(%a) : (memref<64xi32>) -> memref<64xi32>
  %b = memref.alloc() : memref<64xi32>
  linalg.fill ins(%big : i32) outs(%b : memref<64xi32>)
  %x = memref.load %same[%c0] : memref<64xi32>
  %y = memref.load %b[%c0] : memref<64xi32>
  %r = arith.addi %x, %y : i32
  return %r : i32
}
