// RUN: rm -rf %t && mkdir %t && cd %S
// RUN: memplan run %s --device=cpu --input=-inf > %t/log 2>&1
// RUN: grep -qzP '= -inf' %t/log
// RUN: memplan run %s --device=sim --target=sm_80 --input=-inf > %t/log 2>&1
// RUN: grep -qzP '= -inf' %t/log

// The fault that this guards against:
// Gives the lowest finite number.

func.func @main(%k: f32) -> tensor<1x1xf32> {
  %x = tensor.splat %k : tensor<1x4xf32>
  %r = tosa.reduce_max %x {axis = 1 : i32} : (tensor<1x4xf32>) -> tensor<1x1xf32>
  return %r : tensor<1x1xf32>
}
