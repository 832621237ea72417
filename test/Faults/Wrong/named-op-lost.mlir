// RUN: rm -rf %t && mkdir %t && cd %S
// RUN: memplan-opt %s --memplan-plan > %t/log 2>&1
// RUN: grep -qzP linalg.matmul %t/log
// RUN: grep -qzP npu.engine %t/log

// The fault that this guards against:
// `fold` makes a generic of the product and drops the user's attribute. A back end may match on
// either.

func.func @main(%x: tensor<8x64xf32>, %w: tensor<32x64xf32>, %o: tensor<8x32xf32>) -> tensor<8x32xf32> {
  %e = tensor.empty() : tensor<64x32xf32>
  %t = linalg.transpose ins(%w : tensor<32x64xf32>) outs(%e : tensor<64x32xf32>) permutation = [1, 0]
  %m = linalg.matmul {npu.engine = "mac0"} ins(%x, %t : tensor<8x64xf32>, tensor<64x32xf32>) outs(%o : tensor<8x32xf32>) -> tensor<8x32xf32>
  return %m : tensor<8x32xf32>
}
