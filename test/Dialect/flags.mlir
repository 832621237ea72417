// RUN: memplan-opt %s --memplan-place | FileCheck %s

// CHECK-LABEL: func.func @kept
// CHECK-NOT:     return %arg0
// CHECK:         return
func.func @kept(%a: tensor<64xf32> {memplan.donated = false}) -> tensor<64xf32> {
  %r = arith.addf %a, %a : tensor<64xf32>
  return %r : tensor<64xf32>
}

// CHECK-LABEL: func.func @given
// CHECK:         return %arg0
func.func @given(%a: tensor<64xf32> {memplan.donated = true}) -> tensor<64xf32> {
  %r = arith.addf %a, %a : tensor<64xf32>
  return %r : tensor<64xf32>
}

func.func private @use(memref<4xf32> {memplan.access = "readwrite"})

// CHECK-LABEL: func.func @reuse
// CHECK:         memplan.interval @workspace at [[SHARED:[0-9]+]]
// CHECK:         memplan.interval @workspace at [[SHARED]]
// CHECK:         memplan.interval {{.*}}no_reuse
func.func @reuse() {
  %a = memref.alloc() {memplan.no_reuse = false} : memref<4xf32>
  call @use(%a) : (memref<4xf32>) -> ()
  %b = memref.alloc() {memplan.no_reuse = false} : memref<4xf32>
  call @use(%b) : (memref<4xf32>) -> ()
  %c = memref.alloc() {memplan.no_reuse = true} : memref<4xf32>
  call @use(%c) : (memref<4xf32>) -> ()
  return
}
