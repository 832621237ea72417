// A program in the style of MLIR's GPU integration tests runs as it is.
// RUN: memplan run %s --device=sim | FileCheck %s

// CHECK: rank = 2 offset = 0 sizes = [2, 3] strides = [3, 1] data =
// CHECK-NEXT: {{\[\[}}0.5, 1.5, 2.5],
// CHECK-NEXT: [0.5, 1.5, 2.5]]
func.func @main() {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %half = arith.constant 0.5 : f32
  %buffer = memref.alloc(%c3) : memref<2x?xf32>
  %any = memref.cast %buffer : memref<2x?xf32> to memref<*xf32>
  gpu.host_register %any : memref<*xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c2, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c3, %sy = %c1, %sz = %c1) {
    %number = arith.index_cast %tx : index to i32
    %real = arith.sitofp %number : i32 to f32
    %sum = arith.addf %real, %half : f32
    memref.store %sum, %buffer[%bx, %tx] : memref<2x?xf32>
    gpu.terminator
  }
  call @printMemrefF32(%any) : (memref<*xf32>) -> ()
  return
}

func.func private @printMemrefF32(memref<*xf32>)
