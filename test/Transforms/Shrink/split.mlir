// RUN: memplan-opt %s -memplan-import \
// RUN:   '-memplan-shrink=skip=fold,fuse,write-through,reorder,in-place' \
// RUN:   -memplan-assign -memplan-verify | FileCheck %s

!v = memref<64xf32>
func.func private @use(!v {memplan.access = "readwrite"})

// CHECK-LABEL: @overwritten
// CHECK-COUNT-2: memplan.interval @workspace at 0
func.func @overwritten(%x: f32) {
  %a = memref.alloc() : !v
  linalg.fill ins(%x : f32) outs(%a : !v)
  call @use(%a) : (!v) -> ()
  affine.for %i = 0 to 64 {
    affine.store %x, %a[%i] : !v
  }
  call @use(%a) : (!v) -> ()
  return
}

// CHECK-LABEL: @partly_overwritten
// CHECK: memplan.interval
// CHECK-NOT: memplan.interval
func.func @partly_overwritten(%x: f32) {
  %a = memref.alloc() : !v
  call @use(%a) : (!v) -> ()
  %most = memref.subview %a[0] [63] [1] : !v to memref<63xf32, strided<[1]>>
  linalg.fill ins(%x : f32) outs(%most : memref<63xf32, strided<[1]>>)
  affine.for %i = 0 to 64 step 2 {
    affine.store %x, %a[%i] : !v
  }
  call @use(%a) : (!v) -> ()
  return
}

// CHECK-LABEL: @scratch_of_a_loop
// CHECK: memplan.interval
// CHECK-NEXT: affine.for
// CHECK-NEXT: memplan.interval
func.func @scratch_of_a_loop(%x: f32) {
  %scratch = memref.alloc() : !v
  %carried = memref.alloc() : !v
  affine.for %i = 0 to 4 {
    linalg.fill ins(%x : f32) outs(%scratch : !v)
    linalg.add ins(%scratch, %carried : !v, !v) outs(%carried : !v)
  }
  return
}
