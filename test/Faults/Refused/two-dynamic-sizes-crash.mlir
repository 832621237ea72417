// RUN: rm -rf %t && mkdir %t && cd %S
// RUN: memplan run %s --device=cpu --check > %t/log 2>&1
// RUN: memplan run %s --device=sim --target=sm_80 --check > %t/log 2>&1

// The fault that this guards against:
// A linear layer over a dynamic batch and sequence: a segmentation fault.

func.func @main(%x: tensor<?x?x8xf32>, %w: tensor<8x4xf32>) -> (tensor<?x?x4xf32>) {
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c2 = arith.constant 2 : index
%b = tensor.dim %x, %c0 : tensor<?x?x8xf32>
%s = tensor.dim %x, %c1 : tensor<?x?x8xf32>
%f = tensor.collapse_shape %x [[0, 1], [2]] : tensor<?x?x8xf32> into tensor<?x8xf32>
%n = tensor.dim %f, %c0 : tensor<?x8xf32>
%e = tensor.empty(%n) : tensor<?x4xf32>
%z = arith.constant 0.0 : f32
%i = linalg.fill ins(%z : f32) outs(%e : tensor<?x4xf32>) -> tensor<?x4xf32>
%m = linalg.matmul ins(%f, %w : tensor<?x8xf32>, tensor<8x4xf32>) outs(%i : tensor<?x4xf32>) -> tensor<?x4xf32>
%r = tensor.expand_shape %m [[0, 1], [2]] output_shape [%b, %s, 4] : tensor<?x4xf32> into tensor<?x?x4xf32>
return %r : tensor<?x?x4xf32>
}
