// RUN: memplan-opt %s -split-input-file -allow-unregistered-dialect -memplan-bufferize=donate=0 -verify-diagnostics

func.func @unknown_op(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+2 {{'vendor.gelu' works on tensors and cannot be bufferized}}
  // expected-note @+1 {{lower it to linalg}}
  %y = "vendor.gelu"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

// expected-error @+1 {{cannot donate argument 0 of @scalar}}
func.func @scalar(%x: f32) {
  return
}

// -----

// expected-error @+1 {{donating an argument needs an entry: the module defines no func.func}}
module {}

// -----

// expected-error @+1 {{must be a tensor of static shape whose value is in the module}}
ml_program.global private @weights(#ml_program.extern : tensor<4xf32>) : tensor<4xf32>
func.func @external(%x: tensor<4xf32>) -> tensor<4xf32> {
  %w = ml_program.global_load_const @weights : tensor<4xf32>
  return %w : tensor<4xf32>
}
