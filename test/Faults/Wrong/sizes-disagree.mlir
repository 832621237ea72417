// RUN: rm -rf %t && mkdir %t && cd %S
// RUN: not memplan run %s --device=cpu --input=five-rows.npy --input=two-rows.npy > %t/log 2>&1
// RUN: grep -qzP shape-mismatch %t/log
// RUN: not memplan run %s --device=sim --target=sm_80 --input=five-rows.npy --input=two-rows.npy > %t/log 2>&1
// RUN: grep -qzP shape-mismatch %t/log

// The fault that this guards against:
// With 5 rows and 2, the result holds bytes from past the second argument, and the run succeeds.

func.func @main(%x: tensor<?x4xf32>, %y: tensor<?x4xf32>) -> tensor<?x4xf32> {
  %c0 = arith.constant 0 : index
  %d = tensor.dim %x, %c0 : tensor<?x4xf32>
  %e = tensor.empty(%d) : tensor<?x4xf32>
  %s = linalg.add ins(%x, %y : tensor<?x4xf32>, tensor<?x4xf32>) outs(%e : tensor<?x4xf32>) -> tensor<?x4xf32>
  return %s : tensor<?x4xf32>
}
