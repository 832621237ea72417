// REQUIRES: cuda
// RUN: rm -rf %t && mkdir %t && cd %S
// RUN: memplan compile %s --target=sm_90 --emit=ptx -o - > %t/log 2>&1
// RUN: not grep -qzP 'sqrt\.approx' %t/log

// The fault that this guards against:
// The root is approximate, where nvcc and the simulator round it correctly.

func.func @main(%x: tensor<128xf32>) -> tensor<128xf32> {
  %e = tensor.empty() : tensor<128xf32>
  %y = linalg.sqrt ins(%x : tensor<128xf32>) outs(%e : tensor<128xf32>) -> tensor<128xf32>
  return %y : tensor<128xf32>
}
