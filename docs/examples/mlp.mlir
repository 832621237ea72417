// Three dense layers on tensors, with a skip connection around the second.

func.func @mlp(%x: tensor<32x64xf32>, %w1: tensor<64x128xf32>,
               %w2: tensor<128x128xf32>, %w3: tensor<128x10xf32>)
    -> tensor<32x10xf32> {
  %zero = arith.constant 0.0 : f32

  %e1 = tensor.empty() : tensor<32x128xf32>
  %z1 = linalg.fill ins(%zero : f32) outs(%e1 : tensor<32x128xf32>) -> tensor<32x128xf32>
  %h1 = linalg.matmul ins(%x, %w1 : tensor<32x64xf32>, tensor<64x128xf32>)
                      outs(%z1 : tensor<32x128xf32>) -> tensor<32x128xf32>
  %e2 = tensor.empty() : tensor<32x128xf32>
  %a1 = linalg.tanh ins(%h1 : tensor<32x128xf32>)
                    outs(%e2 : tensor<32x128xf32>) -> tensor<32x128xf32>

  %e3 = tensor.empty() : tensor<32x128xf32>
  %z2 = linalg.fill ins(%zero : f32) outs(%e3 : tensor<32x128xf32>) -> tensor<32x128xf32>
  %h2 = linalg.matmul ins(%a1, %w2 : tensor<32x128xf32>, tensor<128x128xf32>)
                      outs(%z2 : tensor<32x128xf32>) -> tensor<32x128xf32>
  %e4 = tensor.empty() : tensor<32x128xf32>
  %a2 = linalg.add ins(%a1, %h2 : tensor<32x128xf32>, tensor<32x128xf32>)
                   outs(%e4 : tensor<32x128xf32>) -> tensor<32x128xf32>

  %e5 = tensor.empty() : tensor<32x10xf32>
  %z3 = linalg.fill ins(%zero : f32) outs(%e5 : tensor<32x10xf32>) -> tensor<32x10xf32>
  %y = linalg.matmul ins(%a2, %w3 : tensor<32x128xf32>, tensor<128x10xf32>)
                     outs(%z3 : tensor<32x10xf32>) -> tensor<32x10xf32>
  return %y : tensor<32x10xf32>
}
