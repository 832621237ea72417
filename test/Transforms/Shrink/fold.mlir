// RUN: memplan-opt %s -memplan-import \
// RUN:   '-memplan-shrink=back-end=cuda skip=split,fuse,write-through,reorder,in-place' \
// RUN:   -memplan-assign -memplan-verify | FileCheck %s

!w = memref<8x16xf32>
!t = memref<16x8xf32>
!x = memref<4x16xf32>
!y = memref<4x8xf32>

// CHECK-DAG: #[[TRANSPOSED:.*]] = affine_map<(d0, d1, d2) -> (d1, d2)>
// CHECK-NOT: @zeros
memref.global "private" constant @zeros : !y = dense<0.0>

// CHECK-LABEL: @transposed_weight
// CHECK-SAME: technique = "fold", saved_bytes = 512
// CHECK-NOT: memplan.interval
// CHECK: linalg.fill
// CHECK-NEXT: linalg.matmul indexing_maps = [#{{.*}}, #[[TRANSPOSED]], #{{.*}}ins(%arg0, %arg1
func.func @transposed_weight(%x: !x, %w: !w) -> !y {
  %t = memref.alloc() : !t
  linalg.transpose ins(%w : !w) outs(%t : !t) permutation = [1, 0]
  %zeros = memref.get_global @zeros : !y
  %y = memref.alloc() : !y
  memref.copy %zeros, %y : !y to !y
  linalg.matmul ins(%x, %t : !x, !t) outs(%y : !y)
  return %y : !y
}

// CHECK-LABEL: @output_may_be_the_weight
// CHECK: linalg.transpose
func.func @output_may_be_the_weight(%x: !x, %w: !w, %y: !y) {
  %t = memref.alloc() : !t
  linalg.transpose ins(%w : !w) outs(%t : !t) permutation = [1, 0]
  linalg.matmul ins(%x, %t : !x, !t) outs(%y : !y)
  return
}

// CHECK-LABEL: @through_a_reshape
// CHECK-NOT: memplan.interval
// CHECK: %[[ROWS:.*]] = memref.expand_shape %{{.*}} into memref<16x8xf32>
// CHECK: linalg.generic {{.*}} ins(%arg0 : {{.*}} outs(%[[ROWS]]
func.func @through_a_reshape(%w: !w) -> memref<128xf32> {
  %t = memref.alloc() : !t
  linalg.transpose ins(%w : !w) outs(%t : !t) permutation = [1, 0]
  %flat = memref.collapse_shape %t [[0, 1]] : !t into memref<128xf32>
  %y = memref.alloc() : memref<128xf32>
  linalg.exp ins(%flat : memref<128xf32>) outs(%y : memref<128xf32>)
  return %y : memref<128xf32>
}

// CHECK-LABEL: @copy_read_by_a_load
// CHECK-NEXT: memref.load %arg0
func.func @copy_read_by_a_load(%w: !w, %i: index) -> f32 {
  %copy = memref.alloc() : !w
  memref.copy %w, %copy : !w to !w
  %element = memref.load %copy[%i, %i] : !w
  return %element : f32
}

// CHECK-LABEL: @source_changes
// CHECK: memref.copy
func.func @source_changes(%w: !w, %i: index, %x: f32) -> f32 {
  %copy = memref.alloc() : !w
  memref.copy %w, %copy : !w to !w
  memref.store %x, %w[%i, %i] : !w
  %element = memref.load %copy[%i, %i] : !w
  return %element : f32
}

// CHECK-LABEL: @known_value
// CHECK-NEXT: %[[SIX:.*]] = arith.constant 6.0
// CHECK: linalg.fill ins(%[[SIX]] : f32) outs(%arg0
func.func @known_value(%y: !y) {
  %three = arith.constant 3.0 : f32
  %threes = memref.alloc() : !y
  linalg.fill ins(%three : f32) outs(%threes : !y)
  %sum = memref.alloc() : !y
  linalg.add ins(%threes, %threes : !y, !y) outs(%sum : !y)
  memref.copy %sum, %y : !y to !y
  return
}
