// RUN: memplan run %s --device=cpu --input=1e-10 --check | FileCheck %s
// RUN: memplan run %s --device=cpu --input=-0.75 --check | FileCheck %s
// RUN: memplan run %s --device=cpu --input=30 --check | FileCheck %s
// CHECK: check passed

// The fault that this guards against:
// Gives 0 for a small operand, since upstream subtracts 1 from `exp`.

func.func @main(%x: f32) -> f32 {
  %a = math.expm1 %x : f32
  %b = arith.divf %a, %x : f32
  return %b : f32
}
