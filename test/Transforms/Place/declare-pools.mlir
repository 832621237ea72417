// RUN: split-file %s %t
// RUN: memplan-opt %t/empty.mlir --memplan-declare-pools | FileCheck %s --check-prefix=CPU
// RUN: memplan-opt %t/empty.mlir --memplan-declare-pools=target=sm_80 | FileCheck %s --check-prefix=GPU
// RUN: memplan-opt %t/empty.mlir --memplan-declare-pools=target=%S/Inputs/npu.json | FileCheck %s --check-prefix=NPU
// RUN: memplan-opt %t/own.mlir --memplan-declare-pools='target=sm_90 address-max=64KiB base=0x100' | FileCheck %s --check-prefix=OWN
// RUN: memplan-opt %t/stale.mlir --memplan-declare-pools --verify-diagnostics | FileCheck %s --check-prefix=STALE

// RUN: not memplan-opt %t/empty.mlir --memplan-declare-pools=granule=0 2>&1 | FileCheck %s -DE='[invalid-alignment] pool @workspace has a granule of 0'
// RUN: not memplan-opt %t/empty.mlir --memplan-declare-pools=base=-1 2>&1 | FileCheck %s -DE='[invalid-size] pool @workspace has a negative base of -1'
// RUN: not memplan-opt %t/empty.mlir --memplan-declare-pools=address-max=8EiB 2>&1 | FileCheck %s -DE='[arithmetic-overflow] the address-max of 8EiB is above'
// RUN: not memplan-opt %t/empty.mlir --memplan-declare-pools=base=low 2>&1 | FileCheck %s -DE='base=low is not a size'
// RUN: not memplan-opt %t/empty.mlir --memplan-declare-pools=target=sm_1 2>&1 | FileCheck %s -DE='unknown target'
// CHECK: error: [[E]]

//--- empty.mlir
// CPU:      module attributes {memplan.target = #memplan.target<name = "cpu">} {
// CPU-NEXT:   memplan.pool @workspace{{ *$}}
// CPU-NEXT: }

// GPU:      memplan.chip = "sm_80"
// GPU-NEXT: memplan.pool @workspace granule 16{{ *$}}
// GPU-NEXT: memplan.pool @shared space #gpu.address_space<workgroup> granule 16 capacity 166912
// GPU-NEXT: memplan.pool @constant space 4 : i64 capacity 65536

// NPU:      memplan.pool @dram granule 32 format {{.*}}<max = 536870880, unit = 32>
// NPU-NEXT: memplan.pool @sram space 1 : i64 granule 10 capacity 1024
module {}

//--- own.mlir
// A kernel's name would hide a pool's from the code around it.
// OWN:      module
// OWN-NEXT: memplan.pool @constant_1 space 4
// OWN-NEXT: memplan.pool @arena granule 16 base 256 format {{.*}}<max = 65536, unit = 4>
// OWN-NEXT: memplan.pool @small space 3 : i64 capacity 100
memplan.pool @arena format #memplan.address_format<bits = 32, unit = 4>
memplan.pool @small space 3 capacity 100
gpu.module @kernels {
  gpu.func @constant() kernel { gpu.return }
}

//--- stale.mlir
// STALE: memplan.pool @workspace base 64
// STALE: memplan.summary @workspace {base = 64 : i64, peak = 4096 : i64}
// STALE: memplan.summary @local {capacity = 16
memplan.pool @workspace
memplan.pool @local space 1 capacity 16
// expected-warning @+1 {{dropping the capacity of 8192 bytes from the summary of @workspace}}
memplan.summary @workspace {base = 64, peak = 4096, capacity = 8192}
memplan.summary @local {peak = 8, capacity = 16}
