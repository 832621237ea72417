// RUN: rm -rf %t && mkdir %t && cd %S
// RUN: memplan-opt %s --memplan-plan > %t/log 2>&1
// RUN: not grep -qzP 'return %%arg0' %t/log

// The fault that this guards against:
// `false` donates, and the caller's argument is overwritten. memplan.no_reuse is read in the same
// way.

func.func @f(%a: tensor<64xf32> {memplan.donated = false}) -> tensor<64xf32> {
  %r = arith.addf %a, %a : tensor<64xf32>
  return %r : tensor<64xf32>
}
