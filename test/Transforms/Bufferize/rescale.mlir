// Shifts of 32 and more are done in one word, and give what upstream's 64-bit form does in the
// reference. The tables have a least shift of 33, of 32, and of 31, which keeps the wide form.
// RUN: memplan run %s --device=cpu --check | FileCheck %s --check-prefix=RUNS
// RUNS-COUNT-4: check passed
// RUN: memplan-opt %s --memplan-bufferize | FileCheck %s
// CHECK-COUNT-3: arith.shrsi {{.*}}, %c1_i32 : i32
// CHECK: arith.shli {{.*}} : i64

!sums = tensor<64x4xi32>
!bytes = tensor<4xi8>
!zero = tensor<1xi32>
func.func @main(%x: !sums) -> (!sums, !sums, !sums, !sums) {
  %spread = arith.constant dense<1234567891> : !sums
  %wide = arith.muli %x, %spread : !sums
  %m = "tosa.const"() <{values = dense<[2147483647, 1073741824, 1518500250, 0]> : tensor<4xi32>}> : () -> tensor<4xi32>
  %s33 = "tosa.const"() <{values = dense<[33, 34, 47, 62]> : !bytes}> : () -> !bytes
  %s32 = "tosa.const"() <{values = dense<[32, 32, 33, 62]> : !bytes}> : () -> !bytes
  %s31 = "tosa.const"() <{values = dense<[32, 31, 33, 62]> : !bytes}> : () -> !bytes
  %z = "tosa.const"() <{values = dense<0> : !zero}> : () -> !zero
  %a = tosa.rescale %wide, %m, %s33, %z, %z {input_unsigned = false, output_unsigned = false, per_channel = true, rounding_mode = DOUBLE_ROUND, scale32 = true} : (!sums, tensor<4xi32>, !bytes, !zero, !zero) -> !sums
  %b = tosa.rescale %wide, %m, %s32, %z, %z {input_unsigned = false, output_unsigned = false, per_channel = true, rounding_mode = DOUBLE_ROUND, scale32 = true} : (!sums, tensor<4xi32>, !bytes, !zero, !zero) -> !sums
  %c = tosa.rescale %wide, %m, %s32, %z, %z {input_unsigned = false, output_unsigned = false, per_channel = true, rounding_mode = SINGLE_ROUND, scale32 = true} : (!sums, tensor<4xi32>, !bytes, !zero, !zero) -> !sums
  %d = tosa.rescale %wide, %m, %s31, %z, %z {input_unsigned = false, output_unsigned = false, per_channel = true, rounding_mode = DOUBLE_ROUND, scale32 = true} : (!sums, tensor<4xi32>, !bytes, !zero, !zero) -> !sums
  return %a, %b, %c, %d : !sums, !sums, !sums, !sums
}
