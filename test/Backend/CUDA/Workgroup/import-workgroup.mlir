// RUN: memplan-opt %s --memplan-import-workgroup --verify-diagnostics | FileCheck %s

!tile = memref<32xf32, #gpu.address_space<workgroup>>
!small = memref<8xf32, #gpu.address_space<workgroup>>

// CHECK: memplan.pool @shared space #gpu.address_space<workgroup> granule 16 capacity 232448

// CHECK-LABEL: func @launch
// CHECK:       gpu.launch {{.*}}) private(
// CHECK-NEXT:    memplan.scope {
// CHECK-NEXT:      memplan.local @shared : memref<32xf32
// CHECK-NEXT:      memplan.local @shared {alignment = 64 : i64, label = "staged"} : memref<8xf32
// CHECK-NEXT:      memref.store
// CHECK-NEXT:    }
func.func @launch(%n: index, %x: f32) {
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n)
             workgroup(%a: !tile) private(%own: memref<1xf32, #gpu.address_space<private>>) {
    %b = memref.alloc() {alignment = 64, memplan.name = "staged"} : !small
    memref.store %x, %a[%tx] : !tile
    memref.dealloc %b : !small
    gpu.terminator
  }
  return
}

gpu.module @kernels {
  // CHECK-LABEL: gpu.func @attributes
  // CHECK-SAME:    workgroup(%{{.*}} : memref<32xf32, #gpu.address_space<workgroup>> {memplan.unplanned = "mine"})
  // CHECK:         memplan.local @shared pinned {alignment = 128 : i64}
  // CHECK:         affine.store
  gpu.func @attributes(%x: f32) workgroup(
      %a: !tile {llvm.align = 128 : i32, memplan.no_reuse},
      %b: !tile {memplan.unplanned = "mine"}) kernel {
    %t = gpu.thread_id x
    %first = gpu.subgroup_broadcast %t, first_active_lane : index
    affine.store %x, %a[symbol(%first)] : !tile
    gpu.return
  }

  // No barrier could part %a from %b. %c and %d are live together anyway.
  // CHECK-LABEL: gpu.func @divergent
  // CHECK:         memplan.local @shared : memref<32xf32
  // CHECK-NEXT:    memplan.local @shared pinned : memref<8xf32
  // CHECK-NEXT:    memplan.local @shared :
  // CHECK-NEXT:    memplan.local @shared :
  gpu.func @divergent(%x: f32) workgroup(%a: !tile, %b: !small, %c: !tile, %d: !tile) kernel {
    %t = gpu.thread_id x
    %odd = arith.index_cast %t : index to i1
    scf.if %odd {
      memref.store %x, %a[%t] : !tile
    } else {
      memref.store %x, %b[%t] : !small
    }
    scf.if %odd {
      memref.store %x, %c[%t] : !tile
      memref.store %x, %d[%t] : !tile
    }
    memref.copy %c, %d : !tile to !tile
    gpu.return
  }

  // Once some threads may have returned, the rest never all meet again.
  // CHECK-LABEL: gpu.func @early_return
  // CHECK:         scf.execute_region
  // CHECK:           scf.yield
  // CHECK:           memplan.local @shared :
  // CHECK-NEXT:      memplan.local @shared pinned
  // CHECK:           scf.yield
  // CHECK:         gpu.return
  gpu.func @early_return(%x: f32) workgroup(%a: !tile, %b: !tile) kernel {
    %t = gpu.thread_id x
    %odd = arith.index_cast %t : index to i1
    cf.cond_br %odd, ^leave, ^stay
  ^leave:
    gpu.return
  ^stay:
    memref.store %x, %a[%t] : !tile
    memref.store %x, %b[%t] : !tile
    gpu.return
  }

  // CHECK-LABEL: gpu.func @affine_with_branches
  // CHECK-NOT:     memplan.local
  // expected-remark @+1 {{workgroup buffers are not packed: it mixes affine ops with branches}}
  gpu.func @affine_with_branches(%x: f32) workgroup(%a: !tile) kernel {
    cf.br ^next
  ^next:
    affine.store %x, %a[0] : !tile
    gpu.return
  }
}
