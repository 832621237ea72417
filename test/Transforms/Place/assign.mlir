// RUN: memplan-opt %s --split-input-file --memplan-assign | FileCheck %s
// Assigning again changes nothing.
// RUN: memplan-opt %s --split-input-file --memplan-assign --memplan-assign | FileCheck %s

memplan.pool @p
// CHECK: memplan.summary @p for @reuse {alignment = 1 : i64, live_bound = 48 : i64, optimal, peak = 48 : i64}
func.func @reuse() {
  %a = memplan.interval @p : memref<32xi8>
  %b = memplan.interval @p : memref<16xi8>
  %c = memplan.interval @p : memref<32xi8>
  %part = memref.subview %a[0] [16] [1] : memref<32xi8> to memref<16xi8, strided<[1]>>
  memref.copy %part, %b : memref<16xi8, strided<[1]>> to memref<16xi8>
  %other = memref.subview %c[0] [16] [1] : memref<32xi8> to memref<16xi8, strided<[1]>>
  memref.copy %b, %other : memref<16xi8> to memref<16xi8, strided<[1]>>
  return
}

// -----

// Elements are sized as the lowering stores them.
memplan.pool @p
// CHECK: for @i24 {alignment = 4 : i64, {{.*}}peak = 12 :
func.func @i24() {
  %a = memplan.interval @p : memref<3xi24>
  return
}
// CHECK: for @vectors {alignment = 16 : i64, {{.*}}peak = 96 :
func.func @vectors() {
  %a = memplan.interval @p : memref<3xvector<2x3xf32>>
  return
}
// CHECK: for @complex {alignment = 8 : i64, {{.*}}peak = 16 :
func.func @complex() {
  %a = memplan.interval @p : memref<complex<f64>>
  return
}
// CHECK: for @strided {{.*}}peak = 26 :
func.func @strided() {
  %a = memplan.interval @p : memref<3x2xi8, strided<[10, 1], offset: 4>>
  return
}
// CHECK: for @slots {{.*}}peak = 37 :
func.func @slots(%i: index) {
  %a = memplan.interval @p slots 3 slot %i {alignment = 16} : memref<5xi8>
  return
}

// -----

// The start, and not the offset, is aligned.
memplan.pool @p granule 10 base 7
// CHECK: for @base {alignment = 30 : i64, {{.*}}peak = 53 :
func.func @base() {
  // CHECK: memplan.interval @p at 23
  %a = memplan.interval @p {alignment = 3} : memref<21xi8>
  return
}

// -----

memplan.pool @p
// CHECK-LABEL: func @given_and_tied
func.func @given_and_tied() {
  // CHECK-NEXT: memplan.interval @p at 64
  %a = memplan.interval @p at 64 : memref<8xf32>
  // CHECK-NEXT: memplan.interval @p at 64 over
  %b = memplan.interval @p over %a : memref<8xf32> : memref<8xf32>
  linalg.exp ins(%a : memref<8xf32>) outs(%b : memref<8xf32>)
  return
}

// -----

memplan.pool @p
// CHECK-LABEL: func @descriptors
func.func @descriptors() {
  // The narrow descriptor's buffer goes low, and the other's above its origin.
  // CHECK-NEXT: memplan.interval @p at {{[1-9][0-9][0-9][0-9]}} {{.*}} : memref<1000xi8>
  // CHECK-NEXT: memplan.interval @p at 0 {{.*}} : memref<200xi8>
  %large = memplan.interval @p : memref<1000xi8>
  %small = memplan.interval @p : memref<200xi8>
  %narrow = memplan.descriptor %small format <bits = 8> : memref<200xi8>
  %high = memplan.descriptor %large format <bits = 16, origin = 1024> : memref<1000xi8>
  %part = memref.subview %large[0] [200] [1] : memref<1000xi8> to memref<200xi8, strided<[1]>>
  memref.copy %small, %part : memref<200xi8> to memref<200xi8, strided<[1]>>
  return
}

// -----

memplan.pool @p
// CHECK: for @callee {{.*}}peak = 116 : i64, reserved = 100
func.func private @callee(%x: memref<16xi8>) {
  // CHECK: memplan.interval @p at 100
  %scratch = memplan.interval @p : memref<16xi8>
  memref.copy %x, %scratch : memref<16xi8> to memref<16xi8>
  return
}
// An earlier stage's bytes stay its own, during calls too.
memplan.summary @p for @caller {peak = 100}
// CHECK: for @caller {{.*}}live_bound = 132 : i64, optimal, peak = 132 : i64, reserved = 100
func.func @caller() {
  // CHECK: memplan.interval @p at 116
  %a = memplan.interval @p : memref<16xi8>
  // CHECK-NEXT: memplan.frame @p at 100 for @callee bytes 16
  // CHECK-NEXT: call @callee
  call @callee(%a) : (memref<16xi8>) -> ()
  return
}

// -----

memplan.pool @shared space 3 capacity 64
memplan.pool @constant space 4 capacity 64
// CHECK: memplan.summary @constant {alignment = 4 : i64, live_bound = 11 : i64, peak = 12 : i64}
// CHECK: memplan.constant @bytes in @constant at 0
memplan.constant @bytes in @constant : memref<3xi8, 4>
// CHECK: memplan.constant @words in @constant at 4
memplan.constant @words in @constant : memref<2xi32, 4>
// CHECK: for @pinned {{.*}}peak = 8 :
func.func @pinned(%x: f32) {
  memplan.scope {
    %a = memplan.local @shared pinned : memref<f32, 3>
    memref.store %x, %a[] : memref<f32, 3>
    %b = memplan.local @shared : memref<f32, 3>
    memref.store %x, %b[] : memref<f32, 3>
  }
  memplan.scope {
    %c = memplan.local @shared pinned : memref<2xf32, 3>
  }
  return
}
