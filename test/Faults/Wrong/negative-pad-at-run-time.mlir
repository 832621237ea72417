// RUN: rm -rf %t && mkdir %t && cd %S
// RUN: memplan run %s --device=cpu --input=random --input=0 --input=-1 > %t/log 2>&1
// RUN: grep -qzP 'i32\[3, 3\]' %t/log
// RUN: memplan run %s --device=sim --target=sm_80 --input=random --input=0 --input=-1 > %t/log 2>&1
// RUN: grep -qzP 'i32\[3, 3\]' %t/log

// The fault that this guards against:
// Writes out of bounds. It is x[:, :3].

func.func @main(%x: tensor<3x4xi32>, %l: index, %h: index) -> tensor<3x?xi32> {
 %z = arith.constant 0 : i32
 %p = tensor.pad %x low[0, %l] high[0, %h] { ^bb0(%i: index, %j: index): tensor.yield %z : i32 } : tensor<3x4xi32> to tensor<3x?xi32>
 return %p : tensor<3x?xi32>
}
