// RUN: not memplan-opt %s --split-input-file --memplan-assign=capacity=40 2>&1 | FileCheck %s

// CHECK: error: [deployment-capacity-exceeded] buffer '{{.}}' (memref<32xi8>) needs 32 bytes at offset 32; 8 remain
// CHECK: note: 64 bytes are live at the peak, which is more than 40, so no placement can fit
// CHECK: note: buffer 'a' (memref<32xi8>) holds 32 of those bytes
// CHECK: note: buffer 'b' (memref<32xi8>) holds 32 of those bytes
memplan.pool @p
func.func @too_many_live() {
  %a = memplan.interval @p {label = "a"} : memref<32xi8>
  %b = memplan.interval @p {label = "b"} : memref<32xi8>
  memref.copy %a, %b : memref<32xi8> to memref<32xi8>
  return
}

// -----

// CHECK: note: 20 bytes are live at the peak, which would fit in 40, but alignment and holes leave no placement that does
memplan.pool @p
func.func @only_the_placement() {
  %a = memplan.interval @p {alignment = 32} : memref<10xi8>
  %b = memplan.interval @p {alignment = 32} : memref<10xi8>
  memref.copy %a, %b : memref<10xi8> to memref<10xi8>
  return
}

// -----

// CHECK: error: [live-overlap] the given offsets in pool @p cannot all be kept
memplan.pool @p
func.func @given_offsets_collide() {
  %a = memplan.interval @p at 0 : memref<8xi8>
  %b = memplan.interval @p at 4 : memref<8xi8>
  memref.copy %a, %b : memref<8xi8> to memref<8xi8>
  return
}

// -----

// CHECK: error: [unsupported] buffer memref<8xi8> cannot have one address: it is in a recursive function
memplan.pool @p
func.func @recursive() {
  %a = memplan.interval @p : memref<8xi8>
  call @recursive() : () -> ()
  return
}
