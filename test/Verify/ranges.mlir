// Ranges, views and summaries that a person or another compiler wrote.
// RUN: not memplan-opt %s --split-input-file --memplan-verify 2>&1 | FileCheck %s --implicit-check-not=error:

// CHECK: error: [unplanned] buffer memref<4xi8> has no offset; run memplan-assign
// CHECK: error: [invalid-size] buffer memref<4xi8> has a negative offset of -4
// CHECK: error: [misaligned] buffer memref<4xf32> needs 16 bytes at offset 4 from base 2; address 6 is not a multiple of its alignment of 4
// CHECK: error: [arithmetic-overflow] buffer memref<4xi8>
memplan.pool @p base 2
func.func @every_fault_is_reported() {
  %a = memplan.interval @p : memref<4xi8>
  %b = memplan.interval @p at -4 : memref<4xi8>
  %c = memplan.interval @p at 4 : memref<4xf32>
  %d = memplan.interval @p at 9223372036854775802 : memref<4xi8>
  %e = memplan.interval @p at 9223372036854775801 : memref<4xi8>
  return
}

// -----

// CHECK: error: [out-of-bounds] appended @table at [72, 81)
// CHECK: error: [live-overlap] buffer 'low' {{.*}} lies in the first 16 bytes, which an earlier stage owns
// CHECK: error: [misaligned] buffer 'wide' {{.*}} needs an alignment of 32, and its arena has one of 16
// CHECK: error: [out-of-bounds] buffer 'high' (memref<2xi8>) at [63, 65) of pool @p ends above the 64 bytes that its arena has
// CHECK: error: [out-of-bounds] the frame of @callee at [64, 65) ends above the 64 bytes
memplan.pool @p
memplan.summary @p for @main {peak = 64, reserved = 16, appended = 16, alignment = 16}
memplan.appended @table in @p at 72 : memref<9xi8>
func.func private @callee(%x: i8) {
  %t = memplan.interval @p at 64 : memref<i8>
  memref.store %x, %t[] : memref<i8>
  return
}
func.func @main(%x: i8) {
  %low = memplan.interval @p at 15 {label = "low"} : memref<i8>
  %wide = memplan.interval @p at 32 {label = "wide", alignment = 32} : memref<i8>
  %top = memplan.interval @p at 63 : memref<i8>
  %high = memplan.interval @p at 63 {label = "high"} : memref<2xi8>
  %table = memplan.address_of @table : memref<9xi8>
  call @callee(%x) : (i8) -> ()
  return
}

// -----

// CHECK: error: [corrupt-summary] pool @p has two summaries for one module
// CHECK: error: [local-capacity-exceeded] the summary of @q needs 9 bytes at offset 0; 8 remain
memplan.pool @p
memplan.pool @q space 1 capacity 8
memplan.summary @p {peak = 8}
memplan.summary @p {peak = 16}
memplan.summary @q {peak = 8, appended = 1}

// -----

// CHECK: error: [live-overlap] buffer memref<9xi8> at [0, 9) of pool @p overlaps constant @a at [8, 16), which persists
// CHECK: error: [live-overlap] appended @b at [15, 23) of pool @p overlaps constant @a
memplan.pool @p
memplan.constant @a in @p at 8 : memref<8xi8>
memplan.appended @b in @p at 15 : memref<8xi8>
memplan.appended @c in @p at 23 : memref<8xi8>
func.func @main() {
  %fits = memplan.interval @p at 0 : memref<8xi8>
  %over = memplan.interval @p at 0 : memref<9xi8>
  return
}

// -----

// CHECK: error: [out-of-bounds] this view spans bytes [52, 68) of buffer memref<64xi8>, which has 64
// CHECK: error: [out-of-bounds] this view spans bytes [48, 68)
// CHECK: error: [out-of-bounds] this access to buffer memref<64xi8> has index 4 in dimension 0 of 'memref<4xf32>'
// CHECK: error: [out-of-bounds] buffer memref<4xi8> takes slot 4 of 4
memplan.pool @p
func.func @views(%c: i1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c5 = arith.constant 5 : index
  %c48 = arith.constant 48 : index
  %c52 = arith.constant 52 : index
  %a = memplan.interval @p at 0 : memref<64xi8>
  %last = memref.view %a[%c48][] : memref<64xi8> to memref<4xf32>
  %past = memref.view %a[%c52][] : memref<64xi8> to memref<4xf32>
  %long = memref.reinterpret_cast %last to offset: [0], sizes: [5], strides: [1] : memref<4xf32> to memref<5xf32>
  scf.for %i = %c0 to %c4 step %c1 {
    %inside = memref.load %last[%i] : memref<4xf32>
  }
  scf.for %i = %c0 to %c5 step %c1 {
    scf.if %c {
      %guarded = memref.load %last[%i] : memref<4xf32>
    }
    %outside = memref.load %last[%i] : memref<4xf32>
  }
  %b = memplan.interval @p at 64 slots 4 slot %c4 : memref<4xi8>
  return
}
