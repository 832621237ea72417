// Asking for the workspace of a shape runs the start of the host code, which here also looks up the
// constant bank that the filter is staged in.
// RUN: memplan run %s --device=sim --target=sm_80 --dynamic-size=9 --check | FileCheck %s
// CHECK-COUNT-2: check passed

func.func @main(%x: tensor<5x4x8xf32>, %filter: tensor<2x8x1xf32>, %a: tensor<?x?xf32>)
    -> (tensor<5x2x1xf32>, tensor<?x?xf32>) {
  %zero = arith.constant dense<0.0> : tensor<5x2x1xf32>
  %y = linalg.conv_1d_nwc_wcf {strides = dense<2> : tensor<1xi64>}
      ins(%x, %filter : tensor<5x4x8xf32>, tensor<2x8x1xf32>) outs(%zero : tensor<5x2x1xf32>) -> tensor<5x2x1xf32>
  %b = linalg.matmul ins(%a, %a : tensor<?x?xf32>, tensor<?x?xf32>) outs(%a : tensor<?x?xf32>) -> tensor<?x?xf32>
  %c = linalg.matmul ins(%b, %b : tensor<?x?xf32>, tensor<?x?xf32>) outs(%a : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %y, %c : tensor<5x2x1xf32>, tensor<?x?xf32>
}
