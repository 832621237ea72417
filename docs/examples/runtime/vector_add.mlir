func.func @main(%x: tensor<1024xf32>, %y: tensor<1024xf32>) -> tensor<1024xf32> {
  %empty = tensor.empty() : tensor<1024xf32>
  %sum = linalg.add ins(%x, %y : tensor<1024xf32>, tensor<1024xf32>)
                    outs(%empty : tensor<1024xf32>) -> tensor<1024xf32>
  return %sum : tensor<1024xf32>
}
