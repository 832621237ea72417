// x * [1, 2, 3, 4] + 10
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %weights = arith.constant dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>
  %ten = arith.constant dense<10.0> : tensor<4xf32>
  %product = arith.mulf %x, %weights : tensor<4xf32>
  %sum = arith.addf %product, %ten : tensor<4xf32>
  return %sum : tensor<4xf32>
}
