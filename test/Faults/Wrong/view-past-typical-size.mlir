// RUN: memplan run %s --device=cpu --dynamic-size=5 --shrink=none --check | FileCheck %s
// RUN: memplan run %s --device=cpu --dynamic-size=5 --check | FileCheck %s
// CHECK: check passed

// The fault that this guards against:
// A batch with no bound is planned as if it were 1, and the slice was refused as out of bounds.

!images = tensor<?x2x2x2xf32>
func.func @main(%x: !images) -> (tensor<f32>, tensor<2x2x2xf32>) {
  %e = linalg.exp ins(%x : !images) outs(%x : !images) -> !images
  %zero = arith.constant dense<0.0> : tensor<f32>
  %sum = linalg.reduce { arith.addf } ins(%e : !images) outs(%zero : tensor<f32>) dimensions = [0, 1, 2, 3]
  %fourth = tensor.extract_slice %e[3, 0, 0, 0] [1, 2, 2, 2] [1, 1, 1, 1] : !images to tensor<2x2x2xf32>
  return %sum, %fourth : tensor<f32>, tensor<2x2x2xf32>
}
