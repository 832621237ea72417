// RUN: memplan-opt %s --memplan-import-workgroup --memplan-assign --memplan-insert-barriers --memplan-verify \
// RUN:   | FileCheck %s --implicit-check-not=gpu.barrier
// RUN: not memplan-opt %s --memplan-import-workgroup --memplan-assign --memplan-verify 2>&1 \
// RUN:   | FileCheck %s --check-prefix=WITHOUT --implicit-check-not=error:
// WITHOUT-COUNT-8: error: [missing-barrier]

!tile = memref<32xf32, #gpu.address_space<workgroup>>

gpu.module @kernels {
  // CHECK:      memplan.summary @shared for @straight {{.*}} peak = 128
  // CHECK:      memref.store
  // CHECK-NEXT: gpu.barrier
  // CHECK-NEXT: memref.load
  // CHECK-NEXT: gpu.barrier
  // CHECK-NEXT: memref.store
  // CHECK-NEXT: memref.store
  // CHECK-NEXT: gpu.barrier
  // CHECK-NEXT: memref.store
  gpu.func @straight(%x: f32) workgroup(%a: !tile, %b: !tile, %c: !tile) kernel {
    %t = gpu.thread_id x
    memref.store %x, %a[%t] : !tile
    gpu.barrier
    %y = memref.load %a[%t] : !tile
    memref.store %y, %b[%t] : !tile
    memref.store %x, %b[%t] : !tile
    gpu.barrier
    memref.store %y, %c[%t] : !tile
    gpu.return
  }

  // CHECK-LABEL: gpu.func @outside_divergent_code
  // CHECK:      scf.if
  // CHECK-NEXT:   gpu.barrier
  // CHECK-NEXT:   scf.if
  gpu.func @outside_divergent_code(%x: f32, %uniform: i1) workgroup(%a: !tile, %b: !tile) kernel {
    %t = gpu.thread_id x
    %odd = arith.index_cast %t : index to i1
    memref.store %x, %a[%t] : !tile
    scf.if %uniform {
      scf.if %odd {
        memref.store %x, %b[%t] : !tile
      }
    }
    gpu.return
  }

  // CHECK-LABEL: gpu.func @outside_the_loop
  // CHECK:      gpu.barrier
  // CHECK-NEXT: scf.for
  gpu.func @outside_the_loop(%x: f32, %n: index) workgroup(%a: !tile, %b: !tile) kernel {
    %c1 = arith.constant 1 : index
    memref.store %x, %a[%n] : !tile
    scf.for %i = %c1 to %n step %c1 {
      memref.store %x, %b[%i] : !tile
    }
    gpu.return
  }

  // A sum that differs between threads does not make its loop divergent.
  // CHECK-LABEL: gpu.func @on_each_trip
  // CHECK:      gpu.barrier
  // CHECK-NEXT: memref.store
  // CHECK:      gpu.barrier
  // CHECK-NEXT: memref.store
  gpu.func @on_each_trip(%x: f32, %n: index) kernel {
    %t = gpu.thread_id x
    %c1 = arith.constant 1 : index
    %r = scf.for %i = %c1 to %n step %c1 iter_args(%sum = %x) -> f32 {
      %a = memref.alloc() : !tile
      %b = memref.alloc() : !tile
      memref.store %sum, %a[%t] : !tile
      %y = memref.load %a[%t] : !tile
      memref.store %y, %b[%t] : !tile
      scf.yield %y : f32
    }
    gpu.return
  }

  // Each trip has a buffer of its own, in the bytes of the last one.
  // CHECK-LABEL: gpu.func @made_anew
  // CHECK:      scf.for
  // CHECK:        gpu.barrier
  // CHECK-NEXT:   memref.store
  // CHECK-NEXT:   gpu.barrier
  gpu.func @made_anew(%x: f32, %n: index) kernel {
    %t = gpu.thread_id x
    %c1 = arith.constant 1 : index
    scf.for %i = %c1 to %n step %c1 {
      %a = memref.alloc() : !tile
      memref.store %x, %a[%t] : !tile
      gpu.barrier
      %y = memref.load %a[%i] : !tile
    }
    gpu.return
  }

  // CHECK-LABEL: gpu.func @branches
  // CHECK:      gpu.barrier
  // CHECK-NEXT: cf.cond_br
  gpu.func @branches(%x: f32) workgroup(%a: !tile, %b: !tile) kernel {
    %t = gpu.thread_id x
    %odd = arith.index_cast %t : index to i1
    memref.store %x, %a[%t] : !tile
    cf.cond_br %odd, ^some, ^all
  ^some:
    memref.store %x, %b[%t] : !tile
    cf.br ^all
  ^all:
    gpu.return
  }

  // CHECK: memplan.summary @shared for @exclusive {{.*}} peak = 128
  gpu.func @exclusive(%x: f32, %uniform: i1) workgroup(%a: !tile, %b: !tile) kernel {
    %t = gpu.thread_id x
    scf.if %uniform {
      memref.store %x, %a[%t] : !tile
    } else {
      memref.store %x, %b[%t] : !tile
    }
    gpu.return
  }

  // CHECK: memplan.summary @shared for @apart {{.*}} peak = 256
  gpu.func @apart(%x: f32, %n: index) workgroup(%a: !tile, %b: !tile) kernel {
    %t = gpu.thread_id x
    %odd = arith.index_cast %t : index to i1
    scf.if %odd {
      memref.store %x, %a[%t] : !tile
      memref.store %x, %b[%t] : !tile
    }
    gpu.return
  }
}
