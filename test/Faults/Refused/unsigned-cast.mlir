// RUN: rm -rf %t && mkdir %t && cd %S
// RUN: memplan run %s --device=cpu > %t/log 2>&1
// RUN: memplan run %s --device=sim --target=sm_80 > %t/log 2>&1

// The fault that this guards against:
// Refused, although camera input is unsigned.

func.func @main(%x: tensor<1x4x4x2xui8>) -> (tensor<1x4x4x2xf32>) {
%r = tosa.cast %x : (tensor<1x4x4x2xui8>) -> tensor<1x4x4x2xf32>
return %r : tensor<1x4x4x2xf32>
}
