// RUN: memplan run %s --device=cpu --input=-1 | FileCheck %s
// RUN: memplan run %s --device=sim --input=-1 | FileCheck %s
// RUN: not memplan run %s --device=cpu --input=7 2>&1 | FileCheck %s --check-prefix=PAST
// RUN: not memplan run %s --device=sim --input=-8 2>&1 | FileCheck %s --check-prefix=PAST

// CHECK: f32[7] = -1 2 2 3 5 9 nan
// CHECK: i64[7] = 4 1 6 0 5 3 2
// CHECK: i64[7] = 0 1 3 6 10 15 21
// CHECK: i64[7] = 0 1 2 3 4 5 106
// PAST: an index of a scatter is outside its tensor

!keys = tensor<7xf32>
!places = tensor<7xi64>
func.func @main(%at: tensor<i64>) -> (!keys, !places, !places, !places) {
  %keys = arith.constant dense<[3.0, 2.0, 0x7FC00000, 9.0, -1.0, 5.0, 2.0]> : !keys
  %places = arith.constant dense<[0, 1, 2, 3, 4, 5, 6]> : !places
  %sorted:2 = "tm_tensor.sort"(%keys, %places) <{dimension = 0}> ({
  ^bb0(%a: f32, %b: f32, %i: i64, %j: i64):
    %ordered = arith.cmpf ole, %a, %b : f32
    "tm_tensor.yield"(%ordered) : (i1) -> ()
  }) : (!keys, !places) -> (!keys, !places)

  %sums:2 = "tm_tensor.scan"(%places, %places, %at) <{dimension = 0, inclusive = true}> ({
  ^bb0(%a: i64, %b: i64):
    %sum = arith.addi %a, %b : i64
    "tm_tensor.yield"(%sum) : (i64) -> ()
  }) : (!places, !places, tensor<i64>) -> (!places, tensor<i64>)

  %updates = arith.constant dense<100> : tensor<1xi64>
  %indices = tensor.expand_shape %at [] output_shape [1, 1] : tensor<i64> into tensor<1x1xi64>
  %added = "tm_tensor.scatter"(%updates, %indices, %places) <{dimension_map = array<i64: 0>}> ({
  ^bb0(%update: i64, %old: i64):
    %sum = arith.addi %old, %update : i64
    "tm_tensor.yield"(%sum) : (i64) -> ()
  }) : (tensor<1xi64>, tensor<1x1xi64>, !places) -> !places
  return %sorted#0, %sorted#1, %sums#0, %added : !keys, !places, !places, !places
}
