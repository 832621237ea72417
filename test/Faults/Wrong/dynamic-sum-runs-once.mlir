// RUN: rm -rf %t && mkdir %t && cd %S
// RUN: memplan run %s --device=sim --target=sm_80 --dynamic-size=3 --check > %t/log 2>&1

// The fault that this guards against:
// On a GPU this gives the first row, and not the sum of the rows.

func.func @main(%x: tensor<1x?x4xf32>) -> tensor<1x1x4xf32> {
  %zero = arith.constant dense<0.0> : tensor<1x1x4xf32>
  %sum = linalg.generic {indexing_maps = [affine_map<(b, s, c) -> (0, s, c)>, affine_map<(b, s, c) -> (b, 0, c)>],
                         iterator_types = ["parallel", "reduction", "parallel"]}
      ins(%x : tensor<1x?x4xf32>) outs(%zero : tensor<1x1x4xf32>) {
  ^bb0(%in: f32, %acc: f32):
    %next = arith.addf %in, %acc : f32
    linalg.yield %next : f32
  } -> tensor<1x1x4xf32>
  return %sum : tensor<1x1x4xf32>
}
