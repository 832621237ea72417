// RUN: memplan-opt %s --memplan-place=chip=sm_80 --convert-memplan-to-nvvm | FileCheck %s
// RUN: memplan compile %s --emit=ptx -o - | FileCheck %s --check-prefix=PTX
// RUN: memplan run %s --device=sim | FileCheck %s --check-prefix=VALUES

// Stock MLIR lowers dynamic shared memory to an internal array of no size. The
// PTX then has no `.extern .shared`, and LLVM drops the second load of %a[%i].

// CHECK: llvm.mlir.global external @memplan_shared() {addr_space = 3 : i32, alignment = 16 : i64} : !llvm.array<0 x i8>
// CHECK-NOT: llvm.mlir.global {{.*}}addr_space = 3

// PTX: .extern .shared .align 16 .b8 memplan_shared[];
// PTX: .entry reload
// PTX: .maxntid 1, 1, 1
// PTX-COUNT-2: ld.shared.b32 {{.*}}+16]

// The planned buffer and the launch's own bytes do not overlap.
// VALUES: result0: i32[3] = 1 2 7

module attributes {gpu.container_module} {
  memplan.pool @shared space #gpu.address_space<workgroup> capacity 49152
  gpu.module @kernels {
    gpu.func @reload(%out: memref<3xi32>, %i: index) kernel {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      %one = arith.constant 1 : i32
      %two = arith.constant 2 : i32
      %seven = arith.constant 7 : i32
      %bytes = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
      %a = memref.view %bytes[%c0][] : memref<?xi8, #gpu.address_space<workgroup>>
          to memref<4xi32, #gpu.address_space<workgroup>>
      memplan.scope {
        %planned = memplan.local @shared : memref<4xi32, #gpu.address_space<workgroup>>
        memref.store %seven, %planned[%i] : memref<4xi32, #gpu.address_space<workgroup>>
        memref.store %one, %a[%c0] : memref<4xi32, #gpu.address_space<workgroup>>
        %first = memref.load %a[%i] : memref<4xi32, #gpu.address_space<workgroup>>
        memref.store %two, %a[%c0] : memref<4xi32, #gpu.address_space<workgroup>>
        %second = memref.load %a[%i] : memref<4xi32, #gpu.address_space<workgroup>>
        %kept = memref.load %planned[%c0] : memref<4xi32, #gpu.address_space<workgroup>>
        memref.store %first, %out[%c0] : memref<3xi32>
        memref.store %second, %out[%c1] : memref<3xi32>
        memref.store %kept, %out[%c2] : memref<3xi32>
      }
      gpu.return
    }
  }

  func.func @main() -> memref<3xi32> {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %bytes = arith.constant 16 : i32
    %out = memref.alloc() : memref<3xi32>
    gpu.launch_func @kernels::@reload blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
        dynamic_shared_memory_size %bytes args(%out : memref<3xi32>, %c0 : index)
    return %out : memref<3xi32>
  }
}
