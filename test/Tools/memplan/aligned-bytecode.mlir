// Bytecode is read however it lies in memory, though its weights ask for 256.

// RUN: mlir-opt --emit-bytecode %s -o %t.mlirbc
// RUN: memplan run %t.mlirbc --device=cpu --check | FileCheck %s
// RUN: cat %t.mlirbc | memplan run - --device=cpu --check | FileCheck %s
// RUN: memplan-opt %t.mlirbc | memplan run - --device=cpu --check | FileCheck %s
// CHECK: check passed

func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %w = arith.constant dense_resource<w> : tensor<2xf32>
  %y = arith.addf %x, %w : tensor<2xf32>
  return %y : tensor<2xf32>
}

{-#
  dialect_resources: { builtin: { w: "0x000100000000803F00000040" } }
#-}
