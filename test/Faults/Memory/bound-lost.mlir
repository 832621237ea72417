// RUN: rm -rf %t && mkdir %t && cd %S
// RUN: memplan plan %s --dynamic-bound=64 --require-planned > %t/log 2>&1

// The fault that this guards against:
// The bound does not get through the integer arithmetic of PyTorch's view().

#map = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map1 = affine_map<(d0, d1, d2) -> (d0, d1)>
#map2 = affine_map<(d0, d1, d2) -> (d0, d1, 0)>
module {
  func.func @main(%arg0: tensor<1x?x32xf32>) -> tensor<1x?x32xf32> {
    %c1_i64 = arith.constant 1 : i64
    %c0_i64 = arith.constant 0 : i64
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 0xFF800000 : f32
    %dim = tensor.dim %arg0, %c1 : tensor<1x?x32xf32>
    %0 = arith.index_cast %dim : index to i64
    %1 = tensor.empty(%dim) : tensor<1x32x?xf32>
    %transposed = linalg.transpose ins(%arg0 : tensor<1x?x32xf32>) outs(%1 : tensor<1x32x?xf32>) permutation = [0, 2, 1] 
    %2 = arith.cmpi sge, %0, %c0_i64 : i64
    cf.assert %2, "unimplemented: dynamic negative broadcast sizes"
    %3 = tensor.empty(%dim) : tensor<1x?x32xf32>
    %4 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel", "parallel", "parallel"]} outs(%3 : tensor<1x?x32xf32>) {
    ^bb0(%out: f32):
      %39 = linalg.index 1 : index
      %40 = linalg.index 2 : index
      %41 = arith.cmpi eq, %dim, %c1 : index
      %42 = arith.select %41, %c0, %39 : index
      %extracted = tensor.extract %arg0[%c0, %42, %40] : tensor<1x?x32xf32>
      linalg.yield %extracted : f32
    } -> tensor<1x?x32xf32>
    cf.assert %2, "unimplemented: dynamic negative broadcast sizes"
    %5 = tensor.empty(%dim) : tensor<1x32x?xf32>
    %6 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel", "parallel", "parallel"]} outs(%5 : tensor<1x32x?xf32>) {
    ^bb0(%out: f32):
      %39 = linalg.index 1 : index
      %40 = linalg.index 2 : index
      %41 = arith.cmpi eq, %dim, %c1 : index
      %42 = arith.select %41, %c0, %40 : index
      %extracted = tensor.extract %transposed[%c0, %39, %42] : tensor<1x32x?xf32>
      linalg.yield %extracted : f32
    } -> tensor<1x32x?xf32>
    %7 = tensor.empty(%dim, %dim) : tensor<1x?x?xf32>
    %8 = linalg.fill ins(%cst : f32) outs(%7 : tensor<1x?x?xf32>) -> tensor<1x?x?xf32>
    %9 = linalg.batch_matmul ins(%4, %6 : tensor<1x?x32xf32>, tensor<1x32x?xf32>) outs(%8 : tensor<1x?x?xf32>) -> tensor<1x?x?xf32>
    %10 = arith.cmpi slt, %0, %c0_i64 : i64
    %11 = arith.select %10, %c1_i64, %0 : i64
    %12 = arith.extui %10 : i1 to i64
    %13 = arith.muli %11, %0 : i64
    %14 = arith.addi %12, %c1_i64 : i64
    %15 = arith.select %10, %c1_i64, %13 : i64
    %16 = arith.select %10, %14, %12 : i64
    %17 = arith.cmpi sle, %16, %c1_i64 : i64
    cf.assert %17, "must have at most one inferred (negative) dimension"
    %18 = arith.muli %0, %0 : i64
    %19 = arith.divsi %18, %15 : i64
    %20 = arith.select %10, %19, %0 : i64
    %from_elements = tensor.from_elements %c1_i64, %20, %20 : tensor<3xi64>
    %reshape = tensor.reshape %9(%from_elements) : (tensor<1x?x?xf32>, tensor<3xi64>) -> tensor<1x?x?xf32>
    %21 = arith.index_cast %20 : i64 to index
    %22 = tensor.empty(%21) : tensor<1x?xi64>
    %23 = linalg.fill ins(%c0_i64 : i64) outs(%22 : tensor<1x?xi64>) -> tensor<1x?xi64>
    %24 = tensor.empty(%21) : tensor<1x?xf32>
    %25 = linalg.fill ins(%cst_0 : f32) outs(%24 : tensor<1x?xf32>) -> tensor<1x?xf32>
    %26:2 = linalg.generic {indexing_maps = [#map, #map1, #map1], iterator_types = ["parallel", "parallel", "reduction"]} ins(%reshape : tensor<1x?x?xf32>) outs(%25, %23 : tensor<1x?xf32>, tensor<1x?xi64>) {
    ^bb0(%in: f32, %out: f32, %out_2: i64):
      %39 = linalg.index 2 : index
      %40 = arith.index_cast %39 : index to i64
      %41 = arith.maximumf %in, %out : f32
      %42 = arith.cmpf ogt, %in, %out : f32
      %43 = arith.select %42, %40, %out_2 : i64
      linalg.yield %41, %43 : f32, i64
    } -> (tensor<1x?xf32>, tensor<1x?xi64>)
    %expanded = tensor.expand_shape %26#0 [[0], [1, 2]] output_shape [1, %21, 1] : tensor<1x?xf32> into tensor<1x?x1xf32>
    %27 = tensor.empty(%21, %21) : tensor<1x?x?xf32>
    %28 = linalg.generic {indexing_maps = [#map, #map2, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%reshape, %expanded : tensor<1x?x?xf32>, tensor<1x?x1xf32>) outs(%27 : tensor<1x?x?xf32>) {
    ^bb0(%in: f32, %in_2: f32, %out: f32):
      %39 = arith.subf %in, %in_2 : f32
      linalg.yield %39 : f32
    } -> tensor<1x?x?xf32>
    %29 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%28 : tensor<1x?x?xf32>) outs(%27 : tensor<1x?x?xf32>) {
    ^bb0(%in: f32, %out: f32):
      %39 = math.exp %in : f32
      linalg.yield %39 : f32
    } -> tensor<1x?x?xf32>
    %30 = tensor.empty(%21) : tensor<1x?x1xf32>
    %31 = linalg.fill ins(%cst : f32) outs(%30 : tensor<1x?x1xf32>) -> tensor<1x?x1xf32>
    %32 = linalg.generic {indexing_maps = [#map, #map2], iterator_types = ["parallel", "parallel", "reduction"]} ins(%29 : tensor<1x?x?xf32>) outs(%31 : tensor<1x?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %39 = arith.addf %in, %out : f32
      linalg.yield %39 : f32
    } -> tensor<1x?x1xf32>
    %33 = linalg.generic {indexing_maps = [#map, #map2, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%29, %32 : tensor<1x?x?xf32>, tensor<1x?x1xf32>) outs(%27 : tensor<1x?x?xf32>) {
    ^bb0(%in: f32, %in_2: f32, %out: f32):
      %39 = arith.divf %in, %in_2 : f32
      linalg.yield %39 : f32
    } -> tensor<1x?x?xf32>
    cf.assert %2, "unimplemented: dynamic negative broadcast sizes"
    cf.assert %2, "unimplemented: dynamic negative broadcast sizes"
    %34 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel", "parallel", "parallel"]} outs(%7 : tensor<1x?x?xf32>) {
    ^bb0(%out: f32):
      %39 = linalg.index 1 : index
      %40 = linalg.index 2 : index
      %41 = arith.cmpi eq, %21, %c1 : index
      %42 = arith.select %41, %c0, %39 : index
      %43 = arith.select %41, %c0, %40 : index
      %extracted = tensor.extract %33[%c0, %42, %43] : tensor<1x?x?xf32>
      linalg.yield %extracted : f32
    } -> tensor<1x?x?xf32>
    cf.assert %17, "must have at most one inferred (negative) dimension"
    %reshape_1 = tensor.reshape %34(%from_elements) : (tensor<1x?x?xf32>, tensor<3xi64>) -> tensor<1x?x?xf32>
    cf.assert %2, "unimplemented: dynamic negative broadcast sizes"
    %35 = arith.cmpi eq, %20, %0 : i64
    cf.assert %35, "mismatching contracting dimension"
    %36 = tensor.empty(%21) : tensor<1x?x32xf32>
    %37 = linalg.fill ins(%cst : f32) outs(%36 : tensor<1x?x32xf32>) -> tensor<1x?x32xf32>
    %38 = linalg.batch_matmul ins(%reshape_1, %4 : tensor<1x?x?xf32>, tensor<1x?x32xf32>) outs(%37 : tensor<1x?x32xf32>) -> tensor<1x?x32xf32>
    return %38 : tensor<1x?x32xf32>
  }
}
