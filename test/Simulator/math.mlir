// Every function of the math dialect, through libdevice where CUDA is installed
// and through the host's libm where it is not. Large angles take libdevice's
// slow path, which has inline assembly and a local array.
// RUN: memplan run %s --device=sim --check | FileCheck %s
// RUN: env MEMPLAN_CUDA_ROOT=%t.none memplan run %s --device=sim --check | FileCheck %s
// CHECK-COUNT-2: check passed

#each = affine_map<(i) -> (i)>
func.func @main(%x: tensor<256xf32>, %y: tensor<256xf64>) -> (tensor<256xf32>, tensor<256xf64>) {
  %0:2 = linalg.generic {indexing_maps = [#each, #each, #each, #each], iterator_types = ["parallel"]}
      ins(%x, %y : tensor<256xf32>, tensor<256xf64>) outs(%x, %y : tensor<256xf32>, tensor<256xf64>) {
  ^bb0(%a: f32, %b: f64, %unusedA: f32, %unusedB: f64):
    %one = arith.constant 1.0 : f32
    %huge = arith.constant 1.0e20 : f32
    %three = arith.constant 3 : i32
    %size = math.absf %a : f32
    %p = arith.addf %size, %one : f32
    %angle = arith.mulf %a, %huge : f32
    %f0 = math.exp %a : f32
    %f1 = math.log %p : f32
    %f2 = math.tanh %a : f32
    %f3 = math.erf %a : f32
    %f4 = math.sin %angle : f32
    %f5 = math.cos %a : f32
    %f6 = math.rsqrt %p : f32
    %f7 = math.powf %p, %a : f32
    %f8 = math.fpowi %a, %three : f32, i32
    %f9 = math.atan2 %a, %p : f32
    %f10 = math.log1p %size : f32
    %f11 = math.expm1 %a : f32
    %f12 = math.round %a : f32
    %f13 = math.cbrt %a : f32
    %f14 = arith.remf %a, %p : f32
    %f15 = math.sqrt %p : f32
    %fs = vector.from_elements %f0, %f1, %f2, %f3, %f4, %f5, %f6, %f7, %f8, %f9, %f10, %f11, %f12, %f13, %f14, %f15 : vector<16xf32>
    %f = vector.reduction <add>, %fs : vector<16xf32> into f32

    %q = arith.extf %p : f32 to f64
    %wide = arith.extf %angle : f32 to f64
    %d0 = math.exp %b : f64
    %d1 = math.log %q : f64
    %d2 = math.tanh %b : f64
    %d3 = math.erf %b : f64
    %d4 = math.sin %wide : f64
    %d5 = math.tan %b : f64
    %d6 = math.rsqrt %q : f64
    %d7 = math.powf %q, %b : f64
    %ds = vector.from_elements %d0, %d1, %d2, %d3, %d4, %d5, %d6, %d7 : vector<8xf64>
    %d = vector.reduction <add>, %ds : vector<8xf64> into f64
    linalg.yield %f, %d : f32, f64
  } -> (tensor<256xf32>, tensor<256xf64>)
  return %0#0, %0#1 : tensor<256xf32>, tensor<256xf64>
}
