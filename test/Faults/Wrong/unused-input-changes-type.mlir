// RUN: memplan run %s --device=cpu --check | FileCheck %s
// CHECK: check passed

// A window's shape is never read, so an operand of another type may stand for it.
func.func @main(%x: tensor<9xi32>, %first: tensor<5xi32>) -> tensor<5xi32> {
  %window = tensor.empty() : tensor<5xf32>
  %sums = linalg.generic {
      indexing_maps = [affine_map<(i, k) -> (i + k)>, affine_map<(i, k) -> (k)>,
                       affine_map<(i, k) -> (i)>],
      iterator_types = ["parallel", "reduction"]}
      ins(%x, %window : tensor<9xi32>, tensor<5xf32>) outs(%first : tensor<5xi32>) {
  ^bb0(%element: i32, %unused: f32, %sum: i32):
    %more = arith.addi %sum, %element : i32
    linalg.yield %more : i32
  } -> tensor<5xi32>
  return %sums : tensor<5xi32>
}
