// RUN: memplan run %s --device=cpu --check | FileCheck %s

// The shape stays, and upstream takes the pad to do nothing.

// CHECK: = 9 1 2 3
// CHECK: check passed
func.func @main() -> tensor<4xi32> {
  %x = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  %nine = arith.constant 9 : i32
  %y = tensor.pad %x low[1] high[-1] {
  ^bb0(%i: index):
    tensor.yield %nine : i32
  } : tensor<4xi32> to tensor<4xi32>
  return %y : tensor<4xi32>
}
