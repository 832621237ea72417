// Plans that reuse bytes legally run as they do without the sanitizer.
// RUN: memplan-opt %s --memplan-sanitize=red-zone=16 --convert-memplan-to-memref \
// RUN:   | %run-stock | FileCheck %s
// CHECK: {{^}}1127{{$}}

!buffer = memref<4xi32>
memplan.pool @workspace

func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %one = arith.constant 1 : i32
  %thousand = arith.constant 1000 : i32
  %hundred = arith.constant 100 : i32

  // A lifetime starts at the first access, and not at the allocation.
  %late = memplan.interval @workspace at 0 : !buffer
  %early = memplan.interval @workspace at 0 : !buffer
  linalg.fill ins(%thousand : i32) outs(%early : !buffer)
  %a = memref.load %early[%c1] : !buffer
  linalg.fill ins(%hundred : i32) outs(%late : !buffer)

  // An op may read the buffer that its result is over.
  %doubled = memplan.interval @workspace at 0 over %late : !buffer : !buffer
  scf.for %i = %c0 to %c4 step %c1 {
    %old = memref.load %late[%i] : !buffer
    %new = arith.addi %old, %one : i32
    memref.store %new, %doubled[%i] : !buffer
  }

  // A select of two buffers at one address is the one that was chosen.
  %chosen = arith.cmpi eq, %a, %thousand : i32
  %either = arith.select %chosen, %doubled, %early : !buffer
  %b = memref.load %either[%c1] : !buffer

  // Slots rotate.
  %last = scf.for %i = %c0 to %c4 step %c1 iter_args(%previous = %doubled) -> !buffer {
    %next = memplan.interval @workspace at 32 slots 2 avoiding(%previous : !buffer) : !buffer
    linalg.fill ins(%one : i32) outs(%next : !buffer)
    %old = memref.load %previous[%c0] : !buffer
    %new = arith.subi %old, %one : i32
    memref.store %new, %next[%c0] : !buffer
    scf.yield %next : !buffer
  }
  %c = memref.load %last[%c0] : !buffer

  // What a dead buffer left behind reads as -1.
  %fresh = memplan.interval @workspace at 0 : !buffer
  %poison = memref.load %fresh[%c1] : !buffer

  %seventy = arith.constant 70 : i32
  %0 = arith.addi %a, %b : i32
  %1 = arith.addi %0, %c : i32
  %2 = arith.addi %1, %poison : i32
  %3 = arith.subi %2, %seventy : i32
  return %3 : i32
}
