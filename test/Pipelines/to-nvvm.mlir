// RUN: memplan-opt %s --memplan-to-nvvm='chip=sm_86 entry=add' | FileCheck %s
// RUN: mlir-opt %s --load-dialect-plugin=%plugin --load-pass-plugin=%plugin \
// RUN:   --pass-pipeline='builtin.module(memplan-to-nvvm{chip=sm_86 entry=add})' | FileCheck %s
// RUN: memplan-opt %s --memplan-to-nvvm | memplan-opt | FileCheck %s --check-prefix=ALL

// Elided weights are no obstacle: the output only records where they go.

// CHECK-DAG: llvm.mlir.global private constant @{{.*}}(dense_resource<{{.*}}memplan.weights_offset = 0
// CHECK-DAG: gpu.binary @{{.*}}#nvvm.target<O = 3, chip = "sm_86"{{.*}}assembly = "{{.*}}ld.global.nc
// CHECK-DAG: llvm.func @memplan_host_entry(

// ALL-DAG: chip = "sm_90"
// ALL-DAG: llvm.func @memplan_host_entry_add(
// ALL-DAG: llvm.func @memplan_host_entry_negate(

func.func @add(%x: tensor<64x64xf32>) -> tensor<64x64xf32> {
  %weights = arith.constant dense_resource<__elided__> : tensor<64x64xf32>
  %y = arith.addf %x, %weights : tensor<64x64xf32>
  return %y : tensor<64x64xf32>
}

func.func @negate(%x: tensor<64xf32>) -> tensor<64xf32> {
  %y = arith.negf %x : tensor<64xf32>
  return %y : tensor<64xf32>
}
