// RUN: not memplan-opt %s --memplan-verify 2>&1 | FileCheck %s --implicit-check-not=error:

!tile = memref<32xf32, #gpu.address_space<workgroup>>
memplan.pool @shared space #gpu.address_space<workgroup> capacity 1024

gpu.module @kernels {
  gpu.func @straight(%x: f32) kernel {
    %t = gpu.thread_id x
    memplan.scope {
      %a = memplan.local @shared at 0 {label = "a"} : !tile
      %b = memplan.local @shared at 64 {label = "b"} : !tile
      %c = memplan.local @shared at 0 {label = "c"} : !tile
      memref.store %x, %a[%t] : !tile
      gpu.barrier
      %y = memref.load %a[%t] : !tile
      // CHECK: :[[@LINE+3]]:7: error: [missing-barrier] buffer 'b' {{.*}} at [64, 192) of pool @shared is used here while other threads may still be using buffer 'a' {{.*}} at [0, 128)
      // CHECK: :[[@LINE-2]]:12: note: that use is here
      // CHECK: note: put a barrier between the two uses
      memref.store %y, %b[%t] : !tile
      gpu.barrier
      memref.store %y, %c[%t] : !tile
    }
    gpu.return
  }

  gpu.func @next_trip(%x: f32, %n: index) kernel {
    %t = gpu.thread_id x
    %c1 = arith.constant 1 : index
    scf.for %i = %c1 to %n step %c1 {
      memplan.scope {
        %a = memplan.local @shared at 0 : !tile
        %b = memplan.local @shared at 0 : !tile
        // CHECK: :[[@LINE+1]]:9: error: [missing-barrier]
        memref.store %x, %a[%t] : !tile
        gpu.barrier
        memref.store %x, %b[%t] : !tile
      }
    }
    gpu.return
  }

  // Threads take both branches at once, unless all take the same.
  gpu.func @branches(%x: f32, %uniform: i1) kernel {
    %t = gpu.thread_id x
    %varying = arith.index_cast %t : index to i1
    memplan.scope {
      %a = memplan.local @shared at 0 : !tile
      %b = memplan.local @shared at 0 : !tile
      %c = memplan.local @shared at 128 : !tile
      %d = memplan.local @shared at 128 : !tile
      scf.if %uniform {
        memref.store %x, %a[%t] : !tile
      } else {
        memref.store %x, %b[%t] : !tile
      }
      scf.if %varying {
        memref.store %x, %c[%t] : !tile
      } else {
        // CHECK: :[[@LINE+1]]:9: error: [missing-barrier]
        memref.store %x, %d[%t] : !tile
      }
    }
    gpu.return
  }
}
