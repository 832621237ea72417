// RUN: rm -rf %t && mkdir %t && cd %S
// RUN: memplan run %s --device=cpu > %t/log 2>&1
// RUN: memplan run %s --device=sim --target=sm_80 > %t/log 2>&1

// The fault that this guards against:
// An internal error.

func.func @main(%a0: tensor<1x3x?x?xf32>) -> (tensor<1x3x?xf32>, tensor<1x3x?xf32>) {
  %v1 = arith.constant 3 : index
  %v2 = tensor.dim %a0, %v1 : tensor<1x3x?x?xf32>
  %v3 = tensor.extract_slice %a0[0, 0, 2, 0] [1, 3, 1, %v2] [1, 1, 1, 1] : tensor<1x3x?x?xf32> to tensor<1x3x?xf32>
  %v4 = arith.constant 1.00000000000000000e+00 : f32
  %v5 = arith.constant 2 : index
  %v6 = tensor.dim %v3, %v5 : tensor<1x3x?xf32>
  %v7 = tensor.empty(%v6) : tensor<1x3x?xf32>
  %v9 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%v3 : tensor<1x3x?xf32>) outs(%v7 : tensor<1x3x?xf32>) {
  ^bb0(%v8x0: f32, %v8o: f32):
    %v8r = arith.addf %v8x0, %v4 : f32
    linalg.yield %v8r : f32
  } -> tensor<1x3x?xf32>
  return %v9, %v3 : tensor<1x3x?xf32>, tensor<1x3x?xf32>
}
