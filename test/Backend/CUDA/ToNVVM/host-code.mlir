// RUN: memplan run %s --device=sim --shrink=none --input=3 | FileCheck %s
// RUN: memplan run %s --device=sim --shrink=none --input=0 | FileCheck %s --check-prefix=EMPTY

// Dynamic sizes, strided views, tokens, a loop that device data steers, and two
// modules whose kernels have one name.

// CHECK: result0: i32[3, 2] = 5 160 5 160 5 160
// CHECK: result1: i32[] = 160
// EMPTY: result0: i32[0, 2] =

module attributes {gpu.container_module} {
  gpu.module @first {
    gpu.func @"times.two"(%column: memref<?xi32, strided<[?], offset: ?>>) kernel {
      %i = gpu.block_id x
      %x = memref.load %column[%i] : memref<?xi32, strided<[?], offset: ?>>
      %y = arith.addi %x, %x : i32
      memref.store %y, %column[%i] : memref<?xi32, strided<[?], offset: ?>>
      gpu.return
    }
  }
  gpu.module @second {
    func.func @twice(%x: i32) -> i32 {
      %y = arith.addi %x, %x : i32
      return %y : i32
    }
    gpu.func @"times.two"(%counter: memref<i32>) kernel {
      %x = memref.load %counter[] : memref<i32>
      %y = func.call @twice(%x) : (i32) -> i32
      memref.store %y, %counter[] : memref<i32>
      gpu.return
    }
  }

  func.func @main(%rows: index) -> (memref<?x2xi32>, i32) {
    %c1 = arith.constant 1 : index
    %five = arith.constant 5 : i32
    %limit = arith.constant 100 : i32
    %matrix = memref.alloc(%rows) : memref<?x2xi32>
    %start = gpu.wait async
    %counter, %allocated = gpu.alloc async [%start] () : memref<i32>
    %filled = gpu.memset async [%allocated] %matrix, %five : memref<?x2xi32>, i32
    %set = gpu.memset async [%filled] %counter, %five : memref<i32>, i32
    gpu.wait [%set]

    %last = memref.subview %matrix[0, 1] [%rows, 1] [1, 1]
        : memref<?x2xi32> to memref<?xi32, strided<[2], offset: 1>>
    %column = memref.cast %last
        : memref<?xi32, strided<[2], offset: 1>> to memref<?xi32, strided<[?], offset: ?>>
    %reached = scf.while : () -> i32 {
      %count = memref.load %counter[] : memref<i32>
      %more = arith.cmpi slt, %count, %limit : i32
      scf.condition(%more) %count : i32
    } do {
    ^bb0(%count: i32):
      gpu.launch_func @first::@"times.two" blocks in (%rows, %c1, %c1) threads in (%c1, %c1, %c1)
          args(%column : memref<?xi32, strided<[?], offset: ?>>)
      gpu.launch_func @second::@"times.two" blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
          args(%counter : memref<i32>)
      scf.yield
    }
    gpu.dealloc %counter : memref<i32>
    return %matrix, %reached : memref<?x2xi32>, i32
  }
}
