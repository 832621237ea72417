// REQUIRES: cuda
// RUN: rm -rf %t && mkdir %t && cd %S
// RUN: memplan compile %s --target=sm_120 --emit=ptx -o - > %t/log 2>&1
// RUN: grep -qzP 'fence\.proxy\.async' %t/log
// RUN: not grep -qzP 'bulk\.tensor.*shared::cluster' %t/log

// The fault that this guards against:
// A stage is refilled by TMA after ldmatrix has read it, with no proxy fence between, and the
// simulator ignores fences. On sm_120, loads to shared::cluster bring in a driver call that is
// reported to cost gigabytes; shared::cta does not.

func.func @main(%a: tensor<256x1024xf16>, %b: tensor<1024x256xf16>) -> tensor<256x256xf16> {
  %zero = arith.constant dense<0.0> : tensor<256x256xf16>
  %c = linalg.matmul ins(%a, %b : tensor<256x1024xf16>, tensor<1024x256xf16>)
      outs(%zero : tensor<256x256xf16>) -> tensor<256x256xf16>
  return %c : tensor<256x256xf16>
}
