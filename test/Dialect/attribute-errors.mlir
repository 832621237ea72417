// RUN: memplan-opt %s --split-input-file --verify-diagnostics --memplan-import-workgroup

func.func @misspelt() {
  // expected-error @+1 {{unknown attribute 'memplan.no_resue'; did you mean 'memplan.no_reuse'?}}
  %a = memref.alloc() {memplan.no_resue} : memref<4xf32>
  return
}

// -----

// expected-error @+1 {{unknown attribute 'memplan.donate'; did you mean 'memplan.donated'?}}
func.func private @argument(tensor<4xf32> {memplan.donate})

// -----

// expected-error-re @+1 {{unknown attribute 'memplan.something_else'{{$}}}}
func.func private @result() -> (tensor<4xf32> {memplan.something_else})

// -----

gpu.module @kernels {
  // expected-error @+1 {{unknown attribute 'memplan.noreuse'}}
  gpu.func @attribution() workgroup(%a: memref<4xf32, 3> {memplan.noreuse}) kernel {
    gpu.return
  }
}

// -----

func.func @on_a_view(%a: memref<4xf32>) {
  // expected-error @+1 {{'memplan.no_reuse' means nothing here; it belongs on the allocation of a memref}}
  %b = memref.cast %a {memplan.no_reuse} : memref<4xf32> to memref<?xf32>
  return
}

// -----

// expected-error @+1 {{'memplan.donated' means nothing here; it belongs on a function's argument}}
func.func private @on_a_function(tensor<4xf32>) attributes {memplan.donated}

// -----

// expected-error @+1 {{it belongs on the allocation of a memref or a function's argument}}
func.func private @on_a_result() -> (tensor<?xf32> {memplan.bounds = array<i64: 4>})

// -----

// expected-error @+1 {{expected 'memplan.donated' to be true, false or bare, and not "no"}}
func.func private @flag_in_words(tensor<4xf32> {memplan.donated = "no"})

// -----

// expected-error @+1 {{expected 'memplan.bounds' to be an array<i64>, and not [4]}}
func.func private @plain_array(tensor<?xf32> {memplan.bounds = [4]})

// -----

// expected-error @+1 {{expected 'memplan.chip' to be a known chip, such as "sm_90", and not "sm_9"}}
module attributes {memplan.chip = "sm_9"} {}

// -----

// expected-error @+1 {{expected 'memplan.index_bits' to be 32 or 64, and not 16}}
func.func private @index_bits() attributes {memplan.index_bits = 16}

// -----

// expected-error @+1 {{expected 'memplan.placements' to be an array of #memplan.placement}}
func.func private @placements() attributes {memplan.placements = [{memory = "tape"}]}
