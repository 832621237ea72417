// RUN: rm -rf %t && mkdir %t && cd %S
// RUN: memplan run %s --device=sim --input=three.npy --input=random > %t/log 2>&1
// RUN: grep -qzP '192 189 186' %t/log

// The fault that this guards against:
// The tile is reused on each trip with no barrier, and compiling says nothing. The user's own
// barrier stands in this loop, so another may. Where none may, keep the trips apart or refuse.

!tile = memref<64xf32, #gpu.address_space<workgroup>>
func.func @main(%trips: memref<1xi32>, %out: memref<64xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c63 = arith.constant 63 : index
  %c64 = arith.constant 64 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%t, %ty, %tz) in (%sx = %c64, %sy = %c1, %sz = %c1) {
    %n32 = memref.load %trips[%c0] : memref<1xi32>
    %n = arith.index_cast %n32 : i32 to index
    %z = arith.constant 0.0 : f32
    %s = scf.for %i = %c0 to %n step %c1 iter_args(%acc = %z) -> f32 {
      %tile = memref.alloc() : !tile
      %k = arith.addi %t, %i : index
      %k32 = arith.index_cast %k : index to i32
      %f = arith.sitofp %k32 : i32 to f32
      memref.store %f, %tile[%t] : !tile
      gpu.barrier
      %o = arith.subi %c63, %t : index
      %v = memref.load %tile[%o] : !tile
      %a = arith.addf %acc, %v : f32
      scf.yield %a : f32
    }
    memref.store %s, %out[%t] : memref<64xf32>
    gpu.terminator
  }
  return
}
