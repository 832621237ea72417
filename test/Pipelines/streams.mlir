// The verifier accepts the reuse that the planner finds along a stream.
// RUN: memplan-opt %s '--memplan-plan=shrink=none require-planned' | FileCheck %s

// CHECK-LABEL: func @one_stream_through_a_loop
// CHECK: gpu.alloc async {{.*}} : memref<16xi8>
// CHECK-NOT: gpu.alloc
func.func @one_stream_through_a_loop(%x: f32, %n: index, %out: memref<4xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %t0 = gpu.wait async
  %last = scf.for %i = %c0 to %n step %c1 iter_args(%t = %t0) -> !gpu.async.token {
    %a, %t1 = gpu.alloc async [%t] () : memref<4xf32>
    %t2 = gpu.memset async [%t1] %a, %x : memref<4xf32>, f32
    %t3 = gpu.memcpy async [%t2] %out, %a : memref<4xf32>, memref<4xf32>
    %t4 = gpu.dealloc async [%t3] %a : memref<4xf32>
    %b, %t5 = gpu.alloc async [%t4] () : memref<4xf32>
    %t6 = gpu.memset async [%t5] %b, %x : memref<4xf32>, f32
    %t7 = gpu.memcpy async [%t6] %out, %b : memref<4xf32>, memref<4xf32>
    %t8 = gpu.dealloc async [%t7] %b : memref<4xf32>
    scf.yield %t8 : !gpu.async.token
  }
  gpu.wait [%last]
  return
}

// CHECK-LABEL: func @two_streams
// CHECK: gpu.alloc async {{.*}} : memref<32xi8>
func.func @two_streams(%x: f32, %p: memref<4xf32>, %q: memref<4xf32>) {
  %s = gpu.wait async
  %a, %s1 = gpu.alloc async [%s] () : memref<4xf32>
  %s2 = gpu.memset async [%s1] %a, %x : memref<4xf32>, f32
  %s3 = gpu.memcpy async [%s2] %p, %a : memref<4xf32>, memref<4xf32>
  %s4 = gpu.dealloc async [%s3] %a : memref<4xf32>
  %t = gpu.wait async
  %b, %t1 = gpu.alloc async [%t] () : memref<4xf32>
  %t2 = gpu.memset async [%t1] %b, %x : memref<4xf32>, f32
  %t3 = gpu.memcpy async [%t2] %q, %b : memref<4xf32>, memref<4xf32>
  %t4 = gpu.dealloc async [%t3] %b : memref<4xf32>
  gpu.wait [%s4, %t4]
  return
}
