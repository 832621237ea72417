// RUN: rm -rf %t && mkdir %t && cd %S
// RUN: memplan run %s --device=sim --target=sm_80 --dynamic-bound=16 --dynamic-size=3 --check > %t/log 2>&1

// The fault that this guards against:
// On a GPU only the first row is computed. `fuse` and `fold` index the unit dimension with a
// constant 0, and the kernel then takes the dynamic extent to be 1. Every batch-1 model with a
// dynamic sequence is hit.

func.func @main(%x: tensor<1x?x4xf32>) -> tensor<1x?x4xf32> {
  %a = tosa.abs %x : (tensor<1x?x4xf32>) -> tensor<1x?x4xf32>
  %b = tosa.floor %a : (tensor<1x?x4xf32>) -> tensor<1x?x4xf32>
  return %b : tensor<1x?x4xf32>
}
