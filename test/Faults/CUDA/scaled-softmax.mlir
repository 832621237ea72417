// REQUIRES: cuda
// RUN: rm -rf %t && mkdir %t && cd %S
// RUN: memplan compile %s --target=sm_90 --emit=ptx -o - > %t/log 2>&1
// RUN: not grep -qzP 'fma\.rn\.f32.*0f3DB504F3' %t/log

// The fault that this guards against:
// The PTX takes the maximum of x*c rounded, and subtracts it from x*c fused, so a row of the lowest
// float gives NaN on a GPU. The simulator passes, because it runs bitcode from before multiply-adds
// are fused.

func.func @main(%x: tensor<4x128xf32>) -> tensor<4x128xf32> {
  %e = tensor.empty() : tensor<4x128xf32>
  %s = linalg.generic {indexing_maps = [affine_map<(i,j)->(i,j)>, affine_map<(i,j)->(i,j)>], iterator_types = ["parallel","parallel"]} ins(%x : tensor<4x128xf32>) outs(%e : tensor<4x128xf32>) {
  ^bb0(%a: f32, %o: f32):
    %c = arith.constant 0.0883883461 : f32
    %r = arith.mulf %a, %c : f32
    linalg.yield %r : f32
  } -> tensor<4x128xf32>
  %e2 = tensor.empty() : tensor<4x128xf32>
  %y = linalg.softmax dimension(1) ins(%s : tensor<4x128xf32>) outs(%e2 : tensor<4x128xf32>) -> tensor<4x128xf32>
  return %y : tensor<4x128xf32>
}
