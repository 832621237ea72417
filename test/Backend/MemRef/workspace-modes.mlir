// RUN: memplan-opt %s --convert-memplan-to-memref | FileCheck %s --check-prefix=ALLOC --implicit-check-not=memplan
// RUN: memplan-opt %s --convert-memplan-to-memref=workspace=argument | FileCheck %s --check-prefix=ARGUMENT
// RUN: memplan-opt %s --convert-memplan-to-memref=workspace=global | FileCheck %s --check-prefix=GLOBAL

// ALLOC: func private @inner_body(%arg0: f32, %arg1: memref<16xi8>)
// ALLOC: func @inner(%arg0: f32)
// ALLOC-NEXT: %[[OWN:.*]] = memref.alloc() {alignment = 4 : i64} : memref<16xi8>
// ALLOC-NEXT: call @inner_body(%arg0, %[[OWN]])
// ALLOC-NEXT: memref.dealloc %[[OWN]]
// ALLOC: func @outer(%arg0: f32, %arg1: i1)
// ALLOC-NEXT: %[[ARENA:.*]] = memref.alloc() {alignment = 64 : i64} : memref<80xi8>
// ALLOC: %[[PART:.*]] = memref.view %[[ARENA]][%c0][] : memref<80xi8> to memref<16xi8>
// ALLOC: call @inner_body(%arg0, %[[PART]])
// ALLOC-COUNT-2: memref.dealloc %[[ARENA]]

// ARGUMENT: func @outer_workspace_size() -> index
// ARGUMENT-NEXT: arith.constant 80
// ARGUMENT: func @outer_workspace_alignment() -> index
// ARGUMENT-NEXT: arith.constant 64
// ARGUMENT: func @outer(%arg0: f32, %arg1: i1, %arg2: memref<80xi8>)
// ARGUMENT: cf.assert %{{.*}}, "[misaligned] the address of @outer's workspace must be 0 modulo 64"

// GLOBAL-DAG: memref.global "private" @inner_workspace : memref<16xi8> = uninitialized {alignment = 4 : i64}
// GLOBAL-DAG: memref.global "private" @outer_workspace : memref<80xi8> = uninitialized {alignment = 64 : i64}
// GLOBAL: func @outer(%arg0: f32, %arg1: i1)
// GLOBAL-NEXT: memref.get_global @outer_workspace

memplan.pool @workspace

func.func @inner(%x: f32) {
  %a = memplan.interval @workspace at 0 : memref<4xf32>
  linalg.fill ins(%x : f32) outs(%a : memref<4xf32>)
  return
}

func.func @outer(%x: f32, %c: i1) {
  %a = memplan.interval @workspace at 64 {alignment = 64} : memref<4xf32>
  call @inner(%x) : (f32) -> ()
  cf.cond_br %c, ^early, ^late
^early:
  return
^late:
  return
}
