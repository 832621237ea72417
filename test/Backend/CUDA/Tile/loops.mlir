// Each function is checked for how it is mapped, and then run against the CPU.
//
// RUN: memplan-opt %s -memplan-declare-pools=target=sm_80 -memplan-import -memplan-tile \
// RUN:   | FileCheck %s --implicit-check-not=affine.for
// RUN: split-file --leading-lines %s %t
// RUN: export MEMPLAN_CUDA_ROOT=/none
// RUN: memplan run %t/flat.mlir --device=sim --check
// RUN: memplan run %t/overlapping.mlir --device=sim --check
// RUN: memplan run %t/prefix.mlir --device=sim --check
// RUN: memplan run %t/private.mlir --device=sim --check
// RUN: memplan run %t/steps.mlir --device=sim --check
// RUN: memplan run %t/scalars.mlir --device=sim --check
// RUN: memplan run %t/dynamic.mlir --device=sim --check

//--- flat.mlir
// Rows of 50 elements do not meet, so all 7 x 50 trips are threads.
// CHECK-LABEL: func @flat
// CHECK: %[[BLOCKS:.*]] = arith.constant 3 : index
// CHECK: gpu.launch_func {{.*}} blocks in (%[[BLOCKS]],
func.func @flat(%x: memref<7x50xf32>, %y: memref<350xf32>) {
  affine.for %i = 0 to 7 {
    affine.for %j = 0 to 50 {
      %v = affine.load %x[%i, %j] : memref<7x50xf32>
      affine.store %v, %y[%i * 50 + %j] : memref<350xf32>
    }
  }
  return
}

//--- overlapping.mlir
// Rows of 51 do, so they take turns, and one block shares out each.
// CHECK-LABEL: func @overlapping
// CHECK: %[[BLOCKS:.*]] = arith.constant 1 : index
// CHECK: gpu.launch_func {{.*}} blocks in (%[[BLOCKS]],
func.func @overlapping(%x: memref<7x51xf32>, %y: memref<351xf32>) {
  affine.for %i = 0 to 7 {
    affine.for %j = 0 to 51 {
      %v = affine.load %x[%i, %j] : memref<7x51xf32>
      affine.store %v, %y[%i * 50 + %j] : memref<351xf32>
    }
  }
  return
}

//--- prefix.mlir
// Each trip needs the last one's result.
// CHECK-LABEL: func @prefix
// CHECK: gpu.launch_func {{.*}} blocks in (%c1{{[_0-9]*}}, {{.*}} threads in (%c1{{[_0-9]*}},
func.func @prefix(%x: memref<300xf32>) {
  affine.for %i = 1 to 300 {
    %a = affine.load %x[%i - 1] : memref<300xf32>
    %b = affine.load %x[%i] : memref<300xf32>
    %sum = arith.addf %a, %b : f32
    affine.store %sum, %x[%i] : memref<300xf32>
  }
  return
}

//--- private.mlir
// Each trip overwrites the temporary first, so each block has its own.
// CHECK-LABEL: func @private
// CHECK-NOT: memplan.interval
// CHECK: %[[BLOCKS:.*]] = arith.constant 5 : index
// CHECK: gpu.launch_func {{.*}} blocks in (%[[BLOCKS]],
func.func @private(%x: memref<5x200xf32>, %y: memref<5x200xf32>, %first: memref<5xf32>) {
  %row = memref.alloc() : memref<200xf32>
  affine.for %i = 0 to 5 {
    affine.for %j = 0 to 200 {
      %v = affine.load %x[%i, %j] : memref<5x200xf32>
      affine.store %v, %row[%j] : memref<200xf32>
    }
    %head = affine.load %row[0] : memref<200xf32>
    affine.store %head, %first[%i] : memref<5xf32>
    affine.for %j = 0 to 200 {
      %v = affine.load %row[199 - %j] : memref<200xf32>
      %w = arith.subf %v, %head : f32
      affine.store %w, %y[%i, %j] : memref<5x200xf32>
    }
  }
  return
}

//--- steps.mlir
// Time stays on the host, around a launch for each sweep.
// CHECK-LABEL: func @steps
// CHECK: scf.for
// CHECK-COUNT-2: gpu.launch_func
func.func @steps(%a: memref<5002xf32>, %b: memref<5002xf32>) {
  affine.for %t = 0 to 3 {
    affine.for %i = 1 to 5001 {
      %left = affine.load %a[%i - 1] : memref<5002xf32>
      %right = affine.load %a[%i + 1] : memref<5002xf32>
      %sum = arith.addf %left, %right : f32
      affine.store %sum, %b[%i] : memref<5002xf32>
    }
    affine.parallel (%i) = (1) to (5001) {
      %v = affine.load %b[%i] : memref<5002xf32>
      affine.store %v, %a[%i] : memref<5002xf32>
    }
  }
  return
}

//--- scalars.mlir
// A loop's result, and stray loads and stores, never come to the host.
// CHECK-LABEL: func @scalars
// CHECK-NOT: memref.{{load|store}}
// CHECK: return
func.func @scalars(%x: memref<40xf32>, %y: memref<40xf32>, %cell: memref<f32>) {
  %zero = arith.constant 0.0 : f32
  %total = affine.for %i = 0 to 40 iter_args(%sum = %zero) -> f32 {
    %v = affine.load %x[%i] : memref<40xf32>
    %next = arith.addf %sum, %v : f32
    affine.yield %next : f32
  }
  linalg.fill ins(%total : f32) outs(%y : memref<40xf32>)
  %old = memref.load %cell[] : memref<f32>
  %new = arith.mulf %old, %total : f32
  memref.store %new, %cell[] : memref<f32>
  return
}

//--- dynamic.mlir
// CHECK-LABEL: func @dynamic
// CHECK-NOT: scf.forall
// CHECK: gpu.launch_func
func.func @dynamic(%x: memref<?x3xf32>, %y: memref<3x?xf32>) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %x, %c0 : memref<?x3xf32>
  scf.forall (%i, %j) = (1, 0) to (%n, 3) step (2, 1) {
    %v = memref.load %x[%i, %j] : memref<?x3xf32>
    memref.store %v, %y[%j, %i] : memref<3x?xf32>
  }
  return
}
