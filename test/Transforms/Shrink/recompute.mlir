// RUN: memplan-opt %s -memplan-import \
// RUN:   '-memplan-shrink=level=max skip=split,fold,fuse,write-through,reorder,tile,in-place' \
// RUN:   -memplan-assign -memplan-verify | FileCheck %s

!m = memref<16x16xf32>

// CHECK-LABEL: @kept_across_the_peak(
// CHECK-SAME: technique = "recompute", saved_bytes = 1024, extra_operations = 256>
// CHECK-COUNT-2: linalg.exp
func.func @kept_across_the_peak(%x: !m) -> !m {
  %cheap = memref.alloc() : !m
  %a = memref.alloc() : !m
  %b = memref.alloc() : !m
  %y = memref.alloc() : !m
  linalg.exp ins(%x : !m) outs(%cheap : !m)
  linalg.matmul ins(%cheap, %x : !m, !m) outs(%a : !m)
  linalg.matmul ins(%a, %x : !m, !m) outs(%b : !m)
  linalg.matmul ins(%b, %x : !m, !m) outs(%y : !m)
  linalg.matmul ins(%cheap, %x : !m, !m) outs(%y : !m)
  return %y : !m
}
