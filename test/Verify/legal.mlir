// Plans that reuse bytes in every way that is safe. None may be refused.
// RUN: memplan-opt %s --memplan-verify --verify-diagnostics -o /dev/null

!buffer = memref<4xf32>
memplan.pool @p

func.func private @write(!buffer {memplan.access = "write"})
func.func private @read(!buffer {memplan.access = "read"})
func.func private @update(!buffer {memplan.access = "readwrite"})

func.func @dead_before_first_access_and_after_last() {
  %c0 = arith.constant 0 : index
  %a = memplan.interval @p at 0 : !buffer
  %b = memplan.interval @p at 0 : !buffer
  call @write(%a) : (!buffer) -> ()
  call @read(%a) : (!buffer) -> ()
  call @update(%b) : (!buffer) -> ()
  %size = memref.dim %a, %c0 : !buffer
  call @read(%b) : (!buffer) -> ()
  return
}

func.func @dead_until_filled_again(%x: f32) {
  %a = memplan.interval @p at 0 : !buffer
  %b = memplan.interval @p at 0 : !buffer
  call @write(%a) : (!buffer) -> ()
  call @write(%b) : (!buffer) -> ()
  linalg.fill ins(%x : f32) outs(%a : !buffer)
  call @read(%a) : (!buffer) -> ()
  return
}

func.func @alternatives_outlive_their_branches(%c: i1, %n: index, %other: !buffer) {
  %c1 = arith.constant 1 : index
  scf.for %i = %c1 to %n step %c1 {
    %r = scf.if %c -> !buffer {
      %a = memplan.interval @p at 0 : !buffer
      func.call @write(%a) : (!buffer) -> ()
      scf.yield %a : !buffer
    } else {
      %b = memplan.interval @p at 0 : !buffer
      func.call @write(%b) : (!buffer) -> ()
      scf.yield %b : !buffer
    }
    %s = arith.select %c, %r, %other : !buffer
    func.call @update(%r) : (!buffer) -> ()
    func.call @update(%s) : (!buffer) -> ()
    func.call @read(%r) : (!buffer) -> ()
  }
  return
}

func.func @each_trip_starts_anew(%c: i1) {
  cf.br ^loop
^loop:
  %a = memplan.interval @p at 0 : !buffer
  call @update(%a) : (!buffer) -> ()
  %b = memplan.interval @p at 0 : !buffer
  call @update(%b) : (!buffer) -> ()
  cf.cond_br %c, ^loop, ^exit
^exit:
  call @read(%b) : (!buffer) -> ()
  return
}

func.func @rotating_slots(%n: index, %first: !buffer) {
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c1 to %n step %c1 iter_args(%last = %first) -> !buffer {
    %next = memplan.interval @p at 0 slots 2 avoiding(%last : !buffer) : !buffer
    memref.copy %last, %next : !buffer to !buffer
    scf.yield %next : !buffer
  }
  call @read(%r) : (!buffer) -> ()
  return
}

func.func @a_slot_for_each_iteration(%n: index) {
  %c1 = arith.constant 1 : index
  scf.for %trip = %c1 to %n step %c1 {
    scf.forall (%i) in (4) {
      %a = memplan.interval @p at 0 slots 4 slot %i : !buffer
      func.call @update(%a) : (!buffer) -> ()
    }
    %b = memplan.interval @p at 0 : !buffer
    func.call @update(%b) : (!buffer) -> ()
  }
  return
}

func.func @in_place() {
  %a = memplan.interval @p at 0 : memref<2x2xf32>
  %flat = memref.collapse_shape %a [[0, 1]] : memref<2x2xf32> into !buffer
  call @write(%flat) : (!buffer) -> ()
  %b = memplan.interval @p at 0 over %a : memref<2x2xf32> : !buffer
  linalg.add ins(%flat, %flat : !buffer, !buffer) outs(%b : !buffer)
  call @read(%b) : (!buffer) -> ()
  return
}

func.func private @first(%x: !buffer, %y: !buffer) -> !buffer {
  %t = memplan.interval @p at 0 : !buffer
  memref.copy %y, %t : !buffer to !buffer
  memref.copy %t, %x : !buffer to !buffer
  return %x : !buffer
}

func.func @only_the_returned_argument_lives_on() {
  %a = memplan.interval @p at 16 : !buffer
  %b = memplan.interval @p at 32 : !buffer
  %r = call @first(%a, %b) : (!buffer, !buffer) -> !buffer
  %c = memplan.interval @p at 32 : !buffer
  call @write(%c) : (!buffer) -> ()
  call @read(%r) : (!buffer) -> ()
  return
}

func.func @tokens_order_reuse(%x: f32, %n: index, %c: i1) {
  %c1 = arith.constant 1 : index
  %a = memplan.interval @p at 0 : !buffer
  %start = gpu.wait async
  %left = gpu.memset async [%start] %a, %x : !buffer, f32
  %right = gpu.wait async [%start]
  %both = gpu.wait async [%left, %right]
  %end = scf.for %i = %c1 to %n step %c1 iter_args(%last = %both) -> !gpu.async.token {
    %next = scf.if %c -> !gpu.async.token {
      %b = memplan.interval @p at 0 : !buffer
      %set = gpu.memset async [%last] %b, %x : !buffer, f32
      scf.yield %set : !gpu.async.token
    } else {
      scf.yield %last : !gpu.async.token
    }
    scf.yield %next : !gpu.async.token
  }
  gpu.wait [%end]
  %d = memplan.interval @p at 0 : !buffer
  call @write(%d) : (!buffer) -> ()
  return
}

func.func @a_group_awaits_every_trip(%n: index) {
  %c1 = arith.constant 1 : index
  %a = memplan.interval @p at 0 : !buffer
  %group = async.create_group %n : !async.group
  scf.for %i = %c1 to %n step %c1 {
    %task = async.execute {
      func.call @read(%a) : (!buffer) -> ()
      async.yield
    }
    %rank = async.add_to_group %task, %group : !async.token
  }
  async.await_all %group
  %b = memplan.interval @p at 0 : !buffer
  call @write(%b) : (!buffer) -> ()
  return
}

func.func @alternatives_in_different_results(%c: i1, %other: !buffer) {
  %r:2 = scf.if %c -> (!buffer, !buffer) {
    %a = memplan.interval @p at 0 : !buffer
    scf.yield %a, %other : !buffer, !buffer
  } else {
    %b = memplan.interval @p at 0 : !buffer
    scf.yield %other, %b : !buffer, !buffer
  }
  call @write(%r#0) : (!buffer) -> ()
  call @write(%r#1) : (!buffer) -> ()
  call @read(%r#0) : (!buffer) -> ()
  return
}
