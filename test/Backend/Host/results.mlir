// RUN: memplan run %s --device=cpu --input=1 --input=random --check | FileCheck %s
// RUN: memplan compile %s -o %t.so && memplan run %t.so --input=1 --input=random | FileCheck %s

// Results that cannot be computed in the caller's storage, globals of every
// packing, and the roundings to bf16 that the C library lacks.

// CHECK: result0: i32[2] = 7 7
// CHECK-NEXT: result1: i32[2] = 7 7
// CHECK-NEXT: result2: i16[2] = 2 4
// CHECK-NEXT: result3: i1[3] = 1 0 1
// CHECK-NEXT: result4: complex<f32>[2] = 1 -2 1 -2
// CHECK-NEXT: result5: i64[] = 42
// CHECK-NEXT: result6: bf16[3] = 1 1.01562 1.00781
// CHECK-NEXT: result7: f32[2] =

memref.global "private" constant @matrix : memref<2x2xi16> = dense<[[1, 2], [3, 4]]>
memref.global "private" constant @flags : memref<3xi1> = dense<[true, false, true]>
memref.global "private" constant @points : memref<2xcomplex<f32>> = dense<(1.0, -2.0)>
memref.global "private" @counter : memref<i64> = dense<41>
// Two ties, and a number just above one that a float cannot tell from it.
memref.global "private" @doubles : memref<3xf64> = dense<[1.00390625, 1.01171875, 1.0039062500001]>

func.func private @fill(%buffer: memref<2xi32>) {
  %seven = arith.constant 7 : i32
  linalg.fill ins(%seven : i32) outs(%buffer : memref<2xi32>)
  return
}

func.func @main(%step: i64, %given: memref<2xf32> {memplan.donated})
    -> (memref<2xi32>, memref<2xi32>, memref<2xi16, strided<[2], offset: 1>>, memref<3xi1>,
        memref<2xcomplex<f32>>, i64, memref<3xbf16>, memref<2xf32>) {
  %twice = memref.alloc() : memref<2xi32>
  call @fill(%twice) : (memref<2xi32>) -> ()
  %matrix = memref.get_global @matrix : memref<2x2xi16>
  %column = memref.subview %matrix[0, 1] [2, 1] [1, 1]
      : memref<2x2xi16> to memref<2xi16, strided<[2], offset: 1>>
  %flags = memref.get_global @flags : memref<3xi1>
  %points = memref.get_global @points : memref<2xcomplex<f32>>
  %counter = memref.get_global @counter : memref<i64>
  %old = memref.load %counter[] : memref<i64>
  %new = arith.addi %old, %step : i64
  memref.store %new, %counter[] : memref<i64>
  %doubles = memref.get_global @doubles : memref<3xf64>
  %rounded = memref.alloc() : memref<3xbf16>
  linalg.copy ins(%doubles : memref<3xf64>) outs(%rounded : memref<3xbf16>)
  return %twice, %twice, %column, %flags, %points, %new, %rounded, %given
      : memref<2xi32>, memref<2xi32>, memref<2xi16, strided<[2], offset: 1>>, memref<3xi1>,
        memref<2xcomplex<f32>>, i64, memref<3xbf16>, memref<2xf32>
}
