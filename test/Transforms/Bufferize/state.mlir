// RUN: memplan-opt %s --memplan-bufferize | FileCheck %s
// RUN: memplan-opt %s --memplan-bufferize --memplan-declare-pools --memplan-import \
// RUN:   --memplan-shrink=back-end=cpu | FileCheck %s --check-prefix=ROWS
// RUN: memplan run %s --entry=select --device=cpu --check --input=random --input=5
// RUN: memplan run %s --entry=swap --device=cpu --check
// RUN: memplan run %s --entry=old --device=sim --check --input=random --input=5
// RUN: not memplan run %s --entry=insert --device=cpu --input=random --input=64 2>&1 \
// RUN:   | FileCheck %s --check-prefix=PAST
// RUN: memplan plan %s --entry=insert,swap | FileCheck %s --check-prefix=BOTH

// PAST: [out-of-bounds] a position is outside dimension 0
// BOTH: state 16.00 KiB
// BOTH: entry workspace
// BOTH-NEXT: @insert 0 B

!cache = tensor<64x32xf32>
!row = tensor<32xf32>
ml_program.global private mutable @a(dense<1.0> : !cache) : !cache
ml_program.global private mutable @b(dense<2.0> : !cache) : !cache

// CHECK-LABEL: @insert(
// CHECK-NOT: memref.alloc
// CHECK: memref.copy {{.*}} memref<1x32xf32>
// CHECK-NOT: memref.copy
// CHECK: return
func.func @insert(%row: !row, %at: index) {
  %old = ml_program.global_load @a : !cache
  %new = tensor.insert_slice %row into %old[%at, 0] [1, 32] [1, 1] : !row into !cache
  ml_program.global_store @a = %new : !cache
  return
}

// ROWS: scf.for
// ROWS: scf.if
// ROWS: linalg.generic {{.*}} memref<1x32xf32
func.func @select(%row: !row, %at: index) -> f32 {
  %old = ml_program.global_load @a : !cache
  %empty = tensor.empty() : !cache
  %new = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%row, %old : !row, !cache) outs(%empty : !cache) {
  ^bb0(%x: f32, %kept: f32, %unused: f32):
    %i = linalg.index 0 : index
    %here = arith.cmpi eq, %i, %at : index
    %y = arith.select %here, %x, %kept : f32
    linalg.yield %y : f32
  } -> !cache
  ml_program.global_store @a = %new : !cache
  %again = ml_program.global_load @a : !cache
  %element = tensor.extract %again[%at, %at] : !cache
  return %element : f32
}

// Each must get what the other held before.
func.func @swap() -> (!cache, !cache) {
  %a = ml_program.global_load @a : !cache
  %b = ml_program.global_load @b : !cache
  ml_program.global_store @a = %b : !cache
  ml_program.global_store @b = %a : !cache
  %x = arith.addf %a, %a : !cache
  %y = arith.mulf %b, %b : !cache
  return %x, %y : !cache, !cache
}

// The tensor that was loaded does not see the update.
func.func @old(%row: !row, %at: index) -> !cache {
  %old = ml_program.global_load @a : !cache
  %new = tensor.insert_slice %row into %old[%at, 0] [1, 32] [1, 1] : !row into !cache
  ml_program.global_store @a = %new : !cache
  %change = arith.subf %new, %old : !cache
  return %change : !cache
}
