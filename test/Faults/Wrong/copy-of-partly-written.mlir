// RUN: memplan run %s --device=cpu --dynamic-size=5 --check | FileCheck %s
// RUN: memplan run %s --device=sim --dynamic-size=5 --check | FileCheck %s
// CHECK-COUNT-2: check passed

// The fault that this guards against:
// The copy that the second op writes to gets the size 0, from the first op's map.

!row = tensor<?xi32>
func.func @main(%x: !row, %y: !row) -> (!row, !row) {
  %sum = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (0)>],
                         iterator_types = ["reduction"]} ins(%x : !row) outs(%y : !row) {
  ^bb0(%a: i32, %b: i32):
    %c = arith.addi %a, %b : i32
    linalg.yield %c : i32
  } -> !row
  %more = linalg.add ins(%sum, %y : !row, !row) outs(%sum : !row) -> !row
  return %sum, %more : !row, !row
}
