// On a GPU target the checks run on the host, around the launches.
// RUN: split-file %s %t
// RUN: memplan run %t/model.mlir --device=sim --sanitize --check | FileCheck %s
// CHECK: check passed

// What a dead buffer left behind is hidden.
// RUN: memplan run %t/uninitialised.mlir --device=sim --shrink=none | FileCheck %s --check-prefix=STALE
// RUN: memplan run %t/uninitialised.mlir --device=sim --shrink=none --sanitize | FileCheck %s --check-prefix=POISON
// STALE:  result1: i32[4] = 7 7 7 7
// POISON: result1: i32[4] = -1 -1 -1 -1

// A planted overlap, in placed IR.
// RUN: memplan-opt %t/model.mlir --memplan-place="target=sm_90 shrink=none" \
// RUN:   | sed -E 's/(interval @workspace at) [0-9]+/\1 0/' \
// RUN:   | memplan-opt --memplan-sanitize --convert-memplan-to-memref -o %t/planted.mlir
// RUN: not memplan run %t/planted.mlir --device=sim --shrink=none 2>&1 | FileCheck %s --check-prefix=PLANTED
// PLANTED: [live-overlap] 'gpu.launch_func' {{.*}} uses buffer 'product' {{.*}} buffer 'square' {{.*}} has taken its bytes

//--- model.mlir
!matrix = memref<24x24xf32>
func.func @main(%x: !matrix) -> !matrix {
  %product = memref.alloc() {memplan.name = "product"} : !matrix
  %square = memref.alloc() {memplan.name = "square"} : !matrix
  %result = memref.alloc() : !matrix
  linalg.mul ins(%x, %x : !matrix, !matrix) outs(%product : !matrix)
  linalg.transpose ins(%product : !matrix) outs(%square : !matrix) permutation = [1, 0]
  linalg.add ins(%product, %square : !matrix, !matrix) outs(%result : !matrix)
  return %result : !matrix
}

//--- uninitialised.mlir
!buffer = memref<4xi32>
func.func @main() -> (!buffer, !buffer) {
  %seven = arith.constant 7 : i32
  %first = memref.alloc() : !buffer
  %second = memref.alloc() : !buffer
  %dead = memref.alloc() : !buffer
  linalg.fill ins(%seven : i32) outs(%dead : !buffer)
  linalg.copy ins(%dead : !buffer) outs(%first : !buffer)
  %unwritten = memref.alloc() : !buffer
  linalg.copy ins(%unwritten : !buffer) outs(%second : !buffer)
  return %first, %second : !buffer, !buffer
}
