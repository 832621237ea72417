// RUN: rm -rf %t && mkdir %t && cd %S
// RUN: memplan run %s --device=cpu --input=2.5 > %t/log 2>&1
// RUN: grep -qzP '= 2 2 2 2' %t/log
// RUN: memplan run %s --device=sim --target=sm_80 --input=2.5 > %t/log 2>&1
// RUN: grep -qzP '= 2 2 2 2' %t/log

// The fault that this guards against:
// An internal error.

func.func @main(%k: f32) -> (tensor<4xi32>) {
%e = tensor.empty() : tensor<4xf32>
%f = linalg.fill ins(%k : f32) outs(%e : tensor<4xf32>) -> tensor<4xf32>
%o = tensor.empty() : tensor<4xi32>
%c = linalg.copy ins(%f : tensor<4xf32>) outs(%o : tensor<4xi32>) -> tensor<4xi32>
return %c : tensor<4xi32>
}
