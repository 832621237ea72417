// RUN: memplan run %s --device=cpu | FileCheck %s

// Regions run in order, with their values, groups and loop-carried tokens. The
// entry may have the name of a function that its own code calls.

// CHECK: result0: f32[] = 0.8427

func.func @erff() -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %zero = arith.constant 0.0 : f32
  %sum = memref.alloc() : memref<f32>
  %start, %step = async.execute -> !async.value<f32> {
    memref.store %zero, %sum[] : memref<f32>
    %quarter = arith.constant 0.25 : f32
    async.yield %quarter : f32
  }
  %last = scf.for %i = %c0 to %c4 step %c1 iter_args(%after = %start) -> !async.token {
    %added = async.execute [%after] (%step as %term: !async.value<f32>) {
      %old = memref.load %sum[] : memref<f32>
      %new = arith.addf %old, %term : f32
      memref.store %new, %sum[] : memref<f32>
      async.yield
    }
    scf.yield %added : !async.token
  }
  %group = async.create_group %c1 : !async.group
  %rank = async.add_to_group %last, %group : !async.token
  async.await_all %group
  %one = memref.load %sum[] : memref<f32>
  %erf = math.erf %one : f32
  return %erf : f32
}
