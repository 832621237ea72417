// RUN: memplan compile %s --shrink=none --emit=ptx -o - | FileCheck %s --check-prefix=PTX
// RUN: memplan run %s --shrink=none --device=sim | FileCheck %s

// A constant, a staged constant, a table in the workspace and one in shared
// memory each give one digit.

// PTX: .const .align 16 .b8 memplan_constants
// PTX-DAG: ld.const
// PTX-DAG: ld.global.nc

// CHECK: result0: i32[2] = 7531 8642

module attributes {gpu.container_module} {
  memplan.pool @workspace
  memplan.pool @constant space 4 capacity 65536
  memplan.pool @shared space 3 capacity 49152
  memplan.constant @ones in @constant : memref<2xi32, 4> = dense<[1, 2]> : tensor<2xi32>
  memplan.constant @tens in @constant : memref<2xi32, 4>
  memplan.appended @hundreds in @workspace : memref<2xi32> = dense<[500, 600]> : tensor<2xi32>
  memplan.appended @thousands in @shared : memref<2xi32, 3> = dense<[7000, 8000]> : tensor<2xi32>
  memref.global "private" constant @weights : memref<2xi32> = dense<[30, 40]>

  gpu.module @kernels {
    gpu.func @add(%out: memref<2xi32>) kernel {
      %i = gpu.thread_id x
      %ones = memplan.address_of @ones : memref<2xi32, 4>
      %tens = memplan.address_of @tens : memref<2xi32, 4>
      %hundreds = memplan.address_of @hundreds : memref<2xi32>
      %thousands = memplan.address_of @thousands : memref<2xi32, 3>
      %a = memref.load %ones[%i] : memref<2xi32, 4>
      %b = memref.load %tens[%i] : memref<2xi32, 4>
      %c = memref.load %hundreds[%i] : memref<2xi32>
      %d = memref.load %thousands[%i] : memref<2xi32, 3>
      %ab = arith.addi %a, %b : i32
      %cd = arith.addi %c, %d : i32
      %sum = arith.addi %ab, %cd : i32
      memref.store %sum, %out[%i] : memref<2xi32>
      gpu.return
    }
  }

  func.func @main() -> memref<2xi32> {
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %weights = memref.get_global @weights : memref<2xi32>
    %tens = memplan.address_of @tens : memref<2xi32, 4>
    memref.copy %weights, %tens : memref<2xi32> to memref<2xi32, 4>
    %out = memref.alloc() : memref<2xi32>
    gpu.launch_func @kernels::@add blocks in (%c1, %c1, %c1) threads in (%c2, %c1, %c1)
        args(%out : memref<2xi32>)
    return %out : memref<2xi32>
  }
}
