// RUN: memplan run %s --device=cpu --dynamic-size=3 --check | FileCheck %s
// RUN: memplan run %s --device=sim --dynamic-size=3 --check | FileCheck %s
// CHECK: check passed

// The fault that this guards against:
// With one output, the window's loop took its range from the input, and ran past the filter.

func.func @main(%x: tensor<?xi32>, %taps: tensor<?xi32>) -> tensor<1xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %all = tensor.dim %taps, %c0 : tensor<?xi32>
  %fewer = arith.subi %all, %c1 : index
  %filter = tensor.extract_slice %taps[0] [%fewer] [1] : tensor<?xi32> to tensor<?xi32>
  %zero = arith.constant dense<0> : tensor<1xi32>
  %y = linalg.conv_1d ins(%x, %filter : tensor<?xi32>, tensor<?xi32>) outs(%zero : tensor<1xi32>) -> tensor<1xi32>
  return %y : tensor<1xi32>
}
