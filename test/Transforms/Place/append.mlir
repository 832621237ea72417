// RUN: memplan-opt %s --split-input-file --memplan-append --verify-diagnostics | FileCheck %s
// RUN: memplan-opt %s --split-input-file --memplan-append --memplan-append --verify-diagnostics | FileCheck %s

// Storage persists, so it lies above the buffers of every entry.
// CHECK-LABEL: func @small
// CHECK: memplan.tensor_map {{.*}} in @tensor_map :
// CHECK: memplan.tensor_map {{.*}} in @[[SECOND:tensor_map_[0-9]+]] :
// CHECK: memplan.summary @workspace for @small {alignment = 128 : i64, appended = 1152 : i64, peak = 256 : i64}
// CHECK: memplan.summary @workspace for @large {alignment = 128 : i64, appended = 400 : i64, peak = 1008 : i64}
// CHECK: memplan.appended @table in @workspace at 1008
// CHECK: memplan.appended @tensor_map in @workspace at 1152 {alignment = 128
// CHECK: memplan.appended @[[SECOND]] in @workspace at 1280
memplan.pool @workspace granule 16
func.func @small() {
  %a = memplan.interval @workspace at 0 : memref<8x8xf32>
  %0 = memplan.tensor_map %a box [4, 4] : memref<8x8xf32> -> memref<128xi8>
  %1 = memplan.tensor_map %a box [8, 8] : memref<8x8xf32> -> memref<128xi8>
  return
}
memplan.summary @workspace for @small {peak = 256}
func.func @large() { return }
memplan.summary @workspace for @large {peak = 1008}
memplan.appended @table in @workspace : memref<24xi8>

// -----

// Constants that fill 64 KiB exactly survive one more.
// CHECK: memplan.appended @more in @workspace at 0 : memref<4xf32> = dense<2.0
// CHECK: memplan.constant @full in @constant at 0
// CHECK: gpu.func @kernel(%{{.*}}: memref<f32>, %[[TABLE:.*]]: memref<4xf32>)
// CHECK:   %[[HALF:.*]] = memref.subview %[[TABLE]][2] [2] [1] : memref<4xf32> to memref<2xf32, strided<[1], offset: 2>>
// CHECK:   memref.load %[[HALF]]
// CHECK: %[[MORE:.*]] = memplan.address_of @more : memref<4xf32>
// CHECK: gpu.launch_func {{.*}} args(%{{.*}} : memref<f32>, %[[MORE]] : memref<4xf32>)
// CHECK: memplan.summary @workspace for @main {alignment = 4 : i64, appended = 16 : i64, peak = 0 : i64}
module attributes {gpu.container_module} {
  memplan.pool @workspace
  memplan.pool @constant space 4 capacity 65536
  gpu.module @kernels {
    memplan.constant @full in @constant : memref<16384xf32, 4> = dense<1.0> : tensor<16384xf32>
    // expected-remark @+1 {{appended @more, spilled from the full pool @constant, goes to pool @workspace}}
    memplan.appended @more in @constant : memref<4xf32, 4> = dense<2.0> : tensor<4xf32>
    gpu.func @kernel(%out: memref<f32>) kernel {
      %c0 = arith.constant 0 : index
      %more = memplan.address_of @more : memref<4xf32, 4>
      %half = memref.subview %more[2] [2] [1] : memref<4xf32, 4> to memref<2xf32, strided<[1], offset: 2>, 4>
      %x = memref.load %half[%c0] : memref<2xf32, strided<[1], offset: 2>, 4>
      memref.store %x, %out[] : memref<f32>
      gpu.return
    }
  }
  func.func @main(%out: memref<f32>) {
    %c1 = arith.constant 1 : index
    gpu.launch_func @kernels::@kernel blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1) args(%out : memref<f32>)
    return
  }
}

// -----

// Shared memory lasts for one kernel, so other kernels' buffers do not count.
// CHECK: memplan.appended @flag in @shared at 16
// CHECK: memplan.summary @shared for @user {alignment = 8 : i64, appended = 8 : i64, peak = 16 : i64}
// CHECK: memplan.summary @shared for @other {peak = 100 : i64}
memplan.pool @shared space 3 capacity 100
gpu.module @kernels {
  memplan.appended @flag in @shared : memref<i64, 3>
  gpu.func @user() kernel {
    %flag = memplan.address_of @flag : memref<i64, 3>
    gpu.return
  }
  memplan.summary @shared for @user {peak = 16}
  gpu.func @other() kernel { gpu.return }
  memplan.summary @shared for @other {peak = 100}
}

// -----

memplan.pool @workspace
// expected-note @+1 {{the limit of 100 bytes is the capacity of pool @scratch}}
memplan.pool @scratch space 3 granule 10 base 5 capacity 100
memplan.summary @scratch {peak = 75}
// expected-error @+3 {{[local-capacity-exceeded] appended @tile needs 21 bytes, 30 after rounding to 10, at offset 75 from base 5; 25 remain}}
// expected-note @+2 {{tile smaller}}
// expected-note @+1 {{it cannot spill to global memory: each block writes a copy of its own}}
memplan.appended @tile in @scratch : memref<21xi8, 3>

// -----

memplan.pool @workspace
// expected-note @+1 {{the limit of 0 bytes}}
memplan.pool @constant space 4 capacity 0
// expected-error @+2 {{[local-capacity-exceeded] constant @taps needs 4 bytes at offset 0; 0 remain}}
// expected-note @+1 {{tile smaller}}
memplan.constant @taps in @constant : memref<f32, 4> = dense<1.0> : tensor<f32>
func.func private @filter(memref<f32, 4>)
func.func @main() {
  %taps = memplan.address_of @taps : memref<f32, 4>
  // expected-note @+1 {{it cannot spill to global memory: this use depends on its memory space}}
  call @filter(%taps) : (memref<f32, 4>) -> ()
  return
}

// -----

memplan.pool @workspace
memplan.appended @early in @workspace : memref<4xi8>
func.func @main() {
  // expected-error @+1 {{has no offset, so nothing can be appended to its pool}}
  %a = memplan.interval @workspace : memref<4xi8>
  return
}
