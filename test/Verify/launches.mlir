// RUN: not memplan-opt %s --memplan-verify 2>&1 | FileCheck %s --implicit-check-not=error:

module attributes {gpu.container_module, memplan.chip = "sm_86"} {
  memplan.pool @shared space 3 capacity 101376
  gpu.module @m {
    gpu.func @empty() kernel { gpu.return }
    gpu.func @full() kernel {
      memplan.scope {
        %a = memplan.local @shared at 0 : memref<101376xi8, 3>
      }
      gpu.return
    }
    // CHECK: error: [address-unrepresentable] memref<2147483648xi8> spans 2147483648 bytes, and the kernel has 32-bit indices
    // CHECK: note: the limit of 2147483647 comes from this kernel's 'memplan.index_bits'
    gpu.func @wide(%a: memref<2147483648xi8>) kernel attributes {memplan.index_bits = 32} { gpu.return }
    gpu.func @narrow(%a: memref<2147483647xi8>) kernel attributes {memplan.index_bits = 32} { gpu.return }
  }
  func.func @main() {
    %c1 = arith.constant 1 : index
    %c33 = arith.constant 33 : index
    %c32 = arith.constant 32 : index
    %c65 = arith.constant 65 : index
    %c65535 = arith.constant 65535 : index
    %c65536 = arith.constant 65536 : index
    %byte = arith.constant 1 : i32
    gpu.launch_func @m::@full blocks in (%c65536, %c65535, %c65535) threads in (%c32, %c32, %c1)
    // CHECK: error: [launch-limit] the grid has a size of 65536 in y; the limit on sm_86 is 65535
    gpu.launch_func @m::@empty blocks in (%c1, %c65536, %c1) threads in (%c1, %c1, %c1)
    // CHECK: error: [launch-limit] the block has 1056 threads; the limit on sm_86 is 1024
    gpu.launch_func @m::@empty blocks in (%c1, %c1, %c1) threads in (%c32, %c33, %c1)
    // CHECK: error: [launch-limit] the block has 101377 bytes of shared memory; the limit on sm_86 is 101376
    gpu.launch_func @m::@full blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1) dynamic_shared_memory_size %byte
    // CHECK: error: [launch-limit] the block has a size of 65 in z; the limit on sm_86 is 64
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
               threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c65) {
      gpu.terminator
    }
    return
  }
}
