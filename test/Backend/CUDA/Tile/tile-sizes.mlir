// RUN: memplan-opt %s -split-input-file -verify-diagnostics -memplan-declare-pools=target=sm_90 -memplan-tile | FileCheck %s

// CHECK-LABEL: func @roomy
// CHECK: memplan.can_shrink, memplan.kernel = {family = "contraction", tile = "128x128x16, 64x64 a warp; split 1"}
func.func @roomy(%a: memref<4096x4096xf32>, %b: memref<4096x4096xf32>, %c: memref<4096x4096xf32>) {
  linalg.matmul ins(%a, %b : memref<4096x4096xf32>, memref<4096x4096xf32>) outs(%c : memref<4096x4096xf32>)
  return
}

// -----

// A kernel that has spilled gets fewer accumulators.
// CHECK-LABEL: func @spilled
// CHECK: x16, 32x64 a warp
module attributes {memplan.spilled = {contraction_4096x4096x4096 = 1 : i64}} {
  func.func @spilled(%a: memref<4096x4096xf32>, %b: memref<4096x4096xf32>, %c: memref<4096x4096xf32>) {
    linalg.matmul ins(%a, %b : memref<4096x4096xf32>, memref<4096x4096xf32>) outs(%c : memref<4096x4096xf32>)
    return
  }
}

// -----

// Two stages of 8 x (68 + 64) floats are the most that 9000 bytes hold.
// CHECK-LABEL: func @cramped
// CHECK: tile = "64x64x8,
memplan.pool @shared space #gpu.address_space<workgroup> capacity 9000
func.func @cramped(%a: memref<4096x4096xf32>, %b: memref<4096x4096xf32>, %c: memref<4096x4096xf32>) {
  linalg.matmul ins(%a, %b : memref<4096x4096xf32>, memref<4096x4096xf32>) outs(%c : memref<4096x4096xf32>)
  return
}

// -----

// expected-note @below {{the limit of 100 bytes is the capacity of pool @shared}}
memplan.pool @shared space #gpu.address_space<workgroup> capacity 100
func.func @too_small(%a: memref<64x64xf32>, %b: memref<64x64xf32>, %c: memref<64x64xf32>) {
  // expected-error @below {{[local-capacity-exceeded] the smallest tile needs 2048 bytes}}
  // expected-note @below {{}}
  linalg.matmul ins(%a, %b : memref<64x64xf32>, memref<64x64xf32>) outs(%c : memref<64x64xf32>)
  return
}

// -----

// A thin product is split, and its partial sums are an ordinary interval.
// CHECK-LABEL: func @thin
// CHECK: %[[SUMS:.*]] = memplan.interval @workspace {{.*}}"partial sums"
// CHECK: gpu.launch_func @kernels::@contraction_64x64x65536 {{.*}}%[[SUMS]]
// CHECK: gpu.launch_func @kernels::@combine_4096x{{.*}}%[[SUMS]]
func.func @thin(%a: memref<64x65536xf32>, %b: memref<65536x64xf32>, %c: memref<64x64xf32>) {
  linalg.matmul ins(%a, %b : memref<64x65536xf32>, memref<65536x64xf32>) outs(%c : memref<64x64xf32>)
  return
}

// -----

// It is not where that would raise the peak of live bytes.
// CHECK-LABEL: func @thin_at_the_peak
// CHECK-NOT: partial sums
// CHECK: split 1"
memplan.pool @workspace
func.func @thin_at_the_peak(%b: memref<65536x64xf32>, %c: memref<64x64xf32>) {
  %a = memplan.interval @workspace : memref<64x65536xf32>
  linalg.matmul ins(%a, %b : memref<64x65536xf32>, memref<65536x64xf32>) outs(%c : memref<64x64xf32>)
  return
}

// -----

// CHECK-LABEL: func @tensor_maps
// CHECK: memplan.tensor_map %arg0 box [128, 64] swizzle 128
// CHECK: memplan.tensor_map %arg1 box [64, 64] swizzle 128
// CHECK: nvgpu.tma.async.load
// CHECK-NOT: nvgpu.device_async_copy
func.func @tensor_maps(%a: memref<4096x4096xf16>, %b: memref<4096x4096xf16>, %c: memref<4096x4096xf32>) {
  linalg.matmul ins(%a, %b : memref<4096x4096xf16>, memref<4096x4096xf16>) outs(%c : memref<4096x4096xf32>)
  return
}
