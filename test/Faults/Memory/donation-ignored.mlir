// RUN: rm -rf %t && mkdir %t && cd %S
// RUN: memplan-opt %s --memplan-plan=donate=0 > %t/log 2>&1
// RUN: grep -qzP 'return %%arg0' %t/log

// The fault that this guards against:
// The donated cache is not updated in place, and nothing says so.

#map = affine_map<(d0) -> (d0)>
#map1 = affine_map<(d0) -> (0)>
#map2 = affine_map<(d0, d1, d2, d3) -> (d2, 0)>
#map3 = affine_map<(d0, d1, d2, d3) -> (d0, d1, 0, d3)>
#map4 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
module {
  func.func @main(%arg0: tensor<1x2x512x32xf32>, %arg1: tensor<1x2x1x32xf32>, %arg2: tensor<1xi64>) -> tensor<1x2x512x32xf32> {
    %0 = tensor.empty() : tensor<512xi64>
    %1 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel"]} outs(%0 : tensor<512xi64>) {
    ^bb0(%out: i64):
      %6 = linalg.index 0 : index
      %7 = arith.index_cast %6 : index to i64
      linalg.yield %7 : i64
    } -> tensor<512xi64>
    %2 = tensor.empty() : tensor<512xi1>
    %3 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel"]} ins(%1, %arg2 : tensor<512xi64>, tensor<1xi64>) outs(%2 : tensor<512xi1>) {
    ^bb0(%in: i64, %in_0: i64, %out: i1):
      %6 = arith.cmpi eq, %in, %in_0 : i64
      linalg.yield %6 : i1
    } -> tensor<512xi1>
    %expanded = tensor.expand_shape %3 [[0, 1]] output_shape [512, 1] : tensor<512xi1> into tensor<512x1xi1>
    %4 = tensor.empty() : tensor<1x2x512x32xf32>
    %5 = linalg.generic {indexing_maps = [#map2, #map3, #map4, #map4], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded, %arg1, %arg0 : tensor<512x1xi1>, tensor<1x2x1x32xf32>, tensor<1x2x512x32xf32>) outs(%4 : tensor<1x2x512x32xf32>) {
    ^bb0(%in: i1, %in_0: f32, %in_1: f32, %out: f32):
      %6 = arith.select %in, %in_0, %in_1 : f32
      linalg.yield %6 : f32
    } -> tensor<1x2x512x32xf32>
    return %5 : tensor<1x2x512x32xf32>
  }
}
