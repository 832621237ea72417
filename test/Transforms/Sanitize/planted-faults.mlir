// Each function is placed wrongly, or misuses a buffer. No verifier runs here:
// by the time that `memplan run` sees the program, it has one plain arena.
// RUN: memplan-opt %s --memplan-sanitize=red-zone=16 --convert-memplan-to-memref -o %t
// DEFINE: %{run} = not memplan run %t --device=cpu --shrink=none
// RUN: %{run} --entry=overlap 2>&1 | FileCheck %s --check-prefix=OVERLAP
// RUN: %{run} --entry=through_aliases 2>&1 | FileCheck %s --check-prefix=ALIASES
// RUN: %{run} --entry=carried 2>&1 | FileCheck %s --check-prefix=CARRIED
// RUN: %{run} --entry=after_in_place 2>&1 | FileCheck %s --check-prefix=DONOR
// RUN: %{run} --entry=parallel_scratch 2>&1 | FileCheck %s --check-prefix=SCRATCH
// RUN: %{run} --entry=subscript 2>&1 | FileCheck %s --check-prefix=SUBSCRIPT
// RUN: %{run} --entry=view 2>&1 | FileCheck %s --check-prefix=VIEW
// RUN: %{run} --entry=red_zone 2>&1 | FileCheck %s --check-prefix=ZONE

!buffer = memref<4xi32>
memplan.pool @workspace

func.func @overlap(%x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %a = memplan.interval @workspace at 0 {label = "a"} : !buffer
  %b = memplan.interval @workspace at 12 {label = "b"} : !buffer
  linalg.fill ins(%x : i32) outs(%a : !buffer)
  linalg.fill ins(%x : i32) outs(%b : !buffer)
  // OVERLAP:      [live-overlap] 'memref.load' at planted-faults.mlir:[[#@LINE+3]]:8
  // OVERLAP-SAME: uses buffer 'a' (memref<4xi32>) at planted-faults.mlir:[[#@LINE-5]]:8 outside its planned lifetime:
  // OVERLAP-SAME: buffer 'b' (memref<4xi32>) at planted-faults.mlir:[[#@LINE-5]]:8 has taken its bytes
  %v = memref.load %a[%c0] : !buffer
  return %v : i32
}

// Both buffers have one address, so only the tag says which was passed.
// ALIASES: [live-overlap] 'memref.load' {{.*}} uses buffer 'old'
func.func @through_aliases(%x: i32) -> i32 {
  %true = arith.cmpi eq, %x, %x : i32
  %old = memplan.interval @workspace at 0 {label = "old"} : !buffer
  %new = memplan.interval @workspace at 0 {label = "new"} : !buffer
  linalg.fill ins(%x : i32) outs(%old : !buffer)
  linalg.fill ins(%x : i32) outs(%new : !buffer)
  %chosen = arith.select %true, %old, %new : !buffer
  cf.cond_br %true, ^use(%chosen : !buffer), ^use(%new : !buffer)
^use(%passed: !buffer):
  %view = memref.subview %passed[1] [1] [1] : !buffer to memref<i32, strided<[], offset: 1>>
  %v = memref.load %view[] : memref<i32, strided<[], offset: 1>>
  return %v : i32
}

// CARRIED: [live-overlap] 'memref.load' {{.*}} uses buffer 'next' {{.*}} a later run of its allocation
func.func @carried(%first: !buffer, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %last, %sum = scf.for %i = %c0 to %c2 step %c1
      iter_args(%previous = %first, %unused = %x) -> (!buffer, i32) {
    %next = memplan.interval @workspace at 0 {label = "next"} : !buffer
    linalg.fill ins(%x : i32) outs(%next : !buffer)
    %v = memref.load %previous[%c0] : !buffer
    scf.yield %next, %v : !buffer, i32
  }
  return %sum : i32
}

// DONOR: [live-overlap] 'memref.load' {{.*}} uses buffer 'input' {{.*}} buffer 'output' {{.*}} has taken
func.func @after_in_place(%x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %input = memplan.interval @workspace at 0 {label = "input"} : !buffer
  linalg.fill ins(%x : i32) outs(%input : !buffer)
  %output = memplan.interval @workspace at 0 over %input : !buffer {label = "output"} : !buffer
  linalg.add ins(%input, %input : !buffer, !buffer) outs(%output : !buffer)
  %v = memref.load %input[%c0] : !buffer
  return %v : i32
}

// SCRATCH: [live-overlap] 'memref.load' {{.*}} uses buffer 'kept' {{.*}} buffer 'scratch' {{.*}} has taken
func.func @parallel_scratch(%x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %kept = memplan.interval @workspace at 16 {label = "kept"} : !buffer
  linalg.fill ins(%x : i32) outs(%kept : !buffer)
  scf.forall (%i) in (2) {
    %scratch = memplan.interval @workspace at 0 slots 2 slot %i {label = "scratch"} : !buffer
    linalg.fill ins(%x : i32) outs(%scratch : !buffer)
  }
  %v = memref.load %kept[%c0] : !buffer
  return %v : i32
}

// SUBSCRIPT: [out-of-bounds] 'affine.store' {{.*}} reaches outside buffer 'short'
func.func @subscript(%x: i32) {
  %short = memplan.interval @workspace at 0 {label = "short"} : !buffer
  affine.for %i = 0 to 4 {
    affine.store %x, %short[%i + 1] : !buffer
  }
  return
}

// VIEW: [out-of-bounds] 'memref.subview' {{.*}} reaches outside buffer 'short'
func.func @view(%x: i32) {
  %short = memplan.interval @workspace at 0 {label = "short"} : !buffer
  affine.for %i = 0 to 4 {
    %pair = memref.subview %short[%i] [2] [1] : !buffer to memref<2xi32, strided<[1], offset: ?>>
    linalg.fill ins(%x : i32) outs(%pair : memref<2xi32, strided<[1], offset: ?>>)
  }
  return
}

// ZONE: [out-of-bounds] 'vector.store' {{.*}} writes to the red zone after buffer 'short'
func.func @red_zone() {
  %c1 = arith.constant 1 : index
  %zeros = arith.constant dense<0> : vector<4xi32>
  %short = memplan.interval @workspace at 0 {label = "short"} : !buffer
  vector.store %zeros, %short[%c1] : !buffer, vector<4xi32>
  return
}
