// RUN: memplan-opt %s --memplan-print-lifetimes --verify-diagnostics -o /dev/null

// A function is step 0 and its block step 1. Comments give later ops' steps.

func.func @first_to_last_access(%x: f32) {
  // expected-remark @+1 {{live [4, 7)}}
  %a = memref.alloc() : memref<f32>
  // expected-remark @+1 {{never live}}
  %unused = memref.alloc() : memref<f32>
  memref.store %x, %a[] : memref<f32>                    // 4
  %view = memref.cast %a : memref<f32> to memref<f32, strided<[], offset: ?>>
  %y = memref.load %view[] : memref<f32, strided<[], offset: ?>>  // 6
  %base, %offset = memref.extract_strided_metadata %a : memref<f32> -> memref<f32>, index
  memref.dealloc %base : memref<f32>
  return
}

func.func @use_in_loop(%x: f32, %n: index) {
  // expected-remark @+1 {{live [3, 11)}}
  %outer = memref.alloc() : memref<f32>
  scf.for %i = %n to %n step %n {                        // 3
    memref.store %x, %outer[] : memref<f32>
    // expected-remark @+1 {{live [7, 9)}}
    %inner = memref.alloc() : memref<f32>
    memref.store %x, %inner[] : memref<f32>              // 7
    memref.store %x, %inner[] : memref<f32>
  }
  return
}

func.func @dead_in_the_other_branch(%x: f32, %c: i1, %other: memref<f32>) {
  %r = scf.if %c -> memref<f32> {                        // 2
    // expected-remark @+1 {{live [5, 7) [9, 11)}}
    %a = memref.alloc() : memref<f32>
    memref.store %x, %a[] : memref<f32>                  // 5
    scf.yield %a : memref<f32>
  } else {
    scf.yield %other : memref<f32>
  }                                                      // 9
  memref.store %x, %r[] : memref<f32>
  return
}

func.func @carried_two_trips(%x: f32, %n: index, %p: memref<f32>, %q: memref<f32>) {
  scf.for %i = %n to %n step %n iter_args(%old = %p, %older = %q) -> (memref<f32>, memref<f32>) {
    // expected-remark @+1 {{3 at once}}
    %new = memref.alloc() : memref<f32>
    memref.copy %older, %new : memref<f32> to memref<f32>
    scf.yield %new, %old : memref<f32>, memref<f32>
  }
  return
}

func.func @back_edge(%x: f32, %c: i1) {
  // expected-remark @+1 {{live [3, 11)}}
  %a = memref.alloc() : memref<f32>
  cf.br ^head                                            // 3
^exit:
  return
^head:
  memref.store %x, %a[] : memref<f32>
  cf.br ^latch
^latch:
  // expected-remark @+1 {{live [9, 10)}}
  %b = memref.alloc() : memref<f32>
  memref.store %x, %b[] : memref<f32>                    // 9
  cf.cond_br %c, ^head, ^exit
}

func.func @descriptor_keeps_it_live(%sink: memref<i64>) -> i1 {
  // expected-remark @+1 {{escapes: it is stored in memory}}
  %a = memref.alloc() : memref<f32>
  %field = memplan.descriptor %a format <bits = 32> : memref<f32>
  %next = arith.addi %field, %field : i64
  memref.store %next, %sink[] : memref<i64>
  %true = arith.constant true
  return %true : i1
}
