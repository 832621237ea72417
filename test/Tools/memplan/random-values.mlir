// RUN: memplan run %s --device=cpu --random-weights --check | FileCheck %s

// Made-up values suit their uses: a variance is positive, a token is inside its
// table, and two weights of one type differ.

// CHECK: result1: i1[] = 1
// CHECK: check passed: 'result0'
// CHECK-NOT: NaN

func.func @main(%tokens: tensor<64xi64>) -> (tensor<64xf32>, i1) {
  %table = arith.constant dense_resource<__elided__> : tensor<3xf32>
  %variance = arith.constant dense_resource<__elided__> : tensor<64xf32>
  %other = arith.constant dense_resource<__elided__> : tensor<64xf32>
  %epsilon = arith.constant 1.0e-5 : f32
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %empty = tensor.empty() : tensor<64xf32>
  %y = linalg.map ins(%tokens, %variance : tensor<64xi64>, tensor<64xf32>) outs(%empty : tensor<64xf32>)
      (%token: i64, %spread: f32, %unused: f32) {
    %row = arith.index_cast %token : i64 to index
    %inside = arith.cmpi ult, %row, %c3 : index
    cf.assert %inside, "no such token"
    %embedded = tensor.extract %table[%row] : tensor<3xf32>
    %positive = arith.addf %spread, %epsilon : f32
    %scale = math.rsqrt %positive : f32
    %scaled = arith.mulf %embedded, %scale : f32
    linalg.yield %scaled : f32
  }
  %first = tensor.extract %variance[%c0] : tensor<64xf32>
  %second = tensor.extract %other[%c0] : tensor<64xf32>
  %differ = arith.cmpf one, %first, %second : f32
  return %y, %differ : tensor<64xf32>, i1
}
