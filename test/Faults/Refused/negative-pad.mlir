// RUN: rm -rf %t && mkdir %t && cd %S
// RUN: memplan run %s --device=cpu > %t/log 2>&1
// RUN: memplan run %s --device=sim --target=sm_80 > %t/log 2>&1

// The fault that this guards against:
// An error about a slice that the user did not write. It is x[:, :6] times w.

func.func @main(%a0: tensor<4x8xf32>, %a1: tensor<6x3xf32>) -> (tensor<4x3xf32>) {
  %v1 = arith.constant 0.00000000000000000e+00 : f32
  %v3 = tensor.pad %a0 low[0, 0] high[0, -2] {
  ^bb0(%v2i0: index, %v2i1: index):
    tensor.yield %v1 : f32
  } : tensor<4x8xf32> to tensor<4x6xf32>
  %v4 = tensor.empty() : tensor<4x3xf32>
  %v5 = arith.constant 0.00000000000000000e+00 : f32
  %v6 = linalg.fill ins(%v5 : f32) outs(%v4 : tensor<4x3xf32>) -> tensor<4x3xf32>
  %v7 = linalg.matmul ins(%v3, %a1 : tensor<4x6xf32>, tensor<6x3xf32>) outs(%v6 : tensor<4x3xf32>) -> tensor<4x3xf32>
  return %v7 : tensor<4x3xf32>
}
