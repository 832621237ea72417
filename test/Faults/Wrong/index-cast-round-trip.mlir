// RUN: rm -rf %t && mkdir %t && cd %S
// RUN: memplan run %s --device=cpu --input=300 > %t/log 2>&1
// RUN: grep -qzP '= 44' %t/log
// RUN: memplan run %s --device=sim --target=sm_80 --input=300 > %t/log 2>&1
// RUN: grep -qzP '= 44' %t/log

// The fault that this guards against:
// Gives 300: the narrowing cast is folded away, in the reference too.

func.func @main(%i: index) -> tensor<1xi32> {
  %byte = arith.index_castui %i : index to i8
  %back = arith.index_castui %byte : i8 to index
  %word = arith.index_cast %back : index to i64
  %low = arith.trunci %word : i64 to i32
  %r = tensor.from_elements %low : tensor<1xi32>
  return %r : tensor<1xi32>
}
