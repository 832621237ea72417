// RUN: rm -rf %t && mkdir %t && cd %S
// RUN: not memplan plan %s > %t/log 2>&1
// RUN: grep -qzP no_resue %t/log

// The fault that this guards against:
// The misspelling is ignored, so the buffer is reused.

func.func @f(%x: f32, %o: memref<64xf32>) {
  %a = memref.alloc() {memplan.no_resue} : memref<64xf32>
  linalg.fill ins(%x : f32) outs(%a : memref<64xf32>)
  memref.copy %a, %o : memref<64xf32> to memref<64xf32>
  return
}
