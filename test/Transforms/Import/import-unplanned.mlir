// RUN: memplan-opt %s --allow-unregistered-dialect --memplan-import \
// RUN:   --verify-diagnostics=only-expected | FileCheck %s --implicit-check-not=memplan.interval
// RUN: not memplan-opt %s --allow-unregistered-dialect --memplan-import=require-planned 2>&1 \
// RUN:   | FileCheck %s --check-prefix=STRICT

// CHECK: memref.alloc() {memplan.unplanned = "it is passed to an external function"}
// STRICT: error: [unplanned] buffer memref<f32> is left unplanned: it is passed to an external function

func.func private @external(memref<f32>)
func.func private @keeps(%buffer: memref<f32>, %box: memref<memref<f32>>) {
  memref.store %buffer, %box[] : memref<memref<f32>>
  return
}
func.func private @frees(%buffer: memref<f32>) {
  memref.dealloc %buffer : memref<f32>
  return
}

func.func @escapes(%box: memref<memref<f32>>, %f: (memref<f32>) -> ()) -> i1 {
  // expected-remark @+1 {{it is passed to an external function}}
  %a = memref.alloc() : memref<f32>
  call @external(%a) : (memref<f32>) -> ()
  // expected-remark @+1 {{it is passed to a function that may keep it}}
  %b = memref.alloc() : memref<f32>
  call @keeps(%b, %box) : (memref<f32>, memref<memref<f32>>) -> ()
  // expected-remark @+1 {{it is passed to a function that may free it}}
  %c = memref.alloc() : memref<f32>
  call @frees(%c) : (memref<f32>) -> ()
  // expected-remark @+1 {{it is passed to an indirect call}}
  %d = memref.alloc() : memref<f32>
  func.call_indirect %f(%d) : (memref<f32>) -> ()
  // expected-remark @+1 {{it is used by an op with unknown effects}}
  %e = memref.alloc() : memref<f32>
  "other.use"(%e) : (memref<f32>) -> ()
  // expected-remark @+1 {{it is used inside an op with unknown control flow}}
  %g = memref.alloc() : memref<f32>
  "other.later"() ({
    %x = memref.load %g[] : memref<f32>
    "other.end"() : () -> ()
  }) : () -> ()
  // expected-remark @+1 {{it is reallocated}}
  %h = memref.alloc() : memref<2xf32>
  // expected-remark @+1 {{it is made by an op that cannot use an arena}}
  %larger = memref.realloc %h : memref<2xf32> to memref<4xf32>
  // expected-remark @+1 {{it has its address taken}}
  %i = memref.alloc() : memref<f32>
  %address = memref.extract_aligned_pointer_as_index %i : memref<f32> -> index
  %same = arith.cmpi eq, %address, %address : index
  return %same : i1
}

func.func @sizes(%n: index) {
  // expected-remark @+1 {{it has a dynamic size with no known bound}}
  %a = memref.alloc(%n) : memref<?xf32>
  // expected-remark @+1 {{it has a layout without static, non-negative strides}}
  %b = memref.alloc()[%n] : memref<4xf32, strided<[?]>>
  // expected-remark @+1 {{it has elements of unknown size}}
  %c = memref.alloc() : memref<4xvector<[4]xf32>>
  return
}

func.func @concurrent(%n: index) {
  scf.forall (%i) in (%n) {
    // expected-remark @+1 {{it is in a parallel loop whose bounds are not constant}}
    %a = memref.alloc() : memref<f32>
  }
  scf.forall (%i) in (1025) {
    // expected-remark @+1 {{it is in a parallel loop with over 1024 iterations}}
    %a = memref.alloc() : memref<f32>
  }
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    // expected-remark @+1 {{it is allocated by each thread of a kernel}}
    %a = memref.alloc() : memref<f32>
    gpu.terminator
  }
  return
}

func.func private @leaf() {
  // expected-remark @+1 {{it is in a function whose caller has no arena to lend it}}
  %a = memref.alloc() : memref<f32>
  return
}
func.func private @even() {
  // expected-remark @+1 {{it is in a recursive function}}
  %a = memref.alloc() : memref<f32>
  call @leaf() : () -> ()
  call @odd() : () -> ()
  return
}
func.func private @odd() {
  call @even() : () -> ()
  return
}

func.func private @callback() {
  // expected-remark @+1 {{it is in a function that may be called indirectly}}
  %a = memref.alloc() : memref<f32>
  return
}
func.func @hands_out() -> (() -> ()) {
  %f = func.constant @callback : () -> ()
  return %f : () -> ()
}
