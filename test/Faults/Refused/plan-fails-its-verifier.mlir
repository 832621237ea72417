// RUN: rm -rf %t && mkdir %t && cd %S
// RUN: memplan run %s --device=cpu --dynamic-bound=64 --dynamic-size=9 --check > %t/log 2>&1
// RUN: memplan run %s --device=sim --target=sm_80 --dynamic-bound=64 --dynamic-size=9 --check > %t/log 2>&1

// The fault that this guards against:
// Masked attention from PyTorch, with a dynamic length. `in-place` makes a plan that memplan-verify
// refuses.

#map = affine_map<(d0) -> (d0)>
#map1 = affine_map<(d0, d1) -> (0, d1)>
#map2 = affine_map<(d0, d1) -> (d0, 0)>
#map3 = affine_map<(d0, d1) -> (d0, d1)>
#map4 = affine_map<(d0, d1) -> ()>
#map5 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map6 = affine_map<(d0, d1, d2, d3) -> (d2, d3)>
#map7 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>
#map8 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, 0)>
#map9 = affine_map<(d0, d1, d2, d3) -> ()>
module {
  func.func @main(%arg0: tensor<1x4x?x32xf32>, %arg1: tensor<1x4x64x32xf32>, %arg2: tensor<?xi64>) -> tensor<1x4x?x32xf32> {
    %c0_i64 = arith.constant 0 : i64
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 0xFF800000 : f32
    %true = arith.constant true
    %cst_1 = arith.constant dense<0.000000e+00> : tensor<f32>
    %cst_2 = arith.constant dense<0xFF800000> : tensor<f32>
    %cst_3 = arith.constant 0.42044820762685725 : f64
    %cst_4 = arith.constant 0xFFF0000000000000 : f64
    %dim = tensor.dim %arg0, %c2 : tensor<1x4x?x32xf32>
    %0 = arith.index_cast %dim : index to i64
    %1 = tensor.empty() : tensor<64xi64>
    %2 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel"]} outs(%1 : tensor<64xi64>) {
    ^bb0(%out: i64):
      %44 = linalg.index 0 : index
      %45 = arith.index_cast %44 : index to i64
      linalg.yield %45 : i64
    } -> tensor<64xi64>
    %expanded = tensor.expand_shape %2 [[0, 1]] output_shape [1, 64] : tensor<64xi64> into tensor<1x64xi64>
    %dim_5 = tensor.dim %arg2, %c0 : tensor<?xi64>
    %expanded_6 = tensor.expand_shape %arg2 [[0, 1]] output_shape [%dim_5, 1] : tensor<?xi64> into tensor<?x1xi64>
    %3 = tensor.empty(%dim_5) : tensor<?x64xi1>
    %4 = linalg.generic {indexing_maps = [#map1, #map2, #map3], iterator_types = ["parallel", "parallel"]} ins(%expanded, %expanded_6 : tensor<1x64xi64>, tensor<?x1xi64>) outs(%3 : tensor<?x64xi1>) {
    ^bb0(%in: i64, %in_13: i64, %out: i1):
      %44 = arith.cmpi sle, %in, %in_13 : i64
      linalg.yield %44 : i1
    } -> tensor<?x64xi1>
    %5 = tensor.empty(%dim_5) : tensor<?x64xf32>
    %6 = linalg.generic {indexing_maps = [#map3, #map4, #map4, #map3], iterator_types = ["parallel", "parallel"]} ins(%4, %cst_1, %cst_2 : tensor<?x64xi1>, tensor<f32>, tensor<f32>) outs(%5 : tensor<?x64xf32>) {
    ^bb0(%in: i1, %in_13: f32, %in_14: f32, %out: f32):
      %44 = arith.select %in, %in_13, %in_14 : f32
      linalg.yield %44 : f32
    } -> tensor<?x64xf32>
    %7 = tensor.empty(%dim) : tensor<1x4x?x32xf32>
    %8 = linalg.generic {indexing_maps = [#map5, #map5], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%arg0 : tensor<1x4x?x32xf32>) outs(%7 : tensor<1x4x?x32xf32>) {
    ^bb0(%in: f32, %out: f32):
      %44 = arith.truncf %cst_3 : f64 to f32
      %45 = arith.mulf %in, %44 : f32
      linalg.yield %45 : f32
    } -> tensor<1x4x?x32xf32>
    %9 = tensor.empty() : tensor<1x4x32x64xf32>
    %transposed = linalg.transpose ins(%arg1 : tensor<1x4x64x32xf32>) outs(%9 : tensor<1x4x32x64xf32>) permutation = [0, 1, 3, 2] 
    %10 = linalg.generic {indexing_maps = [#map5, #map5], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%transposed : tensor<1x4x32x64xf32>) outs(%9 : tensor<1x4x32x64xf32>) {
    ^bb0(%in: f32, %out: f32):
      %44 = arith.truncf %cst_3 : f64 to f32
      %45 = arith.mulf %in, %44 : f32
      linalg.yield %45 : f32
    } -> tensor<1x4x32x64xf32>
    %11 = arith.cmpi sge, %0, %c0_i64 : i64
    cf.assert %11, "unimplemented: dynamic negative broadcast sizes"
    %12 = tensor.empty(%dim) : tensor<1x4x?x32xf32>
    %13 = linalg.generic {indexing_maps = [#map5], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} outs(%12 : tensor<1x4x?x32xf32>) {
    ^bb0(%out: f32):
      %44 = linalg.index 1 : index
      %45 = linalg.index 2 : index
      %46 = linalg.index 3 : index
      %47 = arith.cmpi eq, %dim, %c1 : index
      %48 = arith.select %47, %c0, %45 : index
      %extracted = tensor.extract %8[%c0, %44, %48, %46] : tensor<1x4x?x32xf32>
      linalg.yield %extracted : f32
    } -> tensor<1x4x?x32xf32>
    %collapsed = tensor.collapse_shape %13 [[0, 1], [2], [3]] : tensor<1x4x?x32xf32> into tensor<4x?x32xf32>
    %collapsed_7 = tensor.collapse_shape %10 [[0, 1], [2], [3]] : tensor<1x4x32x64xf32> into tensor<4x32x64xf32>
    %14 = tensor.empty(%dim) : tensor<4x?x64xf32>
    %15 = linalg.fill ins(%cst : f32) outs(%14 : tensor<4x?x64xf32>) -> tensor<4x?x64xf32>
    %16 = linalg.batch_matmul ins(%collapsed, %collapsed_7 : tensor<4x?x32xf32>, tensor<4x32x64xf32>) outs(%15 : tensor<4x?x64xf32>) -> tensor<4x?x64xf32>
    %expanded_8 = tensor.expand_shape %16 [[0, 1], [2], [3]] output_shape [1, 4, %dim, 64] : tensor<4x?x64xf32> into tensor<1x4x?x64xf32>
    %17 = arith.cmpi eq, %dim, %dim_5 : index
    cf.assert %17, "mismatched size for broadcast"
    %18 = tensor.empty(%dim) : tensor<1x4x?x64xf32>
    %19 = linalg.generic {indexing_maps = [#map5, #map6, #map5], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_8, %6 : tensor<1x4x?x64xf32>, tensor<?x64xf32>) outs(%18 : tensor<1x4x?x64xf32>) {
    ^bb0(%in: f32, %in_13: f32, %out: f32):
      %44 = arith.addf %in, %in_13 : f32
      linalg.yield %44 : f32
    } -> tensor<1x4x?x64xf32>
    %20 = tensor.empty(%dim) : tensor<1x4x?xi64>
    %21 = linalg.fill ins(%c0_i64 : i64) outs(%20 : tensor<1x4x?xi64>) -> tensor<1x4x?xi64>
    %22 = tensor.empty(%dim) : tensor<1x4x?xf32>
    %23 = linalg.fill ins(%cst_0 : f32) outs(%22 : tensor<1x4x?xf32>) -> tensor<1x4x?xf32>
    %24:2 = linalg.generic {indexing_maps = [#map5, #map7, #map7], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%19 : tensor<1x4x?x64xf32>) outs(%23, %21 : tensor<1x4x?xf32>, tensor<1x4x?xi64>) {
    ^bb0(%in: f32, %out: f32, %out_13: i64):
      %44 = linalg.index 3 : index
      %45 = arith.index_cast %44 : index to i64
      %46 = arith.maximumf %in, %out : f32
      %47 = arith.cmpf ogt, %in, %out : f32
      %48 = arith.select %47, %45, %out_13 : i64
      linalg.yield %46, %48 : f32, i64
    } -> (tensor<1x4x?xf32>, tensor<1x4x?xi64>)
    %expanded_9 = tensor.expand_shape %24#0 [[0], [1], [2, 3]] output_shape [1, 4, %dim, 1] : tensor<1x4x?xf32> into tensor<1x4x?x1xf32>
    %25 = linalg.generic {indexing_maps = [#map5, #map8, #map5], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%19, %expanded_9 : tensor<1x4x?x64xf32>, tensor<1x4x?x1xf32>) outs(%18 : tensor<1x4x?x64xf32>) {
    ^bb0(%in: f32, %in_13: f32, %out: f32):
      %44 = arith.subf %in, %in_13 : f32
      linalg.yield %44 : f32
    } -> tensor<1x4x?x64xf32>
    %26 = linalg.generic {indexing_maps = [#map5, #map5], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%25 : tensor<1x4x?x64xf32>) outs(%18 : tensor<1x4x?x64xf32>) {
    ^bb0(%in: f32, %out: f32):
      %44 = math.exp %in : f32
      linalg.yield %44 : f32
    } -> tensor<1x4x?x64xf32>
    %27 = tensor.empty(%dim) : tensor<1x4x?x1xf32>
    %28 = linalg.fill ins(%cst : f32) outs(%27 : tensor<1x4x?x1xf32>) -> tensor<1x4x?x1xf32>
    %29 = linalg.generic {indexing_maps = [#map5, #map8], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%26 : tensor<1x4x?x64xf32>) outs(%28 : tensor<1x4x?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %44 = arith.addf %in, %out : f32
      linalg.yield %44 : f32
    } -> tensor<1x4x?x1xf32>
    %30 = linalg.generic {indexing_maps = [#map5, #map8, #map5], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%26, %29 : tensor<1x4x?x64xf32>, tensor<1x4x?x1xf32>) outs(%18 : tensor<1x4x?x64xf32>) {
    ^bb0(%in: f32, %in_13: f32, %out: f32):
      %44 = arith.divf %in, %in_13 : f32
      linalg.yield %44 : f32
    } -> tensor<1x4x?x64xf32>
    %31 = tensor.empty(%dim) : tensor<1x4x?x64xi1>
    %32 = linalg.generic {indexing_maps = [#map5, #map5], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%19 : tensor<1x4x?x64xf32>) outs(%31 : tensor<1x4x?x64xi1>) {
    ^bb0(%in: f32, %out: i1):
      %44 = arith.extf %in : f32 to f64
      %45 = arith.cmpf oeq, %44, %cst_4 : f64
      linalg.yield %45 : i1
    } -> tensor<1x4x?x64xi1>
    %33 = tensor.empty(%dim) : tensor<1x4x?x1xi1>
    %34 = linalg.fill ins(%true : i1) outs(%33 : tensor<1x4x?x1xi1>) -> tensor<1x4x?x1xi1>
    %35 = linalg.generic {indexing_maps = [#map5, #map8], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%32 : tensor<1x4x?x64xi1>) outs(%34 : tensor<1x4x?x1xi1>) {
    ^bb0(%in: i1, %out: i1):
      %44 = arith.andi %in, %out : i1
      linalg.yield %44 : i1
    } -> tensor<1x4x?x1xi1>
    %36 = arith.cmpi sge, %0, %c0_i64 : i64
    cf.assert %36, "negative values not allowed in new dimensions"
    %37 = tensor.empty(%dim) : tensor<1x4x?x64xf32>
    %38 = linalg.generic {indexing_maps = [#map9, #map5], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%cst_1 : tensor<f32>) outs(%37 : tensor<1x4x?x64xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<1x4x?x64xf32>
    cf.assert %true, "mismatched size for broadcast"
    %39 = linalg.generic {indexing_maps = [#map8, #map5, #map5, #map5], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%35, %38, %30 : tensor<1x4x?x1xi1>, tensor<1x4x?x64xf32>, tensor<1x4x?x64xf32>) outs(%18 : tensor<1x4x?x64xf32>) {
    ^bb0(%in: i1, %in_13: f32, %in_14: f32, %out: f32):
      %44 = arith.select %in, %in_13, %in_14 : f32
      linalg.yield %44 : f32
    } -> tensor<1x4x?x64xf32>
    cf.assert %11, "unimplemented: dynamic negative broadcast sizes"
    %40 = linalg.generic {indexing_maps = [#map5], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} outs(%18 : tensor<1x4x?x64xf32>) {
    ^bb0(%out: f32):
      %44 = linalg.index 1 : index
      %45 = linalg.index 2 : index
      %46 = linalg.index 3 : index
      %47 = arith.cmpi eq, %dim, %c1 : index
      %48 = arith.select %47, %c0, %45 : index
      %extracted = tensor.extract %39[%c0, %44, %48, %46] : tensor<1x4x?x64xf32>
      linalg.yield %extracted : f32
    } -> tensor<1x4x?x64xf32>
    %collapsed_10 = tensor.collapse_shape %40 [[0, 1], [2], [3]] : tensor<1x4x?x64xf32> into tensor<4x?x64xf32>
    %collapsed_11 = tensor.collapse_shape %arg1 [[0, 1], [2], [3]] : tensor<1x4x64x32xf32> into tensor<4x64x32xf32>
    %41 = tensor.empty(%dim) : tensor<4x?x32xf32>
    %42 = linalg.fill ins(%cst : f32) outs(%41 : tensor<4x?x32xf32>) -> tensor<4x?x32xf32>
    %43 = linalg.batch_matmul ins(%collapsed_10, %collapsed_11 : tensor<4x?x64xf32>, tensor<4x64x32xf32>) outs(%42 : tensor<4x?x32xf32>) -> tensor<4x?x32xf32>
    %expanded_12 = tensor.expand_shape %43 [[0, 1], [2], [3]] output_shape [1, 4, %dim, 32] : tensor<4x?x32xf32> into tensor<1x4x?x32xf32>
    return %expanded_12 : tensor<1x4x?x32xf32>
  }
}
