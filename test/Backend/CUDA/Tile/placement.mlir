// RUN: memplan-opt %s -split-input-file -memplan-declare-pools=target=sm_80 -memplan-import -memplan-tile | FileCheck %s

// A channel's scale is one address for a whole warp only where channels are planes.
// CHECK-NOT: memref.global {{.*}}@planar
// CHECK: memref.global {{.*}}@interleaved
// CHECK-DAG: memplan.constant @planar_broadcast in @constant
// CHECK-DAG: <operand = "@planar_broadcast", memory = constant, reason = "a whole warp reads one address at a time">
// CHECK-DAG: <operand = "argument 2", memory = "read-only", reason = "nothing here writes it, 16 bytes a thread">
memref.global "private" constant @planar : memref<4xf32> = dense<[1.0, 2.0, 3.0, 4.0]>
memref.global "private" constant @interleaved : memref<4xf32> = dense<[4.0, 3.0, 2.0, 1.0]>
func.func @scales(%x: memref<4x1024xf32>, %y: memref<1024x4xf32>) {
  %planar = memref.get_global @planar : memref<4xf32>
  %interleaved = memref.get_global @interleaved : memref<4xf32>
  linalg.broadcast ins(%planar : memref<4xf32>) outs(%x : memref<4x1024xf32>) dimensions = [1]
  linalg.broadcast ins(%interleaved : memref<4xf32>) outs(%y : memref<1024x4xf32>) dimensions = [0]
  return
}

// -----

// Taps that are an argument are staged, while the 64 KiB last, unless the user says otherwise.
// CHECK-LABEL: func @filters
// CHECK: %[[STAGED:.*]] = memplan.address_of @staged : memref<9001xf32, 4>
// CHECK-NEXT: memref.copy %arg1, %[[STAGED]]
// CHECK-NOT: memref.copy
// CHECK-DAG: gpu.launch_func @kernels::@window_{{.*}}%arg2 :
// CHECK-DAG: %arg3 :
func.func @filters(%x: memref<10000xf32>, %fits: memref<9001xf32>, %too_many: memref<9000xf32>,
                   %kept: memref<100xf32> {memplan.memory = "global"},
                   %a: memref<1000xf32>, %b: memref<1001xf32>, %c: memref<9901xf32>) {
  linalg.conv_1d ins(%x, %fits : memref<10000xf32>, memref<9001xf32>) outs(%a : memref<1000xf32>)
  linalg.conv_1d ins(%x, %too_many : memref<10000xf32>, memref<9000xf32>) outs(%b : memref<1001xf32>)
  linalg.conv_1d ins(%x, %kept : memref<10000xf32>, memref<100xf32>) outs(%c : memref<9901xf32>)
  return
}

// -----

// CHECK-LABEL: func @asked_for
// CHECK: reason = "memplan.memory asks for it"
func.func @asked_for(%x: memref<64xf32> {memplan.memory = "constant"}, %y: memref<64xf32>) {
  linalg.exp ins(%x : memref<64xf32>) outs(%y : memref<64xf32>)
  return
}

// -----

// A temporary that is gathered from by row and column becomes a texture.
// CHECK-LABEL: func @warp
// CHECK: %[[IMAGE:.*]] = memplan.interval @workspace {alignment = 512
// CHECK: memplan.texture %[[IMAGE]]
// CHECK: memory = texture
// CHECK: memplan.sample
func.func @warp(%x: memref<16x16xf32>, %flow: memref<64xi32>, %y: memref<64xf32>) {
  %image = memref.alloc() : memref<16x16xf32>
  linalg.exp ins(%x : memref<16x16xf32>) outs(%image : memref<16x16xf32>)
  linalg.map ins(%flow : memref<64xi32>) outs(%y : memref<64xf32>) (%at: i32, %out: f32) {
    %side = arith.constant 16 : index
    %place = arith.index_cast %at : i32 to index
    %row = arith.divui %place, %side : index
    %column = arith.remui %place, %side : index
    %pixel = memref.load %image[%row, %column] : memref<16x16xf32>
    linalg.yield %pixel : f32
  }
  return
}
