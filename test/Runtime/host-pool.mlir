// Staging buffers in a host pool share bytes as any others do, and kernels use
// them in place: only the result is copied.
//
// RUN: memplan run %s --device=sim --shrink=none --profile | FileCheck %s
// RUN: memplan compile %s --target=sm_80 --shrink=none --emit=placed -o - \
// RUN:   | FileCheck %s --check-prefix=PLACED

// CHECK: bytes copied: 256
// CHECK: result0: f32[64] = -18 -18 -18

// PLACED-COUNT-2: memplan.interval @staging at 0

memplan.pool @workspace granule 16
memplan.pool @staging host granule 16

func.func @main() -> memref<64xf32> {
  %result = memref.alloc() : memref<64xf32>
  %first = memplan.interval @staging : memref<64xf32>
  %three = arith.constant 3.0 : f32
  linalg.fill ins(%three : f32) outs(%first : memref<64xf32>)
  %middle = memplan.interval @workspace : memref<64xf32>
  linalg.square ins(%first : memref<64xf32>) outs(%middle : memref<64xf32>)
  %second = memplan.interval @staging : memref<64xf32>
  linalg.negf ins(%middle : memref<64xf32>) outs(%second : memref<64xf32>)
  linalg.add ins(%second, %second : memref<64xf32>, memref<64xf32>) outs(%result : memref<64xf32>)
  return %result : memref<64xf32>
}
