// RUN: memplan-opt %s --split-input-file --memplan-import | FileCheck %s

// CHECK: memplan.pool @workspace
// CHECK: memplan.pool @pool space 1
// CHECK-LABEL: func @temporaries_and_results
func.func @temporaries_and_results() -> memref<4xf32> {
  // CHECK-NEXT: memplan.interval @workspace {alignment = 64 : i64, label = "q", no_reuse} : memref<4xf32>
  %a = memref.alloc() {alignment = 64, memplan.name = "q", memplan.no_reuse} : memref<4xf32>
  // CHECK-NEXT: memplan.interval @pool : memref<4xf32, 1>
  %b = memref.alloc() : memref<4xf32, 1>
  // CHECK-NEXT: memref.alloc() : memref<4xf32>
  %result = memref.alloc() : memref<4xf32>
  // CHECK-NEXT: memref.copy
  memref.copy %a, %result : memref<4xf32> to memref<4xf32>
  memref.dealloc %a : memref<4xf32>
  // CHECK-NEXT: return
  return %result : memref<4xf32>
}

// -----

memplan.pool @workspace
memplan.pool @staging host
// CHECK-LABEL: func @named_pool
func.func @named_pool() {
  // CHECK: memplan.interval @staging
  %a = memref.alloc() {memplan.pool = @staging} : memref<4xf32>
  return
}

// -----

// CHECK-LABEL: func @alignment_that_aliases_rely_on
func.func @alignment_that_aliases_rely_on(%i: index) {
  // CHECK: memplan.interval @workspace {alignment = 8 : i64} : memref<64xi8>
  %bytes = memref.alloc() : memref<64xi8>
  %doubles = memref.view %bytes[%i][] : memref<64xi8> to memref<4xf64>
  // CHECK: memplan.interval @workspace {alignment = 16 : i64} : memref<4xf32>
  %floats = memref.alloc() : memref<4xf32>
  %aligned = memref.assume_alignment %floats, 16 : memref<4xf32>
  return
}

// -----

// CHECK-LABEL: func @proven_bounds
func.func @proven_bounds(%n: index, %x: memref<?x8xf32> {memplan.bounds = array<i64: 32, 8>}) {
  // CHECK: cf.assert %{{.*}}, "[out-of-bounds] dimension 0 of argument 1 of @proven_bounds is above its declared bound of 32"
  // CHECK-NOT: cf.assert
  %c0 = arith.constant 0 : index
  %c100 = arith.constant 100 : index
  %tile = affine.min affine_map<(n) -> (n, 16)>(%n)
  // CHECK: bounds [16, 4]
  %a = memref.alloc(%tile) : memref<?x4xf32>
  %rows = memref.dim %x, %c0 : memref<?x8xf32>
  %twice = arith.addi %rows, %rows : index
  // CHECK: bounds [64]
  %b = memref.alloc(%twice) : memref<?xf32>
  %rest = arith.remui %n, %c100 : index
  // CHECK: bounds [99]
  %c = memref.alloc(%rest) : memref<?xf32>
  return
}

// CHECK-LABEL: func @declared_bound
func.func @declared_bound(%n: index) {
  // CHECK: %[[FITS:.*]] = arith.cmpi ule, %arg0, %c128
  // CHECK-NEXT: cf.assert %[[FITS]]
  // CHECK-NEXT: bounds [128]
  %a = memref.alloc(%n) {memplan.bounds = array<i64: 128>} : memref<?xf32>
  return
}

// -----

// CHECK-LABEL: func @parallel_iterations
func.func @parallel_iterations(%x: f32) {
  // CHECK: scf.forall
  scf.forall (%i, %j) in (3, 4) {
    // CHECK: memplan.interval @workspace slots 12 slot %
    %a = memref.alloc() : memref<f32>
    memref.store %x, %a[] : memref<f32>
  }
  // CHECK: affine.parallel
  affine.parallel (%i) = (2) to (9) step (3) {
    // CHECK: memplan.interval @workspace slots 3 slot %
    %a = memref.alloc() : memref<f32>
    memref.store %x, %a[] : memref<f32>
  }
  return
}

// -----

// CHECK-LABEL: func @freed_on_some_paths
func.func @freed_on_some_paths(%c: i1, %owned: memref<4xf32>) {
  %a = memref.alloc() : memref<4xf32>
  // CHECK: %[[EITHER:.*]] = arith.select
  %either = arith.select %c, %a, %owned : memref<4xf32>
  // CHECK: %[[PLANNED:.*]] = memplan.contains @workspace, %[[EITHER]]
  // CHECK: %[[HEAP:.*]] = arith.xori %[[PLANNED]], %true
  // CHECK: scf.if %[[HEAP]] {
  // CHECK-NEXT: memref.dealloc %[[EITHER]]
  memref.dealloc %either : memref<4xf32>
  return
}

// CHECK-LABEL: func @clone_and_ownership
func.func @clone_and_ownership(%c: i1, %x: memref<4xf32>) {
  // CHECK: %[[COPY:.*]] = memplan.interval
  // CHECK: memref.copy %arg1, %[[COPY]]
  %copy = bufferization.clone %x : memref<4xf32> to memref<4xf32>
  // CHECK: bufferization.dealloc (%[[COPY]] : memref<4xf32>) if (%false)
  bufferization.dealloc (%copy : memref<4xf32>) if (%c)
  return
}

// -----

// CHECK: memplan.pool @device attributes {memplan.allocator = "gpu.alloc"}
// CHECK-LABEL: func @device_memory
func.func @device_memory(%x: f32) {
  // CHECK-NEXT: %[[T0:.*]] = gpu.wait async
  %t0 = gpu.wait async
  // CHECK-NEXT: memplan.interval @device
  %a, %t1 = gpu.alloc async [%t0] () : memref<4xf32>
  // CHECK-NEXT: %[[T2:.*]] = gpu.memset async [%[[T0]]]
  %t2 = gpu.memset async [%t1] %a, %x : memref<4xf32>, f32
  %t3 = gpu.dealloc async [%t2] %a : memref<4xf32>
  // CHECK-NEXT: gpu.wait [%[[T2]]]
  gpu.wait [%t3]
  return
}

// -----

func.func private @reads(memref<4xf32> {memplan.access = "read"})
// CHECK-LABEL: func @declared_access
func.func @declared_access() {
  // CHECK: memplan.interval
  %a = memref.alloc() : memref<4xf32>
  call @reads(%a) : (memref<4xf32>) -> ()
  return
}
