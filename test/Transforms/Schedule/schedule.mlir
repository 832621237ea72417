// RUN: memplan-opt %s -memplan-import -memplan-schedule=goal=600 | FileCheck %s --check-prefix=GROUP
// RUN: memplan-opt %s -memplan-import -memplan-schedule=goal=600 -memplan-expand \
// RUN:   -memplan-assign -memplan-verify | FileCheck %s

!signal = memref<1028xf32>
!middle = memref<1026xf32>
!out = memref<1024xf32>
!taps = memref<3xf32>

// Two elements of the middle signal go from each trip to the next, so none is computed twice.
// GROUP-LABEL: @halo(
// GROUP: memplan.group {{.*}} schedule(#memplan.loop<along = 0, tile = 128>)
// CHECK-LABEL: @halo(
// CHECK: memplan.interval {{.*}}"carried rows"{{.*}} memref<2xf32>
// CHECK: scf.for
// CHECK: memplan.interval {{.*}} memref<130xf32>
// CHECK: linalg.conv_1d
// CHECK: carried_bytes = 8
func.func @halo(%x: !signal, %taps: !taps, %zero: f32) -> !out {
  %middle = memref.alloc() : !middle
  linalg.fill ins(%zero : f32) outs(%middle : !middle)
  linalg.conv_1d ins(%x, %taps : !signal, !taps) outs(%middle : !middle)
  %y = memref.alloc() : !out
  linalg.fill ins(%zero : f32) outs(%y : !out)
  linalg.conv_1d ins(%middle, %taps : !middle, !taps) outs(%y : !out)
  return %y : !out
}

// With one row, the tiles are of the hidden layer, and add to a whole output.
// CHECK-LABEL: @sum_along_the_axis(
// CHECK: linalg.fill {{.*}} outs(%[[Y:.*]] : memref<3xf32>)
// CHECK: scf.for
// CHECK: linalg.matvec {{.*}} memref<128xf32>) outs(%[[Y]] :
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
