// RUN: rm -rf %t && mkdir %t && cd %S
// RUN: memplan compile %s --emit=mlir -o - > %t/log 2>&1
// RUN: grep -qzP dealloc %t/log
// RUN: memplan plan %s --dynamic-bound=64 --require-planned > %t/log 2>&1

// The fault that this guards against:
// Our own bufferization makes these temporaries, and nothing frees them. With a bound, the two that
// the broadcast makes are still unplanned.

!t = tensor<?x64xf32>
func.func @main(%x: !t, %y: !t) -> !t {
  %a = tosa.exp %x : (!t) -> !t
  %b = tosa.add %a, %y : (!t, !t) -> !t
  return %b : !t
}
