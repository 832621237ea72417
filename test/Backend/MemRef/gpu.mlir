// RUN: memplan-opt %s --convert-memplan-to-memref | FileCheck %s --implicit-check-not=memplan

memplan.pool @shared space 3 capacity 1024
memplan.pool @device attributes {memplan.allocator = "gpu.alloc"}

gpu.module @kernels {
  // CHECK-LABEL: gpu.func @kernel
  // CHECK-SAME: workgroup(%[[SHARED:.*]] : memref<96xi8, #gpu.address_space<workgroup>> {llvm.align = 32 : i64})
  gpu.func @kernel() kernel {
    memplan.scope {
      // CHECK: %[[VIEW:.*]] = memref.view %[[SHARED]][%c64]
      // CHECK: memref.memory_space_cast %[[VIEW]] {{.*}} to memref<8xf32, 3>
      %tile = memplan.local @shared at 64 {alignment = 32} : memref<8xf32, 3>
    }
    gpu.return
  }
}

// CHECK-LABEL: func @launch
func.func @launch(%n: index) {
  // CHECK-NEXT: %[[ARENA:.*]] = gpu.alloc () : memref<32xi8>
  %a = memplan.interval @device at 0 : memref<8xf32>
  // CHECK: gpu.launch {{.*}} workgroup(%{{.*}} : memref<32xi8, #gpu.address_space<workgroup>>)
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    memplan.scope {
      %tile = memplan.local @shared at 0 : memref<8xf32, #gpu.address_space<workgroup>>
    }
    gpu.terminator
  }
  // CHECK: gpu.dealloc %[[ARENA]]
  return
}

// CHECK-LABEL: func @with_tokens
func.func @with_tokens(%x: f32) {
  // CHECK: gpu.alloc async
  %a = memplan.interval @device at 0 : memref<8xf32>
  %t = gpu.memset async %a, %x : memref<8xf32>, f32
  gpu.wait [%t]
  // CHECK: gpu.dealloc async
  return
}
