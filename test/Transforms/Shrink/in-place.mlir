// RUN: memplan-opt %s -memplan-import \
// RUN:   '-memplan-shrink=skip=split,fold,fuse,write-through,reorder' \
// RUN:   -memplan-assign -memplan-verify | FileCheck %s

!m = memref<8x8xf32>
func.func private @use(!m {memplan.access = "readwrite"})

// CHECK-LABEL: @input_dies
// CHECK: %[[A:.*]] = memplan.interval @workspace at 0
// CHECK: memplan.interval @workspace at 0 over %[[A]]
func.func @input_dies() {
  %a = memref.alloc() : !m
  %b = memref.alloc() : !m
  call @use(%a) : (!m) -> ()
  linalg.exp ins(%a : !m) outs(%b : !m)
  call @use(%b) : (!m) -> ()
  return
}

// CHECK-LABEL: @near_misses
// CHECK-NOT: over %
func.func @near_misses() {
  %a = memref.alloc() : !m
  %b = memref.alloc() : !m
  %c = memref.alloc() : !m
  %d = memref.alloc() : memref<8x8xf16>
  call @use(%a) : (!m) -> ()
  // The input is needed afterwards.
  linalg.exp ins(%a : !m) outs(%b : !m)
  call @use(%a) : (!m) -> ()
  // Another element is written than is read.
  linalg.transpose ins(%b : !m) outs(%c : !m) permutation = [1, 0]
  // The elements are of two sizes.
  linalg.copy ins(%c : !m) outs(%d : memref<8x8xf16>)
  return
}
