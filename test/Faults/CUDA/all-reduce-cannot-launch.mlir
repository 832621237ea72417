// RUN: rm -rf %t && mkdir %t && cd %S
// RUN: memplan run %s --device=sim --target=sm_80 > %t/log 2>&1

// The fault that this guards against:
// all_reduce's shared memory is outside the plan and the capacity check. The runtime also ignores
// static shared memory when it opts in (see cuda.h), so a user's kernel with 32 KiB of each kind
// cannot launch.

!tile = memref<12288xf32, #gpu.address_space<workgroup>>
func.func @main(%out: memref<64xf32>) {
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%t, %ty, %tz) in (%sx = %c64, %sy = %c1, %sz = %c1) workgroup(%tile : !tile) {
    %v = memref.load %out[%t] : memref<64xf32>
    memref.store %v, %tile[%t] : !tile
    %s = gpu.all_reduce add %v uniform {} : (f32) -> f32
    %o = arith.subi %c64, %t : index
    %o1 = arith.subi %o, %c1 : index
    gpu.barrier
    %w = memref.load %tile[%o1] : !tile
    %r = arith.addf %w, %s : f32
    memref.store %r, %out[%t] : memref<64xf32>
    gpu.terminator
  }
  return
}
