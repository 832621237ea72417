// RUN: not memplan-opt %s --memplan-verify 2>&1 | FileCheck %s --implicit-check-not=error:

!buffer = memref<4xf32>
!token = !gpu.async.token
memplan.pool @p

func.func @two_streams(%x: f32, %out: !buffer) {
  %a = memplan.interval @p at 0 {label = "a"} : !buffer
  %b = memplan.interval @p at 0 {label = "b"} : !buffer
  %start = gpu.memset async %a, %x : !buffer, f32
  %left = gpu.memcpy async [%start] %out, %a : !buffer, !buffer
  // CHECK: :[[@LINE+2]]:12: error: [live-overlap] buffer 'b' {{.*}} while asynchronous work may still be using buffer 'a'
  // CHECK: :[[@LINE-2]]:11: note: that use is here
  %right = gpu.memset async [%start] %b, %x : !buffer, f32
  gpu.wait [%left, %right]
  return
}

func.func @awaited_on_one_path(%x: f32, %c: i1) {
  %a = memplan.interval @p at 0 : !buffer
  %b = memplan.interval @p at 0 : !buffer
  %set = gpu.memset async %a, %x : !buffer, f32
  %other = gpu.wait async
  %either = scf.if %c -> !token {
    scf.yield %set : !token
  } else {
    scf.yield %other : !token
  }
  gpu.wait [%either]
  // CHECK: :[[@LINE+1]]:3: error: [live-overlap]
  linalg.fill ins(%x : f32) outs(%b : !buffer)
  return
}

func.func @only_the_last_trip_is_awaited(%x: f32, %n: index) {
  %c1 = arith.constant 1 : index
  %a = memplan.interval @p at 0 : !buffer
  %b = memplan.interval @p at 0 : !buffer
  %start = gpu.wait async
  %end = scf.for %i = %c1 to %n step %c1 iter_args(%last = %start) -> !token {
    %set = gpu.memset async [%start] %a, %x : !buffer, f32
    scf.yield %set : !token
  }
  gpu.wait [%end]
  // CHECK: :[[@LINE+1]]:3: error: [live-overlap]
  linalg.fill ins(%x : f32) outs(%b : !buffer)
  return
}

func.func @only_the_trip_before_is_awaited(%x: f32, %n: index) {
  %c1 = arith.constant 1 : index
  %start = gpu.wait async
  %end = scf.for %i = %c1 to %n step %c1 iter_args(%last = %start) -> !token {
    %a = memplan.interval @p at 0 : !buffer
    %b = memplan.interval @p at 0 : !buffer
    %set = gpu.memset async [%last] %a, %x : !buffer, f32
    gpu.wait [%last]
    // CHECK: :[[@LINE+1]]:5: error: [live-overlap]
    linalg.fill ins(%x : f32) outs(%b : !buffer)
    scf.yield %set : !token
  }
  return
}

func.func @trips_overtake_one_another(%x: f32, %n: index) {
  %c1 = arith.constant 1 : index
  scf.for %i = %c1 to %n step %c1 {
    %task = async.execute {
      %a = memplan.interval @p at 0 : !buffer
      // CHECK: :[[@LINE+1]]:7: error: [live-overlap] {{.*}} an earlier instance of it
      linalg.fill ins(%x : f32) outs(%a : !buffer)
      async.yield
    }
  }
  return
}

func.func @a_task_waits_only_for_itself(%x: f32) {
  %a = memplan.interval @p at 0 : !buffer
  %b = memplan.interval @p at 0 : !buffer
  %first = async.execute {
    linalg.fill ins(%x : f32) outs(%a : !buffer)
    async.yield
  }
  %second = async.execute {
    async.await %first : !async.token
    async.yield
  }
  // CHECK: :[[@LINE+1]]:3: error: [live-overlap]
  linalg.fill ins(%x : f32) outs(%b : !buffer)
  return
}

func.func @dma(%x: f32, %far: memref<4xf32, 1>, %tag: memref<1xi32>) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %a = memplan.interval @p at 0 : !buffer
  %b = memplan.interval @p at 0 : !buffer
  %c = memplan.interval @p at 0 : !buffer
  memref.dma_start %a[%c0], %far[%c0], %c4, %tag[%c0] : !buffer, memref<4xf32, 1>, memref<1xi32>
  // CHECK: :[[@LINE+1]]:3: error: [live-overlap]
  linalg.fill ins(%x : f32) outs(%b : !buffer)
  memref.dma_wait %tag[%c0], %c4 : memref<1xi32>
  linalg.fill ins(%x : f32) outs(%c : !buffer)
  return
}

func.func @alternatives_that_both_exist(%x: f32, %c: i1) {
  %a = memplan.interval @p at 0 : !buffer
  %set = gpu.memset async %a, %x : !buffer, f32
  %b = memplan.interval @p at 0 : !buffer
  // CHECK: :[[@LINE+1]]:3: error: [live-overlap]
  linalg.fill ins(%x : f32) outs(%b : !buffer)
  %either = arith.select %c, %a, %b : !buffer
  return
}
