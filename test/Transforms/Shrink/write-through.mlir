// RUN: memplan-opt %s -memplan-import \
// RUN:   '-memplan-shrink=skip=split,fold,fuse,reorder,in-place' \
// RUN:   -memplan-assign -memplan-verify | FileCheck %s

!m = memref<8x8xf32>
!pad = memref<10x10xf32>
!inside = memref<8x8xf32, strided<[10, 1], offset: 11>>
func.func private @use(!pad {memplan.access = "read"})

// CHECK-LABEL: @into_a_pad
// CHECK: %[[PAD:.*]] = memplan.interval {{.*}} memref<10x10xf32>
// CHECK-DAG: %[[INSIDE:.*]] = memref.subview %[[PAD]]
// CHECK-DAG: linalg.fill {{.*}} outs(%[[PAD]] :
// CHECK: linalg.fill {{.*}} outs(%[[INSIDE]] :
// CHECK-NEXT: linalg.matmul {{.*}} outs(%[[INSIDE]] :
// CHECK-NEXT: call @use
func.func @into_a_pad(%x: !m, %zero: f32) {
  %product = memref.alloc() : !m
  linalg.fill ins(%zero : f32) outs(%product : !m)
  linalg.matmul ins(%x, %x : !m, !m) outs(%product : !m)
  %pad = memref.alloc() : !pad
  linalg.fill ins(%zero : f32) outs(%pad : !pad)
  %inside = memref.subview %pad[1, 1] [8, 8] [1, 1] : !pad to !inside
  memref.copy %product, %inside : !m to !inside
  call @use(%pad) : (!pad) -> ()
  return
}

// CHECK-LABEL: @pad_is_read_first
// CHECK: memref.copy
func.func @pad_is_read_first(%x: !m, %zero: f32) {
  %product = memref.alloc() : !m
  linalg.matmul ins(%x, %x : !m, !m) outs(%product : !m)
  %pad = memref.alloc() : !pad
  linalg.fill ins(%zero : f32) outs(%pad : !pad)
  call @use(%pad) : (!pad) -> ()
  %inside = memref.subview %pad[1, 1] [8, 8] [1, 1] : !pad to !inside
  memref.copy %product, %inside : !m to !inside
  call @use(%pad) : (!pad) -> ()
  return
}

// CHECK-LABEL: @into_a_result
// CHECK-NOT: memplan.interval
// CHECK: linalg.exp ins(%[[Y:.*]] : {{.*}} outs(%[[Y]] :
func.func @into_a_result(%x: !m) -> !m {
  %product = memref.alloc() : !m
  linalg.matmul ins(%x, %x : !m, !m) outs(%product : !m)
  %y = memref.alloc() : !m
  linalg.exp ins(%product : !m) outs(%y : !m)
  return %y : !m
}

// CHECK-LABEL: @output_may_be_the_input
// CHECK: memplan.interval
func.func @output_may_be_the_input(%x: !m, %y: !m) {
  %product = memref.alloc() : !m
  linalg.matmul ins(%x, %x : !m, !m) outs(%product : !m)
  linalg.exp ins(%product : !m) outs(%y : !m)
  return
}

// CHECK-LABEL: @donated
// CHECK: linalg.exp ins(%arg0 : {{.*}} outs(%arg0 :
// CHECK: linalg.exp ins(%arg1 : {{.*}} outs(%{{[0-9]+}} :
func.func @donated(%given: !m {memplan.donated}, %kept: !m, %y: !m) {
  %a = memref.alloc() : !m
  %b = memref.alloc() : !m
  linalg.exp ins(%given : !m) outs(%a : !m)
  linalg.exp ins(%kept : !m) outs(%b : !m)
  linalg.matmul ins(%a, %b : !m, !m) outs(%y : !m)
  return
}
