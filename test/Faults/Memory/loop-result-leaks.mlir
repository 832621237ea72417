// RUN: rm -rf %t && mkdir %t && cd %S
// RUN: memplan plan %s --require-planned --capacity=64KiB > %t/log 2>&1
// RUN: memplan run %s --device=cpu --input=random --input=500000 > %t/log 2>&1

// The fault that this guards against:
// "workspace 0 B optimal", and --require-planned passes, but each trip allocates 16 KiB that
// nothing frees. Two slots are enough.

!t = tensor<64x64xf32>
func.func @main(%x: !t, %n: index) -> !t {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x) -> !t {
    %e = tensor.empty() : !t
    %m = linalg.transpose ins(%a : !t) outs(%e : !t) permutation = [1, 0]
    scf.yield %m : !t
  }
  return %r : !t
}
