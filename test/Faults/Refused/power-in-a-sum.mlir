// RUN: rm -rf %t && mkdir %t && cd %S
// RUN: memplan run %s --device=cpu --check > %t/log 2>&1
// RUN: memplan run %s --device=sim --target=sm_80 --check > %t/log 2>&1

// The fault that this guards against:
// An internal error on the CPU.

#all = affine_map<(i, j) -> (i, j)>
func.func @main(%x: tensor<8x16xf32>) -> tensor<8xf32> {
  %ten = arith.constant 10 : i64
  %e = tensor.empty() : tensor<8x16xf32>
  %p = linalg.generic {indexing_maps = [#all, #all], iterator_types = ["parallel", "parallel"]}
      ins(%x : tensor<8x16xf32>) outs(%e : tensor<8x16xf32>) {
  ^bb0(%in: f32, %out: f32):
    %v = math.fpowi %in, %ten : f32, i64
    linalg.yield %v : f32
  } -> tensor<8x16xf32>
  %zero = arith.constant dense<0.0> : tensor<8xf32>
  %s = linalg.reduce { arith.addf } ins(%p : tensor<8x16xf32>) outs(%zero : tensor<8xf32>) dimensions = [1]
  return %s : tensor<8xf32>
}
