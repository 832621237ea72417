// RUN: memplan run %s --device=cpu --check | FileCheck %s
// RUN: memplan run %s --device=sim --check | FileCheck %s
// RUN: sed 's/along = 0/along = 7/' %s | not memplan plan - 2>&1 | FileCheck %s --check-prefix=REFUSED

// A schedule that a person wrote is obeyed on every target, with its uneven last tile.

// CHECK: group ops tile trips
// CHECK-NEXT: 5 3 7 15
// CHECK: check passed
// REFUSED: group 5 cannot run as its schedule says: its last op has no such loop

!rows = memref<100x24xf32>
func.func @main(%x: !rows, %w: memref<24x24xf32>) -> !rows {
  %zero = arith.constant 0.0 : f32
  %t = memref.alloc() : !rows
  %y = memref.alloc() : !rows
  memplan.group 5 schedule(#memplan.loop<along = 0, tile = 7>) {
    linalg.fill ins(%zero : f32) outs(%t : !rows)
    linalg.matmul ins(%x, %w : !rows, memref<24x24xf32>) outs(%t : !rows)
    linalg.tanh ins(%t : !rows) outs(%y : !rows)
  }
  return %y : !rows
}
