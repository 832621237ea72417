// One context runs a compiled model again and again: with a mutable global, a
// dynamic batch, a scalar, and an assertion inside a kernel. The simulator
// replays a graph, and must give what the CPU gives.
//
// RUN: rm -rf %t && mkdir -p %t/cpu %t/gpu && cd %t
// RUN: memplan compile %s --target=cpu -o cpu/model.so
// RUN: %cc -I cpu %S/Inputs/repeated_runs.c cpu/model.so -o cpu/program
// RUN: ./cpu/program | FileCheck %s -DRECORDINGS=0
// RUN: memplan compile %s --target=sm_80 -o gpu/model.so
// RUN: %cc -I gpu %S/Inputs/repeated_runs.c gpu/model.so -o gpu/program
// RUN: env MEMPLAN_DRIVER=%build/lib/libMemPlanSim.so ./gpu/program \
// RUN:   | FileCheck %s -DRECORDINGS=1

// CHECK:      2 values: 3 5
// CHECK-NEXT: 2 values: 4 6
// CHECK-NEXT: 4 values: 5 7 9 11
// CHECK-NEXT: 4 values: 14 24 34 44
// CHECK-NEXT: [[RECORDINGS]] recordings
// CHECK-NEXT: [out-of-bounds] argument 0 is f32[?<=4], and dimension 0 has size 5
// CHECK-NEXT: [assertion-failed] {{.*}}x is negative
// CHECK-NEXT: 1 values

memref.global "private" @calls : memref<f32> = dense<0.0>

#each = affine_map<(i) -> (i)>
#one = affine_map<(i) -> ()>
#none = affine_map<() -> ()>

// x * factor + the number of runs so far
func.func @main(%x: memref<?xf32> {memplan.bounds = array<i64: 4>},
                %factor: f32) -> memref<?xf32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %calls = memref.get_global @calls : memref<f32>
  linalg.generic {indexing_maps = [#none], iterator_types = []} outs(%calls : memref<f32>) {
  ^bb0(%count: f32):
    %next = arith.addf %count, %one : f32
    linalg.yield %next : f32
  }

  %length = memref.dim %x, %c0 : memref<?xf32>
  %result = memref.alloc(%length) : memref<?xf32>
  linalg.generic {indexing_maps = [#each, #one, #each], iterator_types = ["parallel"]}
      ins(%x, %calls : memref<?xf32>, memref<f32>) outs(%result : memref<?xf32>) {
  ^bb0(%value: f32, %count: f32, %unused: f32):
    %valid = arith.cmpf oge, %value, %zero : f32
    cf.assert %valid, "x is negative"
    %scaled = arith.mulf %value, %factor : f32
    %sum = arith.addf %scaled, %count : f32
    linalg.yield %sum : f32
  }
  return %result : memref<?xf32>
}
