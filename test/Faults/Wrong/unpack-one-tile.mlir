// RUN: rm -rf %t && mkdir %t && cd %S
// RUN: memplan run %s --device=cpu --input=0 > %t/log 2>&1
// RUN: grep -qzP '= 1 2 3 4' %t/log
// RUN: memplan run %s --device=sim --target=sm_80 --input=0 > %t/log 2>&1
// RUN: grep -qzP '= 1 2 3 4' %t/log

// The fault that this guards against:
// Gives the tile's first column, and not its first row.

func.func @main(%base: i32) -> tensor<1x4x1xi32> {
  %tile = arith.constant dense<[[[[[1, 2, 3, 4], [5, 6, 7, 8], [9, 10, 11, 12], [13, 14, 15, 16]]]]]> : tensor<1x1x1x4x4xi32>
  %splat = tensor.splat %base : tensor<1x1x1x4x4xi32>
  %x = arith.addi %tile, %splat : tensor<1x1x1x4x4xi32>
  %e = tensor.empty() : tensor<1x4x1xi32>
  %r = linalg.unpack %x inner_dims_pos = [0, 1] inner_tiles = [4, 4] into %e : tensor<1x1x1x4x4xi32> -> tensor<1x4x1xi32>
  return %r : tensor<1x4x1xi32>
}
