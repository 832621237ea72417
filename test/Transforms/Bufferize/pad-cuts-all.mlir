// RUN: memplan run %s --device=cpu --input=3 --check | FileCheck %s
// CHECK: i32[2] = 7 7
// CHECK: check passed

func.func @main(%after: index) -> tensor<2xi32> {
  %one = arith.constant dense<1> : tensor<1xi32>
  %seven = arith.constant 7 : i32
  %padded = tensor.pad %one low[-1] high[%after] {
  ^bb0(%i: index):
    tensor.yield %seven : i32
  } : tensor<1xi32> to tensor<?xi32>
  %two = tensor.extract_slice %padded[0] [2] [1] : tensor<?xi32> to tensor<2xi32>
  return %two : tensor<2xi32>
}
