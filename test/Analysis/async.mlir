// RUN: memplan-opt %s --memplan-print-lifetimes --verify-diagnostics -o /dev/null

// A function is step 0 and its block step 1. Comments give later ops' steps.

func.func @one_stream(%x: f32) {
  // expected-remark @+1 {{live [5, 6)}}
  %a = gpu.alloc() : memref<4xf32>
  // expected-remark @+1 {{live [6, 7)}}
  %b = gpu.alloc() : memref<4xf32>
  %t0 = gpu.wait async
  %t1 = gpu.memset async [%t0] %a, %x : memref<4xf32>, f32  // 5
  %t2 = gpu.memset async [%t1] %b, %x : memref<4xf32>, f32
  gpu.wait [%t2]
  return
}

func.func @two_streams(%x: f32) {
  // expected-remark @+1 {{live [5, 7)}}
  %a = gpu.alloc() : memref<4xf32>
  // expected-remark @+1 {{live [6, 7)}}
  %b = gpu.alloc() : memref<4xf32>
  %t0 = gpu.wait async
  %t1 = gpu.memset async [%t0] %a, %x : memref<4xf32>, f32  // 5
  %t2 = gpu.memset async [%t0] %b, %x : memref<4xf32>, f32
  gpu.wait [%t1, %t2]
  return
}

func.func @wait_that_may_not_run(%x: f32, %c: i1) {
  // expected-remark @+1 {{escapes: it is used by work that is never waited for}}
  %a = gpu.alloc() : memref<4xf32>
  %t = gpu.memset async %a, %x : memref<4xf32>, f32
  scf.if %c {
    gpu.wait [%t]
  }
  return
}

func.func @token_through_loop(%x: f32, %n: index) {
  // expected-remark @+1 {{live [4, 11)}}
  %outer = gpu.alloc() : memref<4xf32>
  %t0 = gpu.wait async
  %last = scf.for %i = %n to %n step %n iter_args(%t = %t0) -> !gpu.async.token {  // 4
    // expected-remark @+1 {{live [8, 9)}}
    %inner = gpu.alloc() : memref<4xf32>
    %t1 = gpu.memset async [%t] %outer, %x : memref<4xf32>, f32
    %t2 = gpu.memset async [%t1] %inner, %x : memref<4xf32>, f32
    scf.yield %t2 : !gpu.async.token
  }                                                         // 10
  gpu.wait [%last]
  return
}

func.func @overtaken_by_the_host(%x: f32, %n: index, %i0: index) {
  %t0 = gpu.wait async
  %last = scf.for %i = %n to %n step %n iter_args(%t = %t0) -> !gpu.async.token {
    // expected-remark @+1 {{escapes: it may still be in use when its loop allocates it again}}
    %inner = gpu.alloc host_shared () : memref<4xf32>
    memref.store %x, %inner[%i0] : memref<4xf32>
    %t1 = gpu.memset async [%t] %inner, %x : memref<4xf32>, f32
    scf.yield %t1 : !gpu.async.token
  }
  gpu.wait [%last]
  return
}

func.func @group(%x: f32, %n: index, %other: memref<f32>) {
  // expected-remark @+1 {{live [4, 16)}}
  %a = memref.alloc() : memref<f32>
  %group = async.create_group %n : !async.group
  scf.for %i = %n to %n step %n {                           // 4
    %t = async.execute {
      %y = memref.load %a[] : memref<f32>
      async.yield
    }
    %rank = async.add_to_group %t, %group : !async.token
  }
  memref.store %x, %other[] : memref<f32>
  async.await_all %group                                    // 15
  return
}

func.func @value(%x: f32) {
  %t, %v = async.execute -> !async.value<memref<f32>> {     // 2
    // expected-remark @+1 {{live [2, 10)}}
    %a = memref.alloc() : memref<f32>
    memref.store %x, %a[] : memref<f32>
    async.yield %a : memref<f32>
  }
  %r = async.await %v : !async.value<memref<f32>>
  %y = memref.load %r[] : memref<f32>                       // 9
  return
}

func.func @dma(%source: memref<4xf32>, %tag: memref<1xi32>, %i: index) {
  // expected-remark @+1 {{live [3, 6)}}
  %a = memref.alloc() : memref<4xf32, 1>
  memref.dma_start %source[%i], %a[%i], %i, %tag[%i] : memref<4xf32>, memref<4xf32, 1>, memref<1xi32>
  %y = memref.load %source[%i] : memref<4xf32>
  memref.dma_wait %tag[%i], %i : memref<1xi32>              // 5
  return
}
