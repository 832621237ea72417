// RUN: rm -rf %t && mkdir %t && cd %S
// RUN: memplan run %s --device=cpu --input=random --input=2 --check > %t/log 2>&1
// RUN: memplan run %s --device=sim --target=sm_80 --input=random --input=2 --check > %t/log 2>&1

// The fault that this guards against:
// x[:, :n] is read as if it were dense.

func.func @main(%x: tensor<3x4xi32>, %n: index) -> tensor<3x?xi32> {
  %s = tensor.extract_slice %x[0, 0] [3, %n] [1, 1] : tensor<3x4xi32> to tensor<3x?xi32>
  return %s : tensor<3x?xi32>
}
