// RUN: memplan run %s --device=sim | FileCheck %s

// A user's kernel, with vector transfers, a contraction, a strided copy, and
// reductions over a warp and a block.

// CHECK: result0: f32[2, 2] = 7 15 10 22
// CHECK: result1: i32[2] = 496 4560

memref.global "private" constant @matrix : memref<2x2xf32> = dense<[[1., 2.], [3., 4.]]>

func.func @main() -> (memref<2x2xf32>, memref<2xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c96 = arith.constant 96 : index
  %matrix = memref.get_global @matrix : memref<2x2xf32>
  %transposed = memref.alloc() : memref<2x2xf32>
  %sums = memref.alloc() : memref<2xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c96, %sy = %c1, %sz = %c1) {
    %id = arith.index_cast %tx : index to i32
    %warp = gpu.subgroup_reduce add %id uniform : (i32) -> i32
    %block = gpu.all_reduce add %id uniform {} : (i32) -> i32
    %isFirst = arith.cmpi eq, %tx, %c0 : index
    scf.if %isFirst {
      memref.store %warp, %sums[%c0] : memref<2xi32>
      memref.store %block, %sums[%c1] : memref<2xi32>
      %pad = arith.constant 0.0 : f32
      %zeros = arith.constant dense<0.0> : vector<3x3xf32>
      %a = vector.transfer_read %matrix[%tx, %tx], %pad : memref<2x2xf32>, vector<3x3xf32>
      %square = vector.contract {
          indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>,
                           affine_map<(i, j, k) -> (i, j)>],
          iterator_types = ["parallel", "parallel", "reduction"]}
          %a, %a, %zeros : vector<3x3xf32>, vector<3x3xf32> into vector<3x3xf32>
      %private = memref.alloca() : memref<2x2xf32>
      vector.transfer_write %square, %private[%tx, %tx] : vector<3x3xf32>, memref<2x2xf32>
      %columns = memref.transpose %private (i, j) -> (j, i)
          : memref<2x2xf32> to memref<2x2xf32, strided<[1, 2]>>
      memref.copy %columns, %transposed : memref<2x2xf32, strided<[1, 2]>> to memref<2x2xf32>
    }
    gpu.terminator
  }
  return %transposed, %sums : memref<2x2xf32>, memref<2xi32>
}
