// RUN: rm -rf %t && mkdir %t && cd %S
// RUN: memplan run %s --device=cpu --input=1 > %t/log 2>&1
// RUN: grep -qzP '= 101 111 121 131' %t/log
// RUN: memplan run %s --device=sim --target=sm_80 --input=1 > %t/log 2>&1
// RUN: grep -qzP '= 101 111 121 131' %t/log

// The fault that this guards against:
// Adds uninitialised memory: stock bufferization takes linalg.map never to read its init.

func.func @main(%k: i32) -> tensor<4xi32> {
  %x = tensor.splat %k : tensor<4xi32>
  %acc = arith.constant dense<[100, 110, 120, 130]> : tensor<4xi32>
  %r = linalg.map ins(%x : tensor<4xi32>) outs(%acc : tensor<4xi32>) (%in: i32, %out: i32) {
    %s = arith.addi %in, %out : i32
    linalg.yield %s : i32
  }
  return %r : tensor<4xi32>
}
