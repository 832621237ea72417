// RUN: memplan-opt %s -memplan-import \
// RUN:   '-memplan-shrink=skip=split,fold,fuse,write-through,in-place' \
// RUN:   -memplan-assign -memplan-verify | FileCheck %s

!m = memref<16x16xf32>
!v = memref<16xf32>
func.func private @observe()

// CHECK: memplan.summary @workspace for @branches {{.*}} peak = 1152
// CHECK: memplan.summary @workspace for @call_between {{.*}} peak = 2112
func.func @branches(%m: !m, %v: !v, %y: !v) {
  %a = memref.alloc() : !m
  %b = memref.alloc() : !m
  %c = memref.alloc() : !v
  %d = memref.alloc() : !v
  linalg.exp ins(%m : !m) outs(%a : !m)
  linalg.log ins(%m : !m) outs(%b : !m)
  linalg.matvec ins(%a, %v : !m, !v) outs(%c : !v)
  linalg.matvec ins(%b, %v : !m, !v) outs(%d : !v)
  linalg.add ins(%c, %d : !v, !v) outs(%y : !v)
  return
}

func.func @call_between(%m: !m, %v: !v, %y: !v) {
  %a = memref.alloc() : !m
  %b = memref.alloc() : !m
  %c = memref.alloc() : !v
  %d = memref.alloc() : !v
  linalg.exp ins(%m : !m) outs(%a : !m)
  linalg.log ins(%m : !m) outs(%b : !m)
  call @observe() : () -> ()
  linalg.matvec ins(%a, %v : !m, !v) outs(%c : !v)
  linalg.matvec ins(%b, %v : !m, !v) outs(%d : !v)
  linalg.add ins(%c, %d : !v, !v) outs(%y : !v)
  return
}
