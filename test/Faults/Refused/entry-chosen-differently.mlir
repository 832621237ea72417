// RUN: rm -rf %t && mkdir %t && cd %S
// RUN: memplan-opt %s --memplan-plan=donate=0 > %t/log 2>&1

// The fault that this guards against:
// The command takes @main as the entry, and the pipeline refuses the module.

func.func @main(%a: tensor<64xf32>) -> tensor<64xf32> {
  %r = arith.addf %a, %a : tensor<64xf32>
  return %r : tensor<64xf32>
}
func.func @other(%a: tensor<64xf32>) -> tensor<64xf32> {
  %r = arith.mulf %a, %a : tensor<64xf32>
  return %r : tensor<64xf32>
}
