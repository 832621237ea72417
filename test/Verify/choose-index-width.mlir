// RUN: memplan-opt %s --memplan-choose-index-width=explain --memplan-verify --verify-diagnostics | FileCheck %s

module attributes {gpu.container_module} {
  gpu.module @m {
    // The largest index is (2^23 - 1) * 256 + 255 = 2^31 - 1.
    // CHECK: gpu.func @fits({{.*}}memplan.index_bits = 32
    gpu.func @fits() kernel {
      %block = gpu.block_id x
      %size = gpu.block_dim x
      %thread = gpu.thread_id x
      %i = affine.apply affine_map<()[b, s, t] -> (b * s + t)>()[%block, %size, %thread]
      gpu.return
    }
    // CHECK: gpu.func @one_more_block({{.*}}memplan.index_bits = 64
    gpu.func @one_more_block() kernel {
      %block = gpu.block_id x
      %size = gpu.block_dim x
      // expected-remark @+1 {{this index may be anywhere from 0 to 2147483648}}
      %i = arith.muli %block, %size : index
      gpu.return
    }
    // An index between 2 and 4 GiB fits 32 bits only until it is sign-extended.
    // CHECK: gpu.func @three_gibibytes({{.*}}memplan.index_bits = 64
    // expected-remark @+1 {{memref<3221225472xi8> spans 3221225472 bytes}}
    gpu.func @three_gibibytes(%a: memref<3221225472xi8>) kernel { gpu.return }
    // CHECK: gpu.func @dynamic({{.*}}memplan.index_bits = 64
    // expected-remark @+1 {{memref<?xf32> has no constant size}}
    gpu.func @dynamic(%a: memref<?xf32>) kernel { gpu.return }
    // CHECK: gpu.func @host_counter({{.*}}memplan.index_bits = 32
    gpu.func @host_counter(%trip: index, %a: memref<4096xf32>) kernel {
      %c256 = arith.constant 256 : index
      %thread = gpu.thread_id x
      %end = arith.muli %trip, %c256 : index
      scf.for %i = %thread to %end step %c256 {
        %x = memref.load %a[%i] : memref<4096xf32>
      }
      gpu.return
    }
    // CHECK: gpu.func @last_step({{.*}}memplan.index_bits = 64
    gpu.func @last_step() kernel {
      %c2 = arith.constant 2 : index
      %end = arith.constant 2147483647 : index
      // expected-remark @+1 {{this op may need 64 bits}}
      scf.for %i = %c2 to %end step %c2 {}
      gpu.return
    }
    // CHECK: gpu.func @unsigned({{.*}}memplan.index_bits = 64
    gpu.func @unsigned() kernel {
      %c7 = arith.constant 7 : index
      %negative = arith.constant -1 : index
      // expected-remark @+1 {{this op may need 64 bits}}
      %i = arith.remui %negative, %c7 : index
      gpu.return
    }
  }
  func.func @main(%a: memref<4096xf32>) {
    %c1 = arith.constant 1 : index
    %c16 = arith.constant 16 : index
    %c256 = arith.constant 256 : index
    %blocks = arith.constant 8388608 : index
    %more = arith.addi %blocks, %c1 : index
    gpu.launch_func @m::@fits blocks in (%blocks, %c1, %c1) threads in (%c256, %c1, %c1)
    gpu.launch_func @m::@one_more_block blocks in (%more, %c1, %c1) threads in (%c256, %c1, %c1)
    scf.for %trip = %c1 to %c16 step %c1 {
      gpu.launch_func @m::@host_counter blocks in (%c1, %c1, %c1) threads in (%c256, %c1, %c1) args(%trip : index, %a : memref<4096xf32>)
    }
    return
  }
}
