// RUN: memplan-opt %s -split-input-file -verify-diagnostics=only-expected -memplan-declare-pools=target=sm_80 -memplan-tile -o /dev/null
// RUN: echo | not memplan-opt -memplan-tile 2>&1 | FileCheck %s

// CHECK: error: tiling needs a chip, a workspace and a shared pool

func.func @on_tensors(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @below {{[unsupported] 'linalg.exp' cannot become a kernel: it is on tensors}}
  %y = linalg.exp ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

func.func @tiled_layout(%x: memref<8xf32, affine_map<(i) -> (i floordiv 4 + (i mod 4) * 2)>>, %v: f32) {
  // expected-error @below {{has an operand whose layout is not strided}}
  linalg.fill ins(%v : f32) outs(%x : memref<8xf32, affine_map<(i) -> (i floordiv 4 + (i mod 4) * 2)>>)
  return
}

// -----

func.func @backward(%x: memref<8xf32, strided<[-1], offset: 7>>, %v: f32) {
  // expected-error @below {{has an operand with a negative stride}}
  linalg.fill ins(%v : f32) outs(%x : memref<8xf32, strided<[-1], offset: 7>>)
  return
}

// -----

func.func private @opaque(f32) -> f32
func.func @calls(%x: memref<4xf32>, %y: memref<4xf32>) {
  // expected-error @below {{calls a function or allocates in its body}}
  linalg.map ins(%x : memref<4xf32>) outs(%y : memref<4xf32>) (%in: f32, %out: f32) {
    %r = func.call @opaque(%in) : (f32) -> f32
    linalg.yield %r : f32
  }
  return
}

// -----

// expected-error @below {{expected 'memplan.memory' to be "constant", "texture" or "global", and not "fast"}}
func.func @unknown_level(%x: memref<4xf32> {memplan.memory = "fast"}) {
  return
}

// -----

func.func @written_constant(%x: memref<4xf32> {memplan.memory = "constant"}) {
  // expected-warning @below {{cannot read a buffer from constant memory}}
  linalg.exp ins(%x : memref<4xf32>) outs(%x : memref<4xf32>)
  return
}

// -----

func.func @integer_texture(%image: memref<4x4xi32> {memplan.memory = "texture"}, %at: memref<4xindex>, %y: memref<4xi32>) {
  linalg.map ins(%at : memref<4xindex>) outs(%y : memref<4xi32>) (%i: index, %out: i32) {
    // expected-error @below {{a texture needs a static, two-dimensional f32 buffer}}
    %r = memref.load %image[%i, %i] : memref<4x4xi32>
    linalg.yield %r : i32
  }
  return
}
