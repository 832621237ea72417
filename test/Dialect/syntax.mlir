// RUN: memplan-opt %s | memplan-opt | FileCheck %s
// RUN: memplan-opt %s --mlir-print-op-generic | memplan-opt | FileCheck %s
// RUN: memplan-opt %s --emit-bytecode | memplan-opt | FileCheck %s

// CHECK: memplan.pool @workspace granule 16 base 4096 format <bits = 32>
memplan.pool @workspace format <bits = 32> base 4096 granule 16
// CHECK: memplan.pool @shared space #gpu.address_space<workgroup> capacity 49152
memplan.pool @shared space #gpu.address_space<workgroup> capacity 49152
// CHECK: memplan.pool @constant space 4 : i64 capacity 65536 format <max = 65535, last_byte>
memplan.pool @constant space 4 capacity 65536 format <last_byte, max = 65535>
// CHECK: memplan.pool @staging host
memplan.pool @staging host

// CHECK: memplan.constant @taps in @constant at 0 : memref<2xf32, 4> = dense<[2.500000e-01, 7.500000e-01]>
memplan.constant @taps in @constant at 0 : memref<2xf32, 4> = dense<[0.25, 0.75]> : tensor<2xf32>
// CHECK: memplan.constant @staged in @constant : memref<2xf32, 4>
memplan.constant @staged in @constant : memref<2xf32, 4>
// CHECK: memplan.appended @map in @workspace at 4096 {alignment = 128 : i64} : memref<128xi8>
memplan.appended @map in @workspace at 4096 {alignment = 128} : memref<128xi8>

// CHECK: memplan.summary @workspace for @intervals {appended = 128 : i64, live_bound = 4000 : i64, optimal, peak = 4096 : i64}
memplan.summary @workspace for @intervals {peak = 4096, live_bound = 4000, appended = 128, optimal}
// CHECK: memplan.summary @constant {peak = 8 : i64}
memplan.summary @constant {peak = 8}

// CHECK-LABEL: func @intervals
func.func @intervals(%n: index, %last: memref<8xf32>) {
  // CHECK: %[[A:.*]] = memplan.interval @workspace at 256 {alignment = 64 : i64, label = "a"} : memref<8x8xf32>
  %a = memplan.interval @workspace at 256 {alignment = 64, label = "a"} : memref<8x8xf32>
  // CHECK: memplan.interval @workspace over %[[A]] : memref<8x8xf32> : memref<64xi32>
  %b = memplan.interval @workspace over %a : memref<8x8xf32> : memref<64xi32>
  // CHECK: memplan.interval @workspace sizes(%arg0) bounds [32, 8] : memref<?x8xf32>
  %c = memplan.interval @workspace sizes(%n) bounds [32, 8] : memref<?x8xf32>
  // CHECK: memplan.interval @workspace slots 4 slot %arg0 : memref<8xf32>
  %d = memplan.interval @workspace slots 4 slot %n : memref<8xf32>
  // CHECK: memplan.interval @workspace slots 2 avoiding(%arg1 : memref<8xf32>) : memref<8xf32>
  %e = memplan.interval @workspace slots 2 avoiding(%last : memref<8xf32>) : memref<8xf32>
  // CHECK: memplan.contains @workspace, %arg1 : memref<8xf32>
  %planned = memplan.contains @workspace, %last : memref<8xf32>
  // CHECK: memplan.frame @workspace at 0 for @descriptors bytes 64
  memplan.frame @workspace at 0 for @descriptors bytes 64
  return
}

// CHECK-LABEL: func @descriptors
func.func @descriptors(%a: memref<64x64xf32>, %x: f32) {
  // CHECK: memplan.descriptor %arg0 format <bits = 24, unit = 32, origin = 4096, signed> : memref<64x64xf32>
  %field = memplan.descriptor %a format <bits = 24, signed, origin = 4096, unit = 32> : memref<64x64xf32>
  // CHECK: memplan.tensor_map %arg0 box [8, 32] swizzle 128 in @map : memref<64x64xf32> -> memref<128xi8>
  %map = memplan.tensor_map %a box [8, 32] swizzle 128 in @map : memref<64x64xf32> -> memref<128xi8>
  // CHECK: %[[TEXTURE:.*]] = memplan.texture %arg0 linear : memref<64x64xf32>
  %texture = memplan.texture %a linear : memref<64x64xf32>
  // CHECK: memplan.sample %[[TEXTURE]][%arg1, %arg1]
  %value = memplan.sample %texture[%x, %x]
  return
}

// A kernel finds pools and constants in the module around its own.
gpu.module @kernels {
  // CHECK-LABEL: gpu.func @locals
  gpu.func @locals(%i: index) kernel {
    // CHECK: memplan.address_of @taps : memref<2xf32, 4>
    %taps = memplan.address_of @taps : memref<2xf32, 4>
    // CHECK: memplan.scope -> f32 {
    %x = memplan.scope -> f32 {
      // CHECK: memplan.local @shared at 0 pinned : memref<32xf32, 3>
      %tile = memplan.local @shared at 0 pinned : memref<32xf32, 3>
      %y = memref.load %tile[%i] : memref<32xf32, 3>
      // CHECK: memplan.yield %{{.*}} : f32
      memplan.yield %y : f32
    }
    gpu.return
  }
}
