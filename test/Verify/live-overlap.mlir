// RUN: not memplan-opt %s --memplan-verify 2>&1 | FileCheck %s --implicit-check-not=error:

!buffer = memref<4xf32>
memplan.pool @p

func.func private @write(!buffer {memplan.access = "write"})
func.func private @read(!buffer {memplan.access = "read"})
func.func private @update(!buffer {memplan.access = "readwrite"})

// The steps that a planner claims are not believed, and each fault is reported.
func.func @one_byte() {
  %a = memplan.interval @p at 0 {label = "a", live = array<i64: 0, 1>} : !buffer
  %b = memplan.interval @p at 15 {label = "b", live = array<i64: 1, 2>} : memref<i8>
  %c = memplan.interval @p at 16 {label = "c"} : !buffer
  %d = memplan.interval @p at 12 {label = "d"} : !buffer
  %zero = arith.constant 0 : i8
  call @write(%a) : (!buffer) -> ()
  call @write(%c) : (!buffer) -> ()
  memref.store %zero, %b[] : memref<i8>
  // CHECK: :[[@LINE+4]]:3: error: [live-overlap] buffer 'a' (memref<4xf32>) at [0, 16) of pool @p is still needed here, after buffer 'b' (memref<i8>) at [15, 16) has overwritten it
  // CHECK: :[[@LINE-9]]:8: note: the buffer is placed here
  // CHECK: :[[@LINE-3]]:3: note: it is overwritten here
  // CHECK: note: move one of the buffers
  call @read(%a) : (!buffer) -> ()
  call @write(%d) : (!buffer) -> ()
  // CHECK: error: [live-overlap] buffer 'a' {{.*}} after buffer 'd'
  // CHECK: error: [live-overlap] buffer 'c' {{.*}} after buffer 'd'
  call @read(%a) : (!buffer) -> ()
  call @read(%c) : (!buffer) -> ()
  return
}

func.func @through_a_select(%c: i1) {
  %a = memplan.interval @p at 0 : !buffer
  %b = memplan.interval @p at 0 : !buffer
  call @write(%a) : (!buffer) -> ()
  %either = arith.select %c, %a, %b : !buffer
  %view = memref.cast %a : !buffer to memref<?xf32>
  %back = memref.cast %view : memref<?xf32> to !buffer
  call @write(%either) : (!buffer) -> ()
  // CHECK: :[[@LINE+1]]:3: error: [live-overlap]
  call @read(%back) : (!buffer) -> ()
  return
}

func.func @round_a_back_edge(%c: i1) {
  %a = memplan.interval @p at 0 : !buffer
  call @write(%a) : (!buffer) -> ()
  cf.br ^head
^head:
  // CHECK: :[[@LINE+1]]:3: error: [live-overlap]
  call @read(%a) : (!buffer) -> ()
  cf.cond_br %c, ^body, ^exit
^body:
  %b = memplan.interval @p at 0 : !buffer
  call @write(%b) : (!buffer) -> ()
  cf.br ^head
^exit:
  return
}

func.func @two_trips_ago(%n: index, %first: !buffer) {
  %c1 = arith.constant 1 : index
  %r:2 = scf.for %i = %c1 to %n step %c1 iter_args(%last = %first, %older = %first) -> (!buffer, !buffer) {
    %next = memplan.interval @p at 0 slots 2 avoiding(%last : !buffer) : !buffer
    func.call @write(%next) : (!buffer) -> ()
    func.call @read(%last) : (!buffer) -> ()
    // CHECK: :[[@LINE+1]]:5: error: [live-overlap] {{.*}} after another instance of it
    func.call @read(%older) : (!buffer) -> ()
    scf.yield %next, %last : !buffer, !buffer
  }
  return
}

func.func @alternatives_of_two_trips(%c: i1, %n: index, %first: !buffer) {
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c1 to %n step %c1 iter_args(%last = %first) -> !buffer {
    %next = scf.if %c -> !buffer {
      %a = memplan.interval @p at 0 slots 2 avoiding(%last : !buffer) : !buffer
      scf.yield %a : !buffer
    } else {
      %b = memplan.interval @p at 0 slots 2 avoiding(%last : !buffer) : memref<2x2xf32>
      %flat = memref.collapse_shape %b [[0, 1]] : memref<2x2xf32> into !buffer
      scf.yield %flat : !buffer
    }
    // CHECK: :[[@LINE+1]]:5: error: [live-overlap]
    memref.copy %last, %next : !buffer to !buffer
    scf.yield %next : !buffer
  }
  return
}

func.func @in_place_transpose(%x: f32) {
  %a = memplan.interval @p at 0 : memref<2x2xf32>
  %b = memplan.interval @p at 0 over %a : memref<2x2xf32> : memref<2x2xf32>
  linalg.fill ins(%x : f32) outs(%a : memref<2x2xf32>)
  // CHECK: :[[@LINE+1]]:3: error: [live-overlap]
  linalg.transpose ins(%a : memref<2x2xf32>) outs(%b : memref<2x2xf32>) permutation = [1, 0]
  return
}

func.func @read_after_it_was_replaced() {
  %a = memplan.interval @p at 0 : !buffer
  %b = memplan.interval @p at 0 over %a : !buffer : !buffer
  call @write(%a) : (!buffer) -> ()
  linalg.exp ins(%a : !buffer) outs(%b : !buffer)
  // CHECK: :[[@LINE+1]]:3: error: [live-overlap]
  call @read(%a) : (!buffer) -> ()
  return
}

func.func @gathered_while_written(%x: f32) {
  %a = memplan.interval @p at 0 : !buffer
  %b = memplan.interval @p at 0 over %a : !buffer : !buffer
  %c0 = arith.constant 0 : index
  call @write(%a) : (!buffer) -> ()
  // CHECK: :[[@LINE+1]]:3: error: [live-overlap]
  linalg.map ins(%a : !buffer) outs(%b : !buffer) (%in: f32, %out: f32) {
    %first = memref.load %a[%c0] : !buffer
    linalg.yield %first : f32
  }
  return
}

func.func private @leaf() {
  %t = memplan.interval @p at 8 : !buffer
  call @update(%t) : (!buffer) -> ()
  return
}
func.func private @middle() {
  call @leaf() : () -> ()
  return
}
func.func @across_a_call() {
  %a = memplan.interval @p at 0 : !buffer
  call @write(%a) : (!buffer) -> ()
  call @middle() : () -> ()
  // CHECK: :[[@LINE+1]]:3: error: [live-overlap] {{.*}} after the frame of @middle at [8, 24)
  call @read(%a) : (!buffer) -> ()
  return
}

func.func @recursive() {
  %a = memplan.interval @p at 0 : !buffer
  call @write(%a) : (!buffer) -> ()
  call @recursive() : () -> ()
  // CHECK: :[[@LINE+1]]:3: error: [live-overlap] {{.*}} after the frame of @recursive
  call @read(%a) : (!buffer) -> ()
  return
}

func.func @returned() -> !buffer {
  %a = memplan.interval @p at 0 : !buffer
  // CHECK: :[[@LINE+1]]:3: error: [live-overlap] buffer memref<4xf32> is returned
  return %a : !buffer
}

func.func private @device(i64)
func.func @behind_a_descriptor() {
  %a = memplan.interval @p at 0 : !buffer
  %b = memplan.interval @p at 0 : !buffer
  call @write(%a) : (!buffer) -> ()
  %field = memplan.descriptor %a format <bits = 32> : !buffer
  %moved = arith.addi %field, %field : i64
  call @write(%b) : (!buffer) -> ()
  // CHECK: :[[@LINE+1]]:3: error: [live-overlap]
  call @device(%moved) : (i64) -> ()
  return
}

func.func @parallel(%x: f32) {
  scf.forall (%i, %j) in (2, 2) {
    // CHECK: :[[@LINE+1]]:10: error: [live-overlap] {{.*}} they do not each pick a slot
    %a = memplan.interval @p at 0 slots 4 slot %i : !buffer
    %k = affine.apply affine_map<(i, j) -> (i * 2 + j)>(%i, %j)
    // CHECK: :[[@LINE+1]]:10: error: [live-overlap] {{.*}} there are 4, and it has 3 slots
    %b = memplan.interval @p at 64 slots 3 slot %k : !buffer
    %c = memplan.interval @p at 128 slots 4 slot %k : !buffer
    %d = memplan.interval @p at 144 slots 4 slot %k : !buffer
    linalg.fill ins(%x : f32) outs(%c : !buffer)
    // CHECK: :[[@LINE+1]]:5: error: [live-overlap] {{.*}} at [128, 192) {{.*}} at [144, 208)
    func.call @read(%c) : (!buffer) -> ()
    func.call @write(%d) : (!buffer) -> ()
  }
  return
}

memplan.pool @local space 1 capacity 64
func.func @pinned(%x: f32) {
  // CHECK: error: [live-overlap] buffer 'pinned'
  memplan.scope {
    %a = memplan.local @local at 0 pinned {label = "pinned"} : memref<f32, 1>
    %b = memplan.local @local at 0 : memref<f32, 1>
    memref.store %x, %b[] : memref<f32, 1>
  }
  return
}
