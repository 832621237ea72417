// RUN: rm -rf %t && mkdir %t && cd %S
// RUN: not memplan plan %s --target=chip.json --require-planned --shrink=none > %t/log 2>&1
// RUN: grep -qzP local-capacity-exceeded %t/log

// The fault that this guards against:
// 800 KiB lie in a 256 KiB memory: a global, an alloca, a temporary and a result. The plan reports
// 200 KiB, and passes. Shared memory, constant memory and a deployment have the same question.

memref.global "private" @state : memref<204800xi8, 1> = uninitialized
func.func @main(%x: memref<204800xi8>) -> memref<204800xi8, 1> {
  %g = memref.get_global @state : memref<204800xi8, 1>
  %s = memref.alloca() : memref<204800xi8, 1>
  %t = memref.alloc() : memref<204800xi8, 1>
  %r = memref.alloc() : memref<204800xi8, 1>
  memref.copy %g, %t : memref<204800xi8, 1> to memref<204800xi8, 1>
  memref.copy %x, %g : memref<204800xi8> to memref<204800xi8, 1>
  memref.copy %t, %s : memref<204800xi8, 1> to memref<204800xi8, 1>
  memref.copy %s, %r : memref<204800xi8, 1> to memref<204800xi8, 1>
  return %r : memref<204800xi8, 1>
}
