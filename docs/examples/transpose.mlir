// A transpose through a shared tile, as a user might first write it.
!matrix = memref<32x32xf32>
!tile = memref<32x32xf32, #gpu.address_space<workgroup>>

module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @transpose(%in: !matrix, %out: !matrix) workgroup(%tile: !tile) kernel {
      %x = gpu.thread_id x
      %y = gpu.thread_id y
      %element = memref.load %in[%y, %x] : !matrix
      memref.store %element, %tile[%y, %x] : !tile
      gpu.barrier
      %mirrored = memref.load %tile[%x, %y] : !tile
      memref.store %mirrored, %out[%y, %x] : !matrix
      gpu.return
    }
  }

  func.func @main(%in: !matrix) -> !matrix {
    %c1 = arith.constant 1 : index
    %c32 = arith.constant 32 : index
    %out = memref.alloc() : !matrix
    gpu.launch_func @kernels::@transpose blocks in (%c1, %c1, %c1) threads in (%c32, %c32, %c1)
        args(%in : !matrix, %out : !matrix)
    return %out : !matrix
  }
}
