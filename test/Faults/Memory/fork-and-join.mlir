// RUN: rm -rf %t && mkdir %t && cd %S
// RUN: memplan plan %s > %t/log 2>&1
// RUN: grep -qzP 'workspace .* 3072 B' %t/log

// The fault that this guards against:
// Each join orders one stage before the next, so 3 KiB are enough for any number of stages. The
// plan takes 10 KiB, and calls that optimal.

func.func @main(%x: memref<256xf32>, %c: i1, %n: index) {
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%j0 = async.execute { async.yield }
%a_0 = memref.alloc() : memref<256xf32>
%b_0 = memref.alloc() : memref<256xf32>
%c_0 = memref.alloc() : memref<256xf32>
%ta0 = async.execute [%j0] {
linalg.exp ins(%x : memref<256xf32>) outs(%a_0 : memref<256xf32>)
async.yield
}
%tb0 = async.execute [%j0] {
linalg.exp ins(%x : memref<256xf32>) outs(%b_0 : memref<256xf32>)
async.yield
}
%j1 = async.execute [%ta0, %tb0] {
linalg.add ins(%a_0, %b_0 : memref<256xf32>, memref<256xf32>) outs(%c_0 : memref<256xf32>)
async.yield
}
%a_1 = memref.alloc() : memref<256xf32>
%b_1 = memref.alloc() : memref<256xf32>
%c_1 = memref.alloc() : memref<256xf32>
%ta1 = async.execute [%j1] {
linalg.exp ins(%c_0 : memref<256xf32>) outs(%a_1 : memref<256xf32>)
async.yield
}
%tb1 = async.execute [%j1] {
linalg.exp ins(%c_0 : memref<256xf32>) outs(%b_1 : memref<256xf32>)
async.yield
}
%j2 = async.execute [%ta1, %tb1] {
linalg.add ins(%a_1, %b_1 : memref<256xf32>, memref<256xf32>) outs(%c_1 : memref<256xf32>)
async.yield
}
%a_2 = memref.alloc() : memref<256xf32>
%b_2 = memref.alloc() : memref<256xf32>
%c_2 = memref.alloc() : memref<256xf32>
%ta2 = async.execute [%j2] {
linalg.exp ins(%c_1 : memref<256xf32>) outs(%a_2 : memref<256xf32>)
async.yield
}
%tb2 = async.execute [%j2] {
linalg.exp ins(%c_1 : memref<256xf32>) outs(%b_2 : memref<256xf32>)
async.yield
}
%j3 = async.execute [%ta2, %tb2] {
linalg.add ins(%a_2, %b_2 : memref<256xf32>, memref<256xf32>) outs(%c_2 : memref<256xf32>)
async.yield
}
%a_3 = memref.alloc() : memref<256xf32>
%b_3 = memref.alloc() : memref<256xf32>
%c_3 = memref.alloc() : memref<256xf32>
%ta3 = async.execute [%j3] {
linalg.exp ins(%c_2 : memref<256xf32>) outs(%a_3 : memref<256xf32>)
async.yield
}
%tb3 = async.execute [%j3] {
linalg.exp ins(%c_2 : memref<256xf32>) outs(%b_3 : memref<256xf32>)
async.yield
}
%j4 = async.execute [%ta3, %tb3] {
linalg.add ins(%a_3, %b_3 : memref<256xf32>, memref<256xf32>) outs(%c_3 : memref<256xf32>)
async.yield
}
async.await %j4 : !async.token
linalg.exp ins(%c_3 : memref<256xf32>) outs(%x : memref<256xf32>)
return
}
