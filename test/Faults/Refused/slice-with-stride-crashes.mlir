// RUN: rm -rf %t && mkdir %t && cd %S
// RUN: memplan run %s --device=cpu --dynamic-bound=16 --input=random --input=1 > %t/log 2>&1
// RUN: memplan run %s --device=sim --target=sm_80 --dynamic-bound=16 --input=random --input=1 > %t/log 2>&1

// The fault that this guards against:
// A segmentation fault.

func.func @main(%a0: tensor<?x1xf32>, %a1: index) -> (tensor<1xf32>, tensor<1xf32>) {
  %v1 = arith.constant 2.00000000000000000e+00 : f32
  %v2 = arith.constant 0 : index
  %v3 = tensor.dim %a0, %v2 : tensor<?x1xf32>
  %v4 = tensor.empty(%v3) : tensor<?x1xf32>
  %v6 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%a0 : tensor<?x1xf32>) outs(%v4 : tensor<?x1xf32>) {
  ^bb0(%v5x0: f32, %v5o: f32):
    %v5r = arith.mulf %v5x0, %v1 : f32
    linalg.yield %v5r : f32
  } -> tensor<?x1xf32>
  %v7 = tensor.extract_slice %v6[%a1, 0] [1, 1] [2, 1] : tensor<?x1xf32> to tensor<1xf32>
  %v8 = arith.constant 1.00000000000000000e+00 : f32
  %v9 = tensor.empty() : tensor<1xf32>
  %v11 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} ins(%v7 : tensor<1xf32>) outs(%v9 : tensor<1xf32>) {
  ^bb0(%v10x0: f32, %v10o: f32):
    %v10r = arith.addf %v10x0, %v8 : f32
    linalg.yield %v10r : f32
  } -> tensor<1xf32>
  return %v11, %v7 : tensor<1xf32>, tensor<1xf32>
}
