// RUN: memplan-opt %s --convert-memplan-to-nvvm=chip=sm_80 --allow-unregistered-dialect \
// RUN:   --split-input-file --verify-diagnostics

func.func @linalg_on_the_host(%x: memref<8xf32>, %value: f32) {
  // expected-error @below {{[unsupported] 'linalg.fill' would run on the host, but its operand 'memref<8xf32>' is in device memory}}
  linalg.fill ins(%value : f32) outs(%x : memref<8xf32>)
  return
}

// -----

func.func private @print(memref<8xf32>)
func.func @external_call(%x: memref<8xf32>) {
  // expected-error @below {{'func.call' would run on the host}}
  call @print(%x) : (memref<8xf32>) -> ()
  return
}

// -----

func.func @transfers(%x: memref<8x8xf32>, %y: memref<8x4xf32>, %i: index) {
  // expected-remark @below {{'memref.load' stays on the host, as a transfer that waits for the device}}
  %value = memref.load %x[%i, %i] : memref<8x8xf32>
  // expected-remark @below {{'memref.store' stays on the host, as a transfer of one element}}
  memref.store %value, %y[%i, %i] : memref<8x4xf32>
  %half = memref.subview %x[0, 0] [8, 4] [1, 1] : memref<8x8xf32> to memref<8x4xf32, strided<[8, 1]>>
  // expected-remark @below {{'memref.copy' stays on the host, as one device copy for each contiguous row}}
  memref.copy %half, %y : memref<8x4xf32, strided<[8, 1]>> to memref<8x4xf32>
  return
}

// -----

memplan.pool @workspace
func.func @unplaced() {
  // expected-error @below {{has no offset}}
  %a = memplan.interval @workspace : memref<8xf32>
  return
}

// -----

// expected-error @below {{[unsupported] 'arg0' of the entry has type 'memref<4x4xf32, strided<[8, 1]>>', but the runtime passes dense, row-major buffers}}
func.func @padded_argument(%x: memref<4x4xf32, strided<[8, 1]>>) {
  return
}

// -----

gpu.module @kernels {
  // expected-error @below {{[unsupported] a kernel cannot take 'memref<*xf32>'}}
  gpu.func @unranked(%x: memref<*xf32>) kernel {
    gpu.return
  }
}

// -----

gpu.module @kernels {
  gpu.func @foreign(%x: memref<f32>) kernel {
    // expected-error @below {{[unsupported] 'emitc.constant' cannot run in a kernel}}
    %value = "emitc.constant"() {value = 1.0 : f32} : () -> f32
    memref.store %value, %x[] : memref<f32>
    gpu.return
  }
}

// -----

func.func @unregistered(%x: f32) -> f32 {
  // expected-error @below {{[unsupported] 'other.op' cannot run on the CPU}}
  %y = "other.op"(%x) : (f32) -> f32
  return %y : f32
}

// -----

module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @square(%x: memref<f32>) kernel {
      %value = memref.load %x[] : memref<f32>
      // expected-error @below {{[unsupported] a kernel cannot compute in 'f128'}}
      %wide = arith.extf %value : f32 to f128
      %square = arith.mulf %wide, %wide : f128
      %narrow = arith.truncf %square : f128 to f32
      memref.store %narrow, %x[] : memref<f32>
      gpu.return
    }
  }
  func.func @wide_floats(%x: memref<f32>) {
    %c1 = arith.constant 1 : index
    gpu.launch_func @kernels::@square blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
        args(%x : memref<f32>)
    return
  }
}
