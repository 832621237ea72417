// DEFINE: %{run} = memplan run %s --device=cpu --check
// RUN: %{run} --shrink=none | FileCheck %s
// RUN: memplan compile %s -o %t.so
// RUN: memplan run %t.so --output=%t.best.npy
// RUN: env MEMPLAN_MAX_ISA=sse2 memplan run %t.so --output=%t.sse2.npy
// RUN: %python -c "import numpy as n, sys; n.testing.assert_allclose(*map(n.load, sys.argv[1:]), atol=1e-4)" \
// RUN:   %t.best.npy %t.sse2.npy
// RUN: %{run} | FileCheck %s

// Extents that fill no vector, in several layouts and types.

// CHECK-COUNT-7: check passed

func.func @main(%a: tensor<12x9xf32>, %b: tensor<9x32xf32>, %c: tensor<12x32xf32>,
                %transposed: tensor<7x9xf32>, %narrow: tensor<12x7xf32>,
                %image: tensor<1x3x9x11xf32>, %filter: tensor<4x3x3x3xf32>,
                %features: tensor<1x4x4x5xf32>, %pooled: tensor<1x3x7x9xf32>,
                %bytes: tensor<6x6xi8>, %sums: tensor<6x6xi32>,
                %halves: tensor<6x6xbf16>, %prime: tensor<17x9xf32>, %column: tensor<17xf32>)
    -> (tensor<12x32xf32>, tensor<12x7xf32>, tensor<1x4x4x5xf32>, tensor<1x3x7x9xf32>,
        tensor<6x6xi32>, tensor<6x6xbf16>, tensor<17xf32>) {
  %0 = linalg.matmul ins(%a, %b : tensor<12x9xf32>, tensor<9x32xf32>)
      outs(%c : tensor<12x32xf32>) -> tensor<12x32xf32>
  %1 = linalg.contract indexing_maps = [affine_map<(i, j, k) -> (i, k)>,
                                        affine_map<(i, j, k) -> (j, k)>,
                                        affine_map<(i, j, k) -> (i, j)>]
      ins(%a, %transposed : tensor<12x9xf32>, tensor<7x9xf32>)
      outs(%narrow : tensor<12x7xf32>) -> tensor<12x7xf32>
  %2 = linalg.conv_2d_nchw_fchw {strides = dense<2> : tensor<2xi64>}
      ins(%image, %filter : tensor<1x3x9x11xf32>, tensor<4x3x3x3xf32>)
      outs(%features : tensor<1x4x4x5xf32>) -> tensor<1x4x4x5xf32>
  %window = tensor.empty() : tensor<3x3xf32>
  %3 = linalg.pooling_nchw_max ins(%image, %window : tensor<1x3x9x11xf32>, tensor<3x3xf32>)
      outs(%pooled : tensor<1x3x7x9xf32>) -> tensor<1x3x7x9xf32>
  %three = arith.constant 3 : i32
  %4 = linalg.quantized_matmul ins(%bytes, %bytes, %three, %three : tensor<6x6xi8>, tensor<6x6xi8>, i32, i32)
      outs(%sums : tensor<6x6xi32>) -> tensor<6x6xi32>
  %5 = linalg.matmul ins(%halves, %halves : tensor<6x6xbf16>, tensor<6x6xbf16>)
      outs(%halves : tensor<6x6xbf16>) -> tensor<6x6xbf16>
  %6 = linalg.reduce { arith.addf } ins(%prime : tensor<17x9xf32>)
      outs(%column : tensor<17xf32>) dimensions = [1]
  return %0, %1, %2, %3, %4, %5, %6 : tensor<12x32xf32>, tensor<12x7xf32>, tensor<1x4x4x5xf32>,
      tensor<1x3x7x9xf32>, tensor<6x6xi32>, tensor<6x6xbf16>, tensor<17xf32>
}
