// Names that mean something to C, to the assembler or to the linker stay text.
//
// RUN: rm -rf %t && mkdir -p %t && cd %t
// RUN: memplan compile %s --target=cpu -o '3d net,v2.so'
// RUN: %cc -std=c99 -pedantic -Wall -Werror -fsyntax-only -x c '3d net,v2.h'
// RUN: FileCheck %s --input-file '3d net,v2.h'

// CHECK: #define MODEL_3D_NET_V2_ENTRY "a\042\012#error \052\057\077\077\057"
// CHECK: #define MODEL_3D_NET_V2_TARGET "cpu"
// CHECK: #define MODEL_3D_NET_V2_ARGUMENT_COUNT 3
// CHECK: typedef float model_3d_net_v2_argument0_t;
// CHECK: ARGUMENT0_SHAPE {-1, 3}
// CHECK-NEXT: ARGUMENT0_BOUNDS {8, 3}
// CHECK-NEXT: ARGUMENT0_BYTES 96
// CHECK: ARGUMENT0_WRITTEN 1
// CHECK: typedef uint16_t model_3d_net_v2_argument1_t;
// CHECK: ARGUMENT1_TYPE "bf16"
// CHECK-NEXT: ARGUMENT1_RANK 0
// CHECK: ARGUMENT2_SCALAR 1
// CHECK: extern const MemPlanProgram model_3d_net_v2_program;
func.func @"a\22\0A#error */??/"(
    %x: memref<?x3xf32> {memplan.bounds = array<i64: 8, 3>},
    %y: memref<bf16>, %value: f32) {
  linalg.fill ins(%value : f32) outs(%x : memref<?x3xf32>)
  return
}
