// RUN: rm -rf %t && mkdir %t && cd %S
// RUN: memplan run %s --device=cpu > %t/log 2>&1
// RUN: memplan run %s --device=sim --target=sm_80 > %t/log 2>&1

// The fault that this guards against:
// Refused on the CPU. math.isnormal is refused everywhere.

func.func @main(%x: tensor<4xf32>) -> (tensor<4xi1>) {
%r = math.isinf %x : tensor<4xf32>
return %r : tensor<4xi1>
}
