// What the converted program computes shows where its buffers really are.

// RUN: split-file %s %t
// DEFINE: %{check} = %run-stock | FileCheck %s --match-full-lines --check-prefix
// RUN: memplan-opt %t/base.mlir --convert-memplan-to-memref | %{check}=BASE
// RUN: memplan-opt %t/base.mlir --convert-memplan-to-memref=workspace=global | %{check}=BASE
// RUN: memplan-opt %t/descriptor.mlir --convert-memplan-to-memref | %{check}=DESCRIPTOR
// RUN: memplan-opt %t/storage.mlir --convert-memplan-to-memref | %{check}=STORAGE

//--- base.mlir
// Offset 17 from base 7 is a multiple of 24, and offset 57 one of 64.
// BASE: 0
memplan.pool @odd base 7
memplan.pool @even base 7
func.func @main() -> i32 {
  %a = memplan.interval @odd at 17 {alignment = 24} : memref<4xi8>
  %b = memplan.interval @even at 57 {alignment = 64} : memref<4xi8>
  %p = memref.extract_aligned_pointer_as_index %a : memref<4xi8> -> index
  %q = memref.extract_aligned_pointer_as_index %b : memref<4xi8> -> index
  %rest = affine.apply affine_map<(p, q) -> (p mod 24 + q mod 64)>(%p, %q)
  %result = arith.index_cast %rest : index to i32
  return %result : i32
}

//--- descriptor.mlir
// (4096 + 64 + 8 * 4 - 1024) / 32
// DESCRIPTOR: 99
memplan.pool @p base 4096
func.func @main() -> i32 {
  %a = memplan.interval @p at 64 : memref<16xf32>
  %half = memref.subview %a[8] [8] [1] : memref<16xf32> to memref<8xf32, strided<[1], offset: 8>>
  %field = memplan.descriptor %half format <bits = 24, unit = 32, origin = 1024>
      : memref<8xf32, strided<[1], offset: 8>>
  %result = arith.trunci %field : i64 to i32
  return %result : i32
}

//--- storage.mlir
// STORAGE: 4321
memplan.pool @workspace
memplan.pool @tables base 2
memplan.constant @flags in @tables at 0 : memref<2xi1> = dense<[false, true]> : tensor<2xi1>
memplan.constant @splat in @tables at 2 : memref<2xi32> = dense<20> : tensor<2xi32>
memplan.appended @steps in @workspace at 4 : memref<2xi32> = dense<[7, 300]> : tensor<2xi32>
func.func private @sum(%own: i32) -> i32 {
  %c1 = arith.constant 1 : index
  %flags = memplan.address_of @flags : memref<2xi1>
  %splat = memplan.address_of @splat : memref<2xi32>
  %steps = memplan.address_of @steps : memref<2xi32>
  %flag = memref.load %flags[%c1] : memref<2xi1>
  %a = arith.extui %flag : i1 to i32
  %b = memref.load %splat[%c1] : memref<2xi32>
  %c = memref.load %steps[%c1] : memref<2xi32>
  %ab = arith.addi %a, %b : i32
  %abc = arith.addi %ab, %c : i32
  %all = arith.addi %abc, %own : i32
  return %all : i32
}
func.func @main() -> i32 {
  %x = arith.constant 4000 : i32
  %a = memplan.interval @workspace at 0 : memref<i32>
  memref.store %x, %a[] : memref<i32>
  %y = memref.load %a[] : memref<i32>
  %result = call @sum(%y) : (i32) -> i32
  return %result : i32
}
