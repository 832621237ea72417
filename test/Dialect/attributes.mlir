// RUN: memplan-opt %s | memplan-opt | FileCheck %s
// RUN: memplan-opt %s --emit-bytecode | memplan-opt | FileCheck %s

// CHECK: memplan.target = #memplan.target<name = "npu">
module attributes {memplan.target = #memplan.target<name = "npu">} {
  // CHECK: #memplan.shrink<before = 64, steps = [<technique = "fold", saved_bytes = 16>, <technique = "recompute", saved_bytes = 8, extra_operations = 2>]>
  func.func private @shrunk() attributes {memplan.shrink = #memplan.shrink<
      before = 64,
      steps = [<technique = "fold", saved_bytes = 16>,
               <saved_bytes = 8, technique = "recompute", extra_operations = 2>]>}

  // CHECK:      #memplan.placement<operand = "argument 0", memory = "read-only", reason = "why">
  // CHECK-SAME: #memplan.traffic<bank_conflicts = 1, global_bytes_requested = 2, global_bytes_moved = 3>
  // CHECK-SAME: #memplan.usage<registers = 4, spill_bytes = 5, stack_bytes = 6>
  func.func private @measured() attributes {
      memplan.placements = [#memplan.placement<operand = "argument 0", memory = "read-only", reason = "why">],
      memplan.traffic = #memplan.traffic<bank_conflicts = 1, global_bytes_requested = 2, global_bytes_moved = 3>,
      memplan.usage = #memplan.usage<registers = 4, spill_bytes = 5, stack_bytes = 6>}
}
