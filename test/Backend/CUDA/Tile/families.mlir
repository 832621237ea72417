// RUN: memplan-opt %s -split-input-file -memplan-declare-pools=target=sm_80 -memplan-import -memplan-tile | FileCheck %s

// A generic op with a transposed, extended factor is still a contraction.
// CHECK-LABEL: func @by_structure
// CHECK-NOT: linalg
// CHECK: gpu.func @contraction_64x96x32(
// CHECK-SAME: {llvm.align = 16 : i64, memplan.access = "read"}
// CHECK-SAME: family = "contraction"
// CHECK: memplan.local @shared pinned {{.*}}"row tiles"
// CHECK: nvgpu.device_async_copy
// CHECK: memplan.local @shared {{.*}}"result tile"
func.func @by_structure(%a: memref<32x64xf32>, %b: memref<96x32xf16>, %c: memref<64x96xf32>) {
  linalg.generic {indexing_maps = [affine_map<(k, m, n) -> (k, m)>,
                                   affine_map<(k, m, n) -> (n, k)>,
                                   affine_map<(k, m, n) -> (m, n)>],
                  iterator_types = ["reduction", "parallel", "parallel"]}
      ins(%a, %b : memref<32x64xf32>, memref<96x32xf16>) outs(%c : memref<64x96xf32>) {
  ^bb0(%x: f32, %y: f16, %sum: f32):
    %wide = arith.extf %y : f16 to f32
    %product = arith.mulf %wide, %x : f32
    %next = arith.addf %product, %sum : f32
    linalg.yield %next : f32
  }
  return
}

// -----

// CHECK-LABEL: func @half
// CHECK: family = "tensor-core contraction"
// CHECK-DAG: nvgpu.ldmatrix {{.*}}transpose = true
// CHECK-DAG: nvgpu.ldmatrix {{.*}}transpose = false
// CHECK-DAG: nvvm.mma.sync
func.func @half(%a: memref<64x64xbf16>, %b: memref<64x64xbf16>, %c: memref<64x64xbf16>) {
  linalg.matmul ins(%a, %b : memref<64x64xbf16>, memref<64x64xbf16>) outs(%c : memref<64x64xbf16>)
  return
}

// -----

// The pixels are the rows, and the window and the channels the depth.
// CHECK-LABEL: func @convolution
// CHECK: gpu.launch_func @kernels::@contraction_128x16x36
func.func @convolution(%x: memref<2x10x10x4xf32>, %w: memref<3x3x4x16xf32>, %y: memref<2x8x8x16xf32>) {
  linalg.conv_2d_nhwc_hwcf ins(%x, %w : memref<2x10x10x4xf32>, memref<3x3x4x16xf32>)
      outs(%y : memref<2x8x8x16xf32>)
  return
}

// -----

// CHECK-LABEL: func @matrix_vector
// CHECK: gpu.func @reduce_256x512
// CHECK-SAME: along rows
// CHECK: gpu.shuffle xor
// CHECK: gpu.func @reduce_512x256
// CHECK-SAME: along columns
func.func @matrix_vector(%a: memref<256x512xf32>, %x: memref<512xf32>, %y: memref<256xf32>) {
  linalg.matvec ins(%a, %x : memref<256x512xf32>, memref<512xf32>) outs(%y : memref<256xf32>)
  linalg.vecmat ins(%y, %a : memref<256xf32>, memref<256x512xf32>) outs(%x : memref<512xf32>)
  return
}

// -----

// CHECK-LABEL: func @pooling
// CHECK: family = "window"
// CHECK: memplan.local @shared
func.func @pooling(%x: memref<1x34x34x8xf32>, %window: memref<3x3xf32>, %y: memref<1x32x32x8xf32>) {
  linalg.pooling_nhwc_max ins(%x, %window : memref<1x34x34x8xf32>, memref<3x3xf32>)
      outs(%y : memref<1x32x32x8xf32>)
  return
}

// -----

// Equal kernels are emitted once, and an op with no trips not at all.
// CHECK-LABEL: func @repeated
// CHECK-COUNT-2: gpu.launch_func @kernels::@transpose_64x48 blocks
// CHECK-NOT: gpu.launch_func
// CHECK: gpu.func
// CHECK-NOT: gpu.func
func.func @repeated(%a: memref<48x64xf32>, %b: memref<64x48xf32>, %c: memref<48x64xf32>,
                    %none: memref<0xf32>) {
  linalg.transpose ins(%a : memref<48x64xf32>) outs(%b : memref<64x48xf32>) permutation = [1, 0]
  gpu.wait
  linalg.transpose ins(%c : memref<48x64xf32>) outs(%b : memref<64x48xf32>) permutation = [1, 0]
  linalg.exp ins(%none : memref<0xf32>) outs(%none : memref<0xf32>)
  return
}

// -----

// A view that starts between two vectors is read by single elements.
// CHECK-LABEL: func @misaligned
// CHECK: gpu.func @map_1024_and_1(
// CHECK: vector.load {{.*}}alignment = 16
// CHECK: scf.if
// CHECK-NOT: vector.load
func.func @misaligned(%a: memref<1028xf32>, %b: memref<1024xf32>, %c: memref<1024xf32>) {
  %even = memref.subview %a[4] [1024] [1] : memref<1028xf32> to memref<1024xf32, strided<[1], offset: 4>>
  %odd = memref.subview %a[1] [1024] [1] : memref<1028xf32> to memref<1024xf32, strided<[1], offset: 1>>
  memref.copy %even, %b : memref<1024xf32, strided<[1], offset: 4>> to memref<1024xf32>
  memref.copy %odd, %c : memref<1024xf32, strided<[1], offset: 1>> to memref<1024xf32>
  return
}

// -----

// The grid has one axis, which holds 2^31 - 1 blocks.
// CHECK-LABEL: func @many_tiles
// CHECK-DAG: %[[BLOCKS:.*]] = arith.constant 4194304 : index
// CHECK-DAG: %[[ONE:.*]] = arith.constant 1 : index
// CHECK: gpu.launch_func @kernels::@map_4294967296 blocks in (%[[BLOCKS]], %[[ONE]], %[[ONE]])
func.func @many_tiles(%x: f32, %y: memref<65536x65536xf32>) {
  linalg.fill ins(%x : f32) outs(%y : memref<65536x65536xf32>)
  return
}
