// Each limit is met exactly, and then passed by the least amount.
// RUN: not memplan-opt %s --split-input-file --memplan-append --memplan-verify 2>&1 | FileCheck %s --implicit-check-not=error:

memplan.pool @p base 64
func.func private @program(%buffer: memref<32xi8>) {
  %field = memplan.descriptor %buffer format <bits = 8> : memref<32xi8>
  return
}
func.func @fields(%c: i1) {
  %low = memplan.interval @p at 159 : memref<32xi8>
  %high = memplan.interval @p at 192 : memref<32xi8>
  %0 = memplan.descriptor %low format <bits = 8> : memref<32xi8>
  // CHECK: error: [address-unrepresentable] buffer memref<32xi8> needs 32 bytes at offset 159 from base 64; it spans addresses [223, 255), the largest encodable address is 254, and 31 bytes remain
  // CHECK: note: the limit of 254 comes from this descriptor's format
  %1 = memplan.descriptor %low format <max = 254> : memref<32xi8>
  %2 = memplan.descriptor %low format <max = 254, last_byte> : memref<32xi8>
  %either = arith.select %c, %low, %high : memref<32xi8>
  // CHECK: error: [address-unrepresentable] {{.*}} spans addresses [256, 288)
  %3 = memplan.descriptor %either format <bits = 8> : memref<32xi8>
  %view = memref.subview %high[16] [16] [1] : memref<32xi8> to memref<16xi8, strided<[1], offset: 16>>
  %4 = memplan.descriptor %view format <bits = 8, unit = 16> : memref<16xi8, strided<[1], offset: 16>>
  // CHECK: error: [address-unrepresentable] a view of {{.*}} starts at address 272, and the field counts lines of 32 bytes
  %5 = memplan.descriptor %view format <bits = 8, unit = 32> : memref<16xi8, strided<[1], offset: 16>>
  call @program(%low) : (memref<32xi8>) -> ()
  // CHECK: error: [address-unrepresentable] {{.*}} spans addresses [256, 288)
  // CHECK-NEXT: call @program(%high)
  call @program(%high) : (memref<32xi8>) -> ()
  return
}

// -----

!map = memref<128xi8>
!shifted = memref<8x8xf32, strided<[512, 1], offset: 1>>
!aligned = memref<8x8xf32, strided<[512, 1], offset: 4>>
memplan.pool @p granule 16
func.func @tensor_maps(
    %five: memref<1x1x1x1x4xf32>, %six: memref<1x1x1x1x1x4xf32>,
    %long: memref<4294967296xi8>, %longer: memref<4294967297xi8>,
    %far: memref<2x16xi8, strided<[1099511627760, 1]>>,
    %farther: memref<2x16xi8, strided<[1099511627776, 1]>>,
    %ragged: memref<4x5xf32>, %sparse: memref<4xf32, strided<[2]>>) {
  %a = memplan.interval @p at 0 : memref<512x512xf32>
  %shifted = memref.subview %a[0, 1] [8, 8] [1, 1] : memref<512x512xf32> to !shifted
  %aligned = memref.subview %a[0, 4] [8, 8] [1, 1] : memref<512x512xf32> to !aligned
  // CHECK: error: [misaligned] the tensor map starts at address 4, which is not a multiple of 16
  %0 = memplan.tensor_map %shifted box [8, 8] : !shifted -> !map
  %1 = memplan.tensor_map %aligned box [8, 8] : !aligned -> !map
  %2 = memplan.tensor_map %five box [1, 1, 1, 1, 4] : memref<1x1x1x1x4xf32> -> !map
  // CHECK: error: [descriptor-limit] the tensor map has rank 6
  %3 = memplan.tensor_map %six box [1, 1, 1, 1, 1, 4] : memref<1x1x1x1x1x4xf32> -> !map
  %4 = memplan.tensor_map %long box [16] : memref<4294967296xi8> -> !map
  // CHECK: error: [descriptor-limit] the tensor map has a dimension of 4294967297
  %5 = memplan.tensor_map %longer box [16] : memref<4294967297xi8> -> !map
  %6 = memplan.tensor_map %far box [1, 16] : memref<2x16xi8, strided<[1099511627760, 1]>> -> !map
  // CHECK: error: [descriptor-limit] the tensor map has a stride of 1099511627776 bytes
  %7 = memplan.tensor_map %farther box [1, 16] : memref<2x16xi8, strided<[1099511627776, 1]>> -> !map
  // CHECK: error: [descriptor-limit] the tensor map has a stride of 20 bytes
  %8 = memplan.tensor_map %ragged box [1, 4] : memref<4x5xf32> -> !map
  // CHECK: error: [descriptor-limit] the tensor map needs an innermost stride of 1
  %9 = memplan.tensor_map %sparse box [4] : memref<4xf32, strided<[2]>> -> !map
  %10 = memplan.tensor_map %a box [256, 32] swizzle 128 : memref<512x512xf32> -> !map
  // CHECK: error: [descriptor-limit] the tensor map has a box dimension of 257
  %11 = memplan.tensor_map %a box [257, 32] : memref<512x512xf32> -> !map
  // CHECK: error: [descriptor-limit] the tensor map has box rows of 144 bytes, above its swizzle span of 128
  %12 = memplan.tensor_map %a box [8, 36] swizzle 128 : memref<512x512xf32> -> !map
  // CHECK: error: [descriptor-limit] the tensor map has box rows of 12 bytes
  %13 = memplan.tensor_map %a box [8, 3] : memref<512x512xf32> -> !map
  // CHECK: error: [descriptor-limit] the tensor map has a swizzle of 16 bytes
  %14 = memplan.tensor_map %a box [8, 4] swizzle 16 : memref<512x512xf32> -> !map
  return
}

// -----

module attributes {memplan.chip = "sm_80"} {
  memplan.pool @p
  memplan.appended @small in @p : memref<127xi8>
  func.func @old_chip(%a: memref<4xf32>) {
    // CHECK: error: [out-of-bounds] the tensor map takes 128 bytes, and @small has 127
    // CHECK: error: [misaligned] the tensor map needs an alignment of 128, and @small has one of 1
    // CHECK: error: [descriptor-limit] the tensor map needs sm_90 or later, and the chip is sm_80
    %0 = memplan.tensor_map %a box [4] in @small : memref<4xf32> -> memref<128xi8>
    return
  }
}

// -----

memplan.pool @p
func.func @textures(%large: memref<65000x131072xf32>, %tall: memref<65001x8xf32>, %ragged: memref<4x9xf32>) {
  %0 = memplan.texture %large : memref<65000x131072xf32>
  // CHECK: error: [descriptor-limit] the texture is a 'memref<65001x8xf32>'; the limit is 1 to 65000 rows
  %1 = memplan.texture %tall : memref<65001x8xf32>
  // CHECK: error: [descriptor-limit] the texture has a stride of 36 bytes
  %2 = memplan.texture %ragged : memref<4x9xf32>
  %a = memplan.interval @p at 256 : memref<8x8xf32>
  // CHECK: error: [misaligned] the texture starts at address 256, which is not a multiple of 512
  %3 = memplan.texture %a : memref<8x8xf32>
  return
}
