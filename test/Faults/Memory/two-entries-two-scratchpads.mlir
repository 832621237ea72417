// RUN: rm -rf %t && mkdir %t && cd %S
// RUN: memplan-opt %s '--memplan-plan=target=chip.json workspace=global shrink=none' > %t/log 2>&1
// RUN: not grep -qzP '(?s)memref\.global.*memref\.global' %t/log

// The fault that this guards against:
// Each entry gets a 200 KiB global in one 256 KiB pool. They need one arena.

func.func @f(%x: memref<204800xi8>) {
  %t = memref.alloc() : memref<204800xi8, 1>
  memref.copy %x, %t : memref<204800xi8> to memref<204800xi8, 1>
  memref.copy %t, %x : memref<204800xi8, 1> to memref<204800xi8>
  return
}
func.func @g(%x: memref<204800xi8>) {
  %t = memref.alloc() : memref<204800xi8, 1>
  memref.copy %x, %t : memref<204800xi8> to memref<204800xi8, 1>
  memref.copy %t, %x : memref<204800xi8, 1> to memref<204800xi8>
  return
}
