// RUN: memplan-opt %s --convert-memplan-to-nvvm=chip=sm_80 | FileCheck %s

module attributes {gpu.container_module} {
  memplan.pool @workspace
  gpu.module @kernels {
    // The placed ranges are disjoint at every launch.
    // CHECK: llvm.func @apart(%{{.*}}: !llvm.ptr {llvm.align = 16 : i64, llvm.noalias, llvm.readonly}, %{{.*}}: !llvm.ptr {llvm.noalias})
    // CHECK-SAME: nvvm.maxntid = array<i32: 8, 1, 1>
    gpu.func @apart(%in: memref<8xf32> {llvm.align = 16}, %out: memref<8xf32>) kernel {
      %i = gpu.thread_id x
      %x = memref.load %in[%i] : memref<8xf32>
      memref.store %x, %out[%i] : memref<8xf32>
      gpu.return
    }

    // One launch is given two intervals with the same bytes.
    // CHECK: llvm.func @in_place(%{{.*}}: !llvm.ptr {llvm.readonly}, %{{.*}}: !llvm.ptr)
    gpu.func @in_place(%in: memref<8xf32>, %out: memref<8xf32>) kernel {
      %i = gpu.thread_id x
      %x = memref.load %in[%i] : memref<8xf32>
      memref.store %x, %out[%i] : memref<8xf32>
      gpu.return
    }

    // A select may be either buffer.
    // CHECK: llvm.func @chosen(%{{.*}}: !llvm.ptr {llvm.readonly}, %{{.*}}: !llvm.ptr)
    gpu.func @chosen(%in: memref<8xf32>, %out: memref<8xf32>) kernel {
      %i = gpu.thread_id x
      %x = memref.load %in[%i] : memref<8xf32>
      memref.store %x, %out[%i] : memref<8xf32>
      gpu.return
    }

    // A pointer, one size and one stride. The index is narrow only inside.
    // CHECK: llvm.func @narrow(%{{.*}}: !llvm.ptr {llvm.noalias}, %{{.*}}: i64, %{{.*}}: i64, %[[N:.*]]: i64)
    // CHECK: llvm.trunc %[[N]] : i64 to i32
    // CHECK: llvm.add {{.*}} overflow<nsw> : i32
    gpu.func @narrow(%out: memref<?xf32, strided<[?], offset: ?>>, %n: index) kernel
        attributes {memplan.index_bits = 32} {
      %zero = arith.constant 0.0 : f32
      %i = gpu.thread_id x
      %j = arith.addi %i, %n : index
      memref.store %zero, %out[%j] : memref<?xf32, strided<[?], offset: ?>>
      gpu.return
    }

    // An index in memory has 64 bits.
    // CHECK: llvm.func @stores_index
    // CHECK: llvm.store {{.*}} : i64, !llvm.ptr
    gpu.func @stores_index(%out: memref<8xindex>) kernel attributes {memplan.index_bits = 32} {
      %i = gpu.thread_id x
      memref.store %i, %out[%i] : memref<8xindex>
      gpu.return
    }
  }

  memplan.summary @workspace for @main {peak = 64}

  // CHECK: llvm.func @memplan_host_entry(%{{.*}}: !llvm.ptr)
  func.func @main(%x: memref<8xf32>, %which: i1) {
    %c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index
    %a = memplan.interval @workspace at 0 : memref<8xf32>
    %b = memplan.interval @workspace at 32 : memref<8xf32>
    gpu.launch_func @kernels::@apart blocks in (%c1, %c1, %c1) threads in (%c8, %c1, %c1)
        args(%x : memref<8xf32>, %a : memref<8xf32>)
    gpu.launch_func @kernels::@apart blocks in (%c1, %c1, %c1) threads in (%c8, %c1, %c1)
        args(%a : memref<8xf32>, %b : memref<8xf32>)
    gpu.launch_func @kernels::@in_place blocks in (%c1, %c1, %c1) threads in (%c8, %c1, %c1)
        args(%a : memref<8xf32>, %b : memref<8xf32>)
    %c = memplan.interval @workspace at 32 over %b : memref<8xf32> : memref<8xf32>
    gpu.launch_func @kernels::@in_place blocks in (%c1, %c1, %c1) threads in (%c8, %c1, %c1)
        args(%b : memref<8xf32>, %c : memref<8xf32>)
    %either = arith.select %which, %a, %c : memref<8xf32>
    gpu.launch_func @kernels::@chosen blocks in (%c1, %c1, %c1) threads in (%c8, %c1, %c1)
        args(%either : memref<8xf32>, %a : memref<8xf32>)
    %view = memref.cast %a : memref<8xf32> to memref<?xf32, strided<[?], offset: ?>>
    gpu.launch_func @kernels::@narrow blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
        args(%view : memref<?xf32, strided<[?], offset: ?>>, %c1 : index)
    return
  }
}
