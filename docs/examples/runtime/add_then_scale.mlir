module attributes {gpu.container_module} {
  gpu.module @mine {
    gpu.func @scale(%data: memref<1024xf32> {memplan.access = "readwrite", llvm.align = 16 : i64},
                    %factor: f32) kernel {
      %i = gpu.global_id x
      %value = memref.load %data[%i] : memref<1024xf32>
      %scaled = arith.mulf %value, %factor : f32
      memref.store %scaled, %data[%i] : memref<1024xf32>
      gpu.return
    }
  }

  func.func @main(%x: memref<1024xf32>, %y: memref<1024xf32>, %out: memref<1024xf32>,
                  %factor: f32) {
    linalg.add ins(%x, %y : memref<1024xf32>, memref<1024xf32>) outs(%out : memref<1024xf32>)
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %c256 = arith.constant 256 : index
    gpu.launch_func @mine::@scale blocks in (%c4, %c1, %c1) threads in (%c256, %c1, %c1)
        args(%out : memref<1024xf32>, %factor : f32)
    return
  }
}
