// RUN: rm -rf %t && mkdir %t && cd %S
// RUN: memplan-opt %s --memplan-plan=shrink=none > %t/log 2>&1
// RUN: not grep -qzP '(?s)linalg\.exp ins.*linalg\.exp ins' %t/log

// The fault that this guards against:
// The callee is inlined three times, and its buffer is then left unplanned three times.

func.func private @kernel(%x: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %x, %c0 : memref<?xf32>
  %t = memref.alloc(%n) : memref<?xf32>
  linalg.exp ins(%x : memref<?xf32>) outs(%t : memref<?xf32>)
  linalg.add ins(%t, %x : memref<?xf32>, memref<?xf32>) outs(%x : memref<?xf32>)
  memref.dealloc %t : memref<?xf32>
  return
}
func.func @main(%x: memref<?xf32>) {
  call @kernel(%x) : (memref<?xf32>) -> ()
  call @kernel(%x) : (memref<?xf32>) -> ()
  call @kernel(%x) : (memref<?xf32>) -> ()
  return
}
