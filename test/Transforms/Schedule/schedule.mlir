// RUN: memplan-opt %s -memplan-import \
// RUN:   '-memplan-shrink=level=max goal=600 skip=split,fold,fuse,write-through,reorder,recompute,in-place' \
// RUN:   -memplan-assign -memplan-verify | FileCheck %s

!signal = memref<1028xf32>
!middle = memref<1026xf32>
!out = memref<1024xf32>
!taps = memref<3xf32>

// Each band of the middle signal has a halo of two, which is computed twice.
// CHECK-LABEL: @halo(
// CHECK-SAME: extra_multiply_adds = 42 : i64
// CHECK-COUNT-8: memplan.interval @workspace at 0 {{.*}} memref<130xf32>
func.func @halo(%x: !signal, %taps: !taps, %zero: f32) -> !out {
  %middle = memref.alloc() : !middle
  linalg.fill ins(%zero : f32) outs(%middle : !middle)
  linalg.conv_1d ins(%x, %taps : !signal, !taps) outs(%middle : !middle)
  %y = memref.alloc() : !out
  linalg.fill ins(%zero : f32) outs(%y : !out)
  linalg.conv_1d ins(%middle, %taps : !middle, !taps) outs(%y : !out)
  return %y : !out
}

// With one row, the bands are of the hidden layer, and add to a whole output.
// CHECK-LABEL: @sum_along_the_axis(
// CHECK: linalg.fill {{.*}} outs(%[[Y:.*]] : memref<3xf32>)
// CHECK-COUNT-8: linalg.matvec {{.*}} memref<128xf32>) outs(%[[Y]] :
func.func @sum_along_the_axis(%x: !taps, %up: memref<1024x3xf32>, %down: memref<3x1024xf32>,
                              %zero: f32) -> !taps {
  %hidden = memref.alloc() : !out
  linalg.fill ins(%zero : f32) outs(%hidden : !out)
  linalg.matvec ins(%up, %x : memref<1024x3xf32>, !taps) outs(%hidden : !out)
  %y = memref.alloc() : !taps
  linalg.fill ins(%zero : f32) outs(%y : !taps)
  linalg.matvec ins(%down, %hidden : memref<3x1024xf32>, !out) outs(%y : !taps)
  return %y : !taps
}

// CHECK-LABEL: @output_may_be_the_input(
// CHECK: memplan.interval {{.*}} memref<1026xf32>
func.func @output_may_be_the_input(%x: !signal, %taps: !taps, %zero: f32, %y: !out) {
  %middle = memref.alloc() : !middle
  linalg.fill ins(%zero : f32) outs(%middle : !middle)
  linalg.conv_1d ins(%x, %taps : !signal, !taps) outs(%middle : !middle)
  linalg.conv_1d ins(%middle, %taps : !middle, !taps) outs(%y : !out)
  return
}
