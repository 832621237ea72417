// RUN: memplan-opt %s -split-input-file -memplan-bufferize | FileCheck %s

// CHECK-LABEL: @tosa(
// CHECK-SAME: memref<?x4xf32> {memplan.bounds = array<i64: 8, 4>}) -> memref<?x4xf32>
// CHECK: linalg.generic
// CHECK: math.exp
func.func @tosa(%x: tensor<?x4xf32> {memplan.bounds = array<i64: 8, 4>}) -> tensor<?x4xf32> {
  %y = tosa.exp %x : (tensor<?x4xf32>) -> tensor<?x4xf32>
  return %y : tensor<?x4xf32>
}

// -----

// CHECK-LABEL: @only_donated_is_written(
// CHECK-SAME: %[[KEPT:[a-z0-9_]+]]: memref<4xf32>, %[[GIVEN:[a-z0-9_]+]]: memref<4xf32> {memplan.donated}
// CHECK: memref.copy %[[KEPT]], %[[COPY:[a-z0-9_]+]]
// CHECK: memref.store %{{.*}}, %[[COPY]][
// CHECK-NEXT: memref.store %{{.*}}, %[[GIVEN]][
// CHECK-NEXT: return %[[COPY]], %[[GIVEN]]
func.func @only_donated_is_written(%kept: tensor<4xf32>, %given: tensor<4xf32> {memplan.donated},
                                   %v: f32, %i: index) -> (tensor<4xf32>, tensor<4xf32>) {
  %a = tensor.insert %v into %kept[%i] : tensor<4xf32>
  %b = tensor.insert %v into %given[%i] : tensor<4xf32>
  return %a, %b : tensor<4xf32>, tensor<4xf32>
}

// -----

// CHECK-NOT: @unused
ml_program.global private mutable @unused(dense<0> : tensor<i64>) : tensor<i64>
// CHECK: memref.global "private" @state : memref<4xf32> = dense<1.0
ml_program.global private mutable @state(dense<1.0> : tensor<4xf32>) : tensor<4xf32>

// CHECK-LABEL: @exchange(
// CHECK-SAME: %[[NEW:[a-z0-9_]+]]:
// CHECK: %[[OLD:.*]] = memref.alloc
// CHECK: memref.copy %{{.*}}, %[[OLD]]
// CHECK: memref.copy %[[NEW]],
// CHECK: return %[[OLD]]
func.func @exchange(%new: tensor<4xf32>) -> tensor<4xf32> {
  %old = ml_program.global_load @state : tensor<4xf32>
  ml_program.global_store @state = %new : tensor<4xf32>
  return %old : tensor<4xf32>
}

// -----

// CHECK-LABEL: @aggregates(
// CHECK-NOT: linalg.softmax
// CHECK: math.exp
// CHECK: linalg.fill {{.*}} memref<4x8xf32>
// CHECK: linalg.transpose
func.func @aggregates(%x: tensor<3x8xf32>, %pad: f32) -> tensor<2x8x2xf32> {
  %e = tensor.empty() : tensor<3x8xf32>
  %s = linalg.softmax dimension(1) ins(%x : tensor<3x8xf32>) outs(%e : tensor<3x8xf32>) -> tensor<3x8xf32>
  %f = tensor.empty() : tensor<2x8x2xf32>
  %p = linalg.pack %s padding_value(%pad : f32) inner_dims_pos = [0] inner_tiles = [2]
      into %f : tensor<3x8xf32> -> tensor<2x8x2xf32>
  return %p : tensor<2x8x2xf32>
}

// -----

// CHECK-LABEL: @buffers_are_left_alone
// CHECK-NEXT: memref.alloc
func.func @buffers_are_left_alone() {
  %dead = memref.alloc() : memref<4xf32>
  return
}

// -----

// Import frees those that it does not plan.
// CHECK-LABEL: @temporary_is_marked
// CHECK: memref.alloc(%{{.*}} memplan.temporary}
func.func @temporary_is_marked(%x: tensor<?xf32>, %i: index) -> f32 {
  %y = math.exp %x : tensor<?xf32>
  %element = tensor.extract %y[%i] : tensor<?xf32>
  return %element : f32
}

// -----

// CHECK-COUNT-2: memref.global
func.func @elided_weights_differ() -> (tensor<4xf32>, tensor<4xf32>) {
  %a = arith.constant dense_resource<__elided__> : tensor<4xf32>
  %b = arith.constant dense_resource<__elided__> : tensor<4xf32>
  return %a, %b : tensor<4xf32>, tensor<4xf32>
}

// -----

// CHECK-LABEL: @load_sees_store
// CHECK-NEXT: memref.store %{{.*}}, %arg0[
// CHECK-NEXT: memref.load %arg0[
func.func @load_sees_store(%cache: tensor<4xf32> {memplan.donated}, %v: f32, %i: index,
                           %j: index) -> f32 {
  %buffer = bufferization.to_buffer %cache : tensor<4xf32> to memref<4xf32>
  memref.store %v, %buffer[%i] : memref<4xf32>
  %element = memref.load %buffer[%j] : memref<4xf32>
  return %element : f32
}
