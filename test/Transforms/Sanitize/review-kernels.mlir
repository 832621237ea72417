// RUN: memplan-opt %s --memplan-review-kernels --split-input-file --verify-diagnostics -o /dev/null

!shared = memref<32x32xf32, #gpu.address_space<workgroup>>
!padded = memref<32x33xf32, #gpu.address_space<workgroup>>
gpu.module @kernels {
  gpu.func @transpose(%in: memref<64x64xf32>, %out: memref<64x64xf32>)
      workgroup(%tile: !shared, %padded: !padded) kernel
      attributes {known_block_size = array<i32: 32, 32, 1>} {
    %x = gpu.thread_id x
    %y = gpu.thread_id y
    %v = memref.load %in[%y, %x] : memref<64x64xf32>
    // expected-remark @below {{[strided-access] a warp moves 32 sectors of 32 bytes where 4 would do}}
    memref.store %v, %out[%x, %y] : memref<64x64xf32>
    memref.store %v, %tile[%y, %x] : !shared
    // expected-remark @below {{[bank-conflict] a warp wants 32 words from one bank}}
    %column = memref.load %tile[%x, %y] : !shared
    %fromPadded = memref.load %padded[%x, %y] : !padded
    %swizzled = arith.xori %x, %y : index
    %fromSwizzled = memref.load %tile[%x, %swizzled] : !shared
    %broadcast = memref.load %tile[%y, %y] : !shared
    gpu.return
  }

  // A warp is two rows of this block, which lie in the same banks.
  gpu.func @narrow() workgroup(%tile: !shared) kernel
      attributes {known_block_size = array<i32: 16, 16, 1>} {
    %x = gpu.thread_id x
    %y = gpu.thread_id y
    // expected-remark @below {{wants 2 words}}
    %v = memref.load %tile[%y, %x] : !shared
    gpu.return
  }

  gpu.func @generated(%out: memref<64x64xf32>) kernel attributes {memplan.kernel = {}} {
    %x = gpu.thread_id x
    %v = memref.load %out[%x, %x] : memref<64x64xf32>
    gpu.return
  }
}

// -----

func.func @views_loops_and_conditions(%a: memref<?x?xf32>, %b: memref<4096xf32>,
                                      %rows: memref<32xindex>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c64 = arith.constant 64 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %c1, %gz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c64, %sy = %c1, %sz = %c1) {
    %row = memref.subview %a[%t, 0] [1, %n] [1, 1]
        : memref<?x?xf32> to memref<?xf32, strided<[1], offset: ?>>
    scf.for %i = %c0 to %n step %c1 {
      // expected-remark @below {{moves 32 sectors}}
      %0 = memref.load %row[%i] : memref<?xf32, strided<[1], offset: ?>>
    }
    scf.for %i = %t to %n step %sx {
      %shifted = arith.addi %i, %n : index
      %0 = memref.load %a[%bx, %shifted] : memref<?x?xf32>
    }

    %quad = affine.apply affine_map<(t) -> (4 * t)>(%t)
    %1 = vector.load %b[%quad] : memref<4096xf32>, vector<4xf32>
    // expected-remark @below {{moves 16 sectors of 32 bytes where 4 would do}}
    %2 = memref.load %b[%quad] : memref<4096xf32>
    %isFirst = arith.cmpi eq, %t, %c0 : index
    scf.if %isFirst {
      %3 = memref.load %b[%quad] : memref<4096xf32>
    }

    // Nothing is known of a gather.
    %index = memref.load %rows[%t] : memref<32xindex>
    %4 = memref.load %b[%index] : memref<4096xf32>
    gpu.terminator
  }
  return
}

// -----

!array = memref<8xf32, #gpu.address_space<private>>
gpu.module @kernels {
  memref.global constant @table : memref<256xf32, 4> = dense<1.0>

  gpu.func @constants(%keys: memref<32xindex>, %n: index) kernel {
    %table = memref.get_global @table : memref<256xf32, 4>
    %t = gpu.thread_id x
    %block = gpu.block_id x
    %0 = memref.load %table[%n] : memref<256xf32, 4>
    %uniform = memref.load %keys[%block] : memref<32xindex>
    %1 = memref.load %table[%uniform] : memref<256xf32, 4>
    // expected-remark @below {{[divergent-constant] a warp reads constant memory at 32 addresses}}
    %2 = memref.load %table[%t] : memref<256xf32, 4>
    %key = memref.load %keys[%t] : memref<32xindex>
    // expected-remark @below {{at addresses that depend on each thread's data}}
    %3 = memref.load %table[%key] : memref<256xf32, 4>
    gpu.return
  }

  gpu.func @arrays(%n: index) private(%sums: !array) kernel {
    affine.for %i = 0 to 8 {
      %0 = affine.load %sums[7 - %i] : !array
    }
    // expected-note @below {{index the array with constants}}
    %bins = memref.alloca() : memref<8xf32>
    // expected-remark @below {{[local-array] this index is not a constant even in unrolled loops}}
    %1 = memref.load %bins[%n] : memref<8xf32>
    memref.store %1, %bins[%n] : memref<8xf32>
    gpu.return
  }
}
