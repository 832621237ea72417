// RUN: memplan run %s --device=sim --input=3 --input=1 | FileCheck %s
// RUN: not memplan run %s --device=sim --input=4 --input=1 2>&1 | FileCheck %s --check-prefix=KERNEL
// RUN: not memplan run %s --device=sim --input=3 --input=0 2>&1 | FileCheck %s --check-prefix=HOST

// The thread stops at its assertion, so the load is never out of bounds.

// CHECK: result0: i32[] = 40

module attributes {gpu.container_module} {
  memref.global "private" constant @table : memref<4xi32> = dense<[10, 20, 30, 40]>

  gpu.module @kernels {
    gpu.func @gather(%table: memref<4xi32>, %i: index, %out: memref<i32>) kernel {
      %c0 = arith.constant 0 : index
      %c4 = arith.constant 4 : index
      %thread = gpu.thread_id x
      %isFirst = arith.cmpi eq, %thread, %c0 : index
      scf.if %isFirst {
        %inside = arith.cmpi ult, %i, %c4 : index
        // KERNEL: error: {{.*}}no such row (at assertions.mlir:[[#@LINE+1]]:9)
        cf.assert %inside, "no such row"
        %x = memref.load %table[%i] : memref<4xi32>
        memref.store %x, %out[] : memref<i32>
      }
      gpu.return
    }
  }

  func.func @main(%i: index, %allowed: i1) -> memref<i32> {
    %c1 = arith.constant 1 : index
    %c32 = arith.constant 32 : index
    // HOST: error: {{.*}}not {} allowed (at assertions.mlir:[[#@LINE+1]]:5)
    cf.assert %allowed, "not {} allowed"
    %table = memref.get_global @table : memref<4xi32>
    %out = memref.alloc() : memref<i32>
    gpu.launch_func @kernels::@gather blocks in (%c1, %c1, %c1) threads in (%c32, %c1, %c1)
        args(%table : memref<4xi32>, %i : index, %out : memref<i32>)
    return %out : memref<i32>
  }
}
