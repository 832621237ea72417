// RUN: memplan-opt %s --memplan-assign | FileCheck %s -DPEAK=8
// RUN: memplan-opt %s --memplan-assign=reuse-limit=0 | FileCheck %s -DPEAK=16
// RUN: memplan-opt %s --memplan-assign=reuse-limit=2 | FileCheck %s -DPEAK=12
// RUN: memplan-opt %s --memplan-assign=red-zone=8 | FileCheck %s -DPEAK=24
// CHECK: live_bound = 4 : i64, peak = [[PEAK]] :

// RUN: memplan-opt %s --memplan-assign=export-problem=%t.csv -o /dev/null
// RUN: memplan solve %t.csv -o %t.solution.csv --report=%t.json
// RUN: FileCheck %s --check-prefix=EXPORTED < %t.json
// EXPORTED: "workspace_bytes": 8

memplan.pool @p
func.func @main(%x: f32) {
  %a = memplan.interval @p : memref<f32>
  memref.store %x, %a[] : memref<f32>
  %b = memplan.interval @p : memref<f32>
  memref.store %x, %b[] : memref<f32>
  %c = memplan.interval @p : memref<f32>
  memref.store %x, %c[] : memref<f32>
  %watched = memplan.interval @p {no_reuse} : memref<f32>
  memref.store %x, %watched[] : memref<f32>
  return
}
