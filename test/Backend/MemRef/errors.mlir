// RUN: memplan-opt %s --split-input-file --convert-memplan-to-memref --verify-diagnostics=only-expected

memplan.pool @p
func.func @unplaced() {
  // expected-error @+1 {{has no offset; run memplan-assign}}
  %a = memplan.interval @p : memref<4xf32>
  return
}

// -----

memplan.pool @p
func.func @illegal_range() {
  // expected-error @+1 {{[invalid-size] buffer memref<4xf32> has a negative offset of -4}}
  %a = memplan.interval @p at -4 : memref<4xf32>
  return
}

// -----

func.func @descriptor_outside_pools(%x: memref<4xf32>) -> i64 {
  // expected-error @+1 {{[unsupported] a descriptor needs an address in a pool}}
  %field = memplan.descriptor %x format <bits = 32> : memref<4xf32>
  return %field : i64
}

// -----

func.func @needs_runtime(%x: memref<4x8xf32>) {
  // expected-error @+1 {{needs the runtime; use memplan-to-nvvm}}
  %texture = memplan.texture %x : memref<4x8xf32>
  return
}
