// RUN: rm -rf %t && mkdir %t && cd %S
// RUN: memplan-opt %s '--memplan-plan=require-planned workspace=global' > %t/log 2>&1
// RUN: not grep -qzP 'memref\.alloc\(' %t/log

// The fault that this guards against:
// require-planned is offered for a target with no heap, and leaves an allocation for the result. It
// must be a parameter, or lie in the arena.

func.func @main(%x: tensor<4096xf32>) -> tensor<4096xf32> {
  %e = tensor.empty() : tensor<4096xf32>
  %a = linalg.exp ins(%x : tensor<4096xf32>) outs(%e : tensor<4096xf32>) -> tensor<4096xf32>
  return %a : tensor<4096xf32>
}
