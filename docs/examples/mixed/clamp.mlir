module attributes {gpu.container_module} {
  gpu.module @mine {
    gpu.func @clamp(%in: memref<8xf32> {memplan.access = "read"},
                    %out: memref<8xf32> {memplan.access = "write"}, %limit: f32)
        kernel attributes {memplan.source = "clamp.bc"} {
      gpu.return
    }
  }

  memref.global "private" constant @x : memref<8xf32> = dense<[0., 1., 2., 3., 4., 5., 6., 7.]>

  // -min(x * x, 20): generated kernels come before and after the user's.
  func.func @main() -> memref<8xf32> {
    %c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index
    %limit = arith.constant 20.0 : f32
    %x = memref.get_global @x : memref<8xf32>
    %squares = memref.alloc() : memref<8xf32>
    linalg.square ins(%x : memref<8xf32>) outs(%squares : memref<8xf32>)
    %clamped = memref.alloc() : memref<8xf32>
    gpu.launch_func @mine::@clamp blocks in (%c1, %c1, %c1) threads in (%c8, %c1, %c1)
        args(%squares : memref<8xf32>, %clamped : memref<8xf32>, %limit : f32)
    %y = memref.alloc() : memref<8xf32>
    linalg.negf ins(%clamped : memref<8xf32>) outs(%y : memref<8xf32>)
    return %y : memref<8xf32>
  }
}
