// RUN: memplan-opt %s -split-input-file -memplan-declare-pools=target=sm_80 -memplan-import -memplan-tile | FileCheck %s
// RUN: memplan-opt %s -split-input-file -memplan-declare-pools=target=sm_80 -memplan-import -memplan-tile=fuse=false | FileCheck %s --check-prefix=APART

// The fill, and the op after a reshape, join the product. The temporary is gone.
// CHECK-LABEL: func @epilogue
// CHECK-NOT: memplan.interval
// CHECK: gpu.launch_func @kernels::@contraction
// CHECK-NOT: gpu.launch_func
// CHECK: return
// APART-LABEL: func @epilogue
// APART: memplan.interval
// APART-COUNT-3: gpu.launch_func
func.func @epilogue(%a: memref<64x32xf32>, %b: memref<32x48xf32>, %c: memref<4x16x48xf32>) {
  %zero = arith.constant 0.0 : f32
  %t = memref.alloc() : memref<64x48xf32>
  linalg.fill ins(%zero : f32) outs(%t : memref<64x48xf32>)
  linalg.matmul ins(%a, %b : memref<64x32xf32>, memref<32x48xf32>) outs(%t : memref<64x48xf32>)
  %v = memref.expand_shape %t [[0, 1], [2]] output_shape [4, 16, 48] : memref<64x48xf32> into memref<4x16x48xf32>
  linalg.exp ins(%v : memref<4x16x48xf32>) outs(%c : memref<4x16x48xf32>)
  return
}

// -----

// Other blocks still read the factor that the second op overwrites.
// CHECK-LABEL: func @overwrites_a_factor
// CHECK: gpu.launch_func @kernels::@contraction
// CHECK: gpu.launch_func @kernels::@map
func.func @overwrites_a_factor(%a: memref<64x64xf32>, %b: memref<64x64xf32>, %t: memref<64x64xf32>) {
  linalg.matmul ins(%a, %b : memref<64x64xf32>, memref<64x64xf32>) outs(%t : memref<64x64xf32>)
  linalg.add ins(%t, %a : memref<64x64xf32>, memref<64x64xf32>) outs(%a : memref<64x64xf32>)
  return
}

// -----

// The same, where the two are different intervals in one place.
// CHECK-LABEL: func @lies_over_a_factor
// CHECK: gpu.launch_func @kernels::@contraction
// CHECK: gpu.launch_func @kernels::@map
func.func @lies_over_a_factor(%b: memref<64x64xf32>, %t: memref<64x64xf32>, %out: memref<64x64xf32>) {
  %a = memplan.interval @workspace : memref<64x64xf32>
  %u = memplan.interval @workspace over %a : memref<64x64xf32> : memref<64x64xf32>
  linalg.matmul ins(%a, %b : memref<64x64xf32>, memref<64x64xf32>) outs(%t : memref<64x64xf32>)
  linalg.add ins(%t, %a : memref<64x64xf32>, memref<64x64xf32>) outs(%u : memref<64x64xf32>)
  memref.copy %u, %out : memref<64x64xf32> to memref<64x64xf32>
  return
}
memplan.pool @workspace

// -----

// Another thread computes the element that the second op reads.
// CHECK-LABEL: func @shifted
// CHECK-COUNT-2: gpu.launch_func
func.func @shifted(%x: memref<65xf32>, %t: memref<65xf32>, %y: memref<64xf32>) {
  %head = memref.subview %t[0] [64] [1] : memref<65xf32> to memref<64xf32, strided<[1]>>
  %tail = memref.subview %t[1] [64] [1] : memref<65xf32> to memref<64xf32, strided<[1], offset: 1>>
  linalg.exp ins(%y : memref<64xf32>) outs(%head : memref<64xf32, strided<[1]>>)
  linalg.add ins(%head, %tail : memref<64xf32, strided<[1]>>, memref<64xf32, strided<[1], offset: 1>>)
      outs(%y : memref<64xf32>)
  return
}

// -----

// A row is read once, for its sum and for its division by that.
// CHECK-LABEL: func @normalise
// CHECK-NOT: memplan.interval
// CHECK: gpu.launch_func @kernels::@rows_8x128
// CHECK-NOT: gpu.launch_func
// CHECK: vector.load
// CHECK-NOT: .load
func.func @normalise(%x: memref<8x128xf32>, %y: memref<8x128xf32>) {
  %zero = arith.constant 0.0 : f32
  %sum = memref.alloc() : memref<8xf32>
  %wide = memref.alloc() : memref<8x128xf32>
  linalg.fill ins(%zero : f32) outs(%sum : memref<8xf32>)
  linalg.reduce { arith.addf } ins(%x : memref<8x128xf32>) outs(%sum : memref<8xf32>) dimensions = [1]
  linalg.broadcast ins(%sum : memref<8xf32>) outs(%wide : memref<8x128xf32>) dimensions = [1]
  linalg.div ins(%x, %wide : memref<8x128xf32>, memref<8x128xf32>) outs(%y : memref<8x128xf32>)
  return
}

// -----

// Nothing reads the index, so the maximum is an ordinary reduction.
// CHECK-LABEL: func @unused_index
// CHECK-NOT: memplan.interval
// CHECK: gpu.launch_func @kernels::@reduce_8x128
// CHECK-NOT: gpu.launch_func
// APART-LABEL: func @unused_index
// APART: gpu.launch_func @kernels::@search_8x128
func.func @unused_index(%x: memref<8x128xf32>, %top: memref<8xf32>) {
  %zero = arith.constant 0 : index
  %at = memref.alloc() : memref<8xindex>
  linalg.fill ins(%zero : index) outs(%at : memref<8xindex>)
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>,
                                   affine_map<(i, j) -> (i)>],
                  iterator_types = ["parallel", "reduction"]}
      ins(%x : memref<8x128xf32>) outs(%top, %at : memref<8xf32>, memref<8xindex>) {
  ^bb0(%in: f32, %best: f32, %where: index):
    %here = linalg.index 1 : index
    %max = arith.maximumf %in, %best : f32
    %wins = arith.cmpf ogt, %in, %best : f32
    %index = arith.select %wins, %here, %where : index
    linalg.yield %max, %index : f32, index
  }
  return
}

// -----

// The product moves past the small op, to meet the one that uses it.
// CHECK-LABEL: func @scaled
// CHECK: gpu.launch_func @kernels::@map_48
// CHECK: gpu.launch_func @kernels::@contraction
// CHECK-NOT: gpu.launch_func
func.func @scaled(%a: memref<64x32xf32>, %b: memref<32x48xf32>, %c: memref<64x48xf32>,
                  %scale: memref<48xf32>) {
  linalg.matmul ins(%a, %b : memref<64x32xf32>, memref<32x48xf32>) outs(%c : memref<64x48xf32>)
  linalg.rsqrt ins(%scale : memref<48xf32>) outs(%scale : memref<48xf32>)
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>],
                  iterator_types = ["parallel", "parallel"]}
      ins(%scale : memref<48xf32>) outs(%c : memref<64x48xf32>) {
  ^bb0(%factor: f32, %value: f32):
    %product = arith.mulf %factor, %value : f32
    linalg.yield %product : f32
  }
  return
}
