// RUN: rm -rf %t && mkdir %t && cd %S
// RUN: memplan run %s --device=cpu --input=0 > %t/log 2>&1
// RUN: grep -qzP '= 4 5 6 7 16 17 18 19' %t/log
// RUN: memplan run %s --device=sim --target=sm_80 --input=0 > %t/log 2>&1
// RUN: grep -qzP '= 4 5 6 7 16 17 18 19' %t/log

// The fault that this guards against:
// x[:, :, 1, :] gives 4 to 11. Stock canonicalization changes the sizes, and --check, which shares
// it, passes.

func.func @main(%base: i32) -> tensor<1x2x4xi32> {
  %iota = arith.constant dense<[[[[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]],
                                 [[12, 13, 14, 15], [16, 17, 18, 19], [20, 21, 22, 23]]]]> : tensor<1x2x3x4xi32>
  %splat = tensor.splat %base : tensor<1x2x3x4xi32>
  %x = arith.addi %iota, %splat : tensor<1x2x3x4xi32>
  %k = arith.constant 1 : index
  %s = tensor.extract_slice %x[0, 0, %k, 0] [1, 2, 1, 4] [1, 1, 1, 1] : tensor<1x2x3x4xi32> to tensor<1x2x4xi32>
  return %s : tensor<1x2x4xi32>
}
