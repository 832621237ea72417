// RUN: memplan-opt %s --memplan-inline-calls | FileCheck %s
// RUN: memplan-opt %s --memplan-inline-calls=all | FileCheck %s --check-prefix=ALL

// CHECK-NOT: @makes
func.func private @makes(%c: i1) -> memref<f32> {
  %a = memref.alloc() : memref<f32>
  cf.cond_br %c, ^done, ^done
^done:
  return %a : memref<f32>
}

// CHECK: func private @scratch
// ALL-NOT: @scratch
func.func private @scratch(%n: index) {
  affine.for %i = 0 to %n {
    %a = memref.alloc() : memref<f32>
  }
  return
}

// CHECK-LABEL: func @plain_call_stays
func.func @plain_call_stays(%n: index) {
  // CHECK-NEXT: call @scratch
  call @scratch(%n) : (index) -> ()
  return
}

// CHECK-LABEL: func @returned_buffer
func.func @returned_buffer(%c: i1) {
  scf.if %c {
    // CHECK: scf.execute_region
    // CHECK-NEXT: memref.alloc
    %a = func.call @makes(%c) : (i1) -> memref<f32>
  }
  return
}

// CHECK-LABEL: func @concurrent_calls
// CHECK-NOT: call
// CHECK-COUNT-2: memref.alloc
func.func @concurrent_calls(%n: index) {
  scf.forall (%i) in (4) {
    func.call @scratch(%i) : (index) -> ()
  }
  %t = async.execute {
    func.call @scratch(%n) : (index) -> ()
    async.yield
  }
  async.await %t : !async.token
  return
}

func.func private @sized(%n: index) {
  %a = memref.alloc(%n) : memref<?xf32>
  return
}

// CHECK-LABEL: func @size_from_caller
func.func @size_from_caller() {
  %c8 = arith.constant 8 : index
  // CHECK: memref.alloc(%c8)
  call @sized(%c8) : (index) -> ()
  return
}

// ALL-LABEL: func @recursive
func.func @recursive() -> memref<f32> {
  // ALL-NEXT: call @recursive
  %a = call @recursive() : () -> memref<f32>
  return %a : memref<f32>
}
