// A table that spills from constant memory still reaches its kernel, with its value.
// RUN: memplan run %s --device=sim --output=%t.npy 2>&1 | FileCheck %s
// RUN: %python -c "import sys; print(*memoryview(open(sys.argv[1], 'rb').read()[-16:]).cast('f'))" %t.npy \
// RUN:   | FileCheck %s --check-prefix=SUMS
// CHECK: appended @more, spilled from the full pool @constant
// SUMS: 11.0 21.0 31.0 41.0

module attributes {gpu.container_module} {
  memplan.pool @constant space 4 capacity 65536
  gpu.module @kernels {
    memplan.constant @full in @constant : memref<16384xf32, 4> = dense<1.0> : tensor<16384xf32>
    memplan.appended @more in @constant : memref<4xf32, 4> = dense<[10.0, 20.0, 30.0, 40.0]> : tensor<4xf32>
    gpu.func @add(%out: memref<4xf32>) kernel {
      %t = gpu.thread_id x
      %full = memplan.address_of @full : memref<16384xf32, 4>
      %more = memplan.address_of @more : memref<4xf32, 4>
      %x = memref.load %full[%t] : memref<16384xf32, 4>
      %y = memref.load %more[%t] : memref<4xf32, 4>
      %sum = arith.addf %x, %y : f32
      memref.store %sum, %out[%t] : memref<4xf32>
      gpu.return
    }
  }
  func.func @main() -> memref<4xf32> {
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %out = memref.alloc() : memref<4xf32>
    gpu.launch_func @kernels::@add blocks in (%c1, %c1, %c1) threads in (%c4, %c1, %c1) args(%out : memref<4xf32>)
    return %out : memref<4xf32>
  }
}
