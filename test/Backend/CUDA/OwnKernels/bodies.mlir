// RUN: memplan-opt %s --memplan-check-contracts --split-input-file \
// RUN:   --verify-diagnostics=only-expected | FileCheck %s

// An allocation takes the alignment that its kernel needs. A write that only
// may reach an argument is not held against it.

// CHECK: memref.alloc() {alignment = 128 : i64}
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @fine(%x: memref<8xf32> {memplan.access = "read", llvm.align = 128},
                   %y: memref<8xf32> {memplan.access = "write"}, %which: i1) kernel {
      %i = gpu.thread_id x
      %value = memref.load %x[%i] : memref<8xf32>
      %either = arith.select %which, %x, %y : memref<8xf32>
      memref.store %value, %either[%i] : memref<8xf32>
      gpu.return
    }
  }
  func.func @main(%y: memref<8xf32>, %n: index, %which: i1) {
    %x = memref.alloc() : memref<8xf32>
    gpu.launch_func @kernels::@fine blocks in (%n, %n, %n) threads in (%n, %n, %n)
        args(%x : memref<8xf32>, %y : memref<8xf32>, %which : i1)
    return
  }
}

// -----

gpu.module @kernels {
  gpu.func @writes(%x: memref<8xf32> {memplan.access = "read"}, %value: f32) kernel {
    %i = gpu.thread_id x
    %view = memref.cast %x : memref<8xf32> to memref<?xf32>
    // expected-error @below {{[contract-mismatch] argument 0 of kernel 'writes' is declared read-only, but is written here}}
    memref.store %value, %view[%i] : memref<?xf32>
    gpu.return
  }
  func.func @peek(%x: memref<f32>) -> f32 {
    // expected-error @below {{argument 1 of kernel 'reads' is declared write-only, but is read here}}
    %value = memref.load %x[] : memref<f32>
    return %value : f32
  }
  gpu.func @reads(%n: index, %x: memref<f32> {memplan.access = "write"}) kernel {
    %value = func.call @peek(%x) : (memref<f32>) -> f32
    gpu.return
  }
}

// -----

module attributes {gpu.container_module} {
  memref.global "private" constant @weights : memref<8xf32> = dense<1.0>
  gpu.module @kernels {
    gpu.func @wide(%x: memref<4xf32, strided<[1], offset: 1>> {llvm.align = 16}) kernel {
      gpu.return
    }
    gpu.func @update(%x: memref<8xf32> {memplan.access = "readwrite"}) kernel {
      gpu.return
    }
    gpu.func @shared(%x: memref<8xf32, 3>) kernel {
      gpu.return
    }
  }
  func.func @main(%n: index, %tile: memref<8xf32, 3>) {
    %weights = memref.get_global @weights : memref<8xf32>
    %part = memref.subview %weights[1] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1], offset: 1>>
    // expected-error @below {{must be aligned to 16 bytes, but starts 1 elements of 4 bytes into its buffer}}
    gpu.launch_func @kernels::@wide blocks in (%n, %n, %n) threads in (%n, %n, %n)
        args(%part : memref<4xf32, strided<[1], offset: 1>>)
    // expected-error @below {{is written, but is given the constant @weights}}
    gpu.launch_func @kernels::@update blocks in (%n, %n, %n) threads in (%n, %n, %n)
        args(%weights : memref<8xf32>)
    // expected-error @below {{but the host can pass only global memory}}
    gpu.launch_func @kernels::@shared blocks in (%n, %n, %n) threads in (%n, %n, %n)
        args(%tile : memref<8xf32, 3>)
    return
  }
}
