// RUN: rm -rf %t && mkdir %t && cd %S
// RUN: memplan run %s --device=cpu --check > %t/log 2>&1
// RUN: memplan run %s --device=sim --target=sm_80 --check > %t/log 2>&1

// The fault that this guards against:
// Planning never ends.

func.func @main(%x: tensor<1x2x3x4xf32>) -> (tensor<1x2x4xf32>) {
%c2 = arith.constant 2 : index
%s = tensor.extract_slice %x[0, 0, %c2, 0] [1, 2, 1, 4] [1, 1, 1, 1] : tensor<1x2x3x4xf32> to tensor<1x2x4xf32>
%n = arith.negf %s : tensor<1x2x4xf32>
return %n : tensor<1x2x4xf32>
}
