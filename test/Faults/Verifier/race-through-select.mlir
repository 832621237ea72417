// RUN: rm -rf %t && mkdir %t && cd %S
// RUN: not memplan-opt %s --memplan-verify > %t/log 2>&1
// RUN: grep -qzP live-overlap %t/log

// The fault that this guards against:
// With %arg0 false, the logarithm overwrites what the asynchronous region reads. The verifier
// accepts it.

module {
  memplan.pool @workspace
  memplan.summary @workspace for @main {alignment = 4 : i64, live_bound = 2048 : i64, optimal, peak = 2048 : i64}
  func.func @main(%arg0: i1, %arg1: memref<256xf32>, %arg2: memref<256xf32>) {
    %0 = memplan.interval @workspace at 0 {live = array<i64: 4, 22>} : memref<256xf32>
    %1 = memplan.interval @workspace at 0 {live = array<i64: 15, 22>} : memref<256xf32>
    memref.copy %arg1, %0 : memref<256xf32> to memref<256xf32>
    %token = async.execute {
      linalg.exp ins(%0 : memref<256xf32>) outs(%arg2 : memref<256xf32>)
      async.yield
    }
    %2 = arith.select %arg0, %0, %1 : memref<256xf32>
    linalg.log ins(%arg1 : memref<256xf32>) outs(%2 : memref<256xf32>)
    async.await %token : !async.token
    memref.copy %2, %arg1 : memref<256xf32> to memref<256xf32>
    return
  }
}
