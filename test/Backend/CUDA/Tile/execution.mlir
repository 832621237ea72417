// Shapes of program that the random tests do not reach, against the CPU.
//
// RUN: split-file %s %t
// RUN: export MEMPLAN_CUDA_ROOT=/none
// DEFINE: %{run} = memplan run --device=sim --target=sm_90 --check --report=%t/plan.json
// RUN: %{run} %t/texture.mlir
// RUN: FileCheck %s --input-file=%t/plan.json --check-prefix=TEXTURE
// RUN: %{run} %t/tma.mlir
// RUN: FileCheck %s --input-file=%t/plan.json --check-prefix=TMA
// RUN: %{run} %t/tma-temporaries.mlir
// RUN: FileCheck %s --input-file=%t/plan.json --check-prefix=TMA
// RUN: %{run} %t/split.mlir
// RUN: FileCheck %s --input-file=%t/plan.json --check-prefix=SPLIT
// RUN: %{run} %t/many-tiles.mlir
// RUN: FileCheck %s --input-file=%t/plan.json --check-prefix=MANY
// RUN: %{run} %t/argmax.mlir
// RUN: FileCheck %s --input-file=%t/plan.json --check-prefix=ARGMAX
// RUN: %{run} %t/subscripts.mlir
// RUN: %{run} %t/long-window.mlir

//--- texture.mlir
// Rows of 13 floats are copied to a pitch that a texture can have.
// TEXTURE: "texture"
func.func @main(%image: memref<9x13xf32> {memplan.memory = "texture"}, %y: memref<200xf32>) {
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      outs(%y : memref<200xf32>) {
  ^bb0(%out: f32):
    %i = linalg.index 0 : index
    %row = affine.apply affine_map<(i) -> (i mod 9)>(%i)
    %column = affine.apply affine_map<(i) -> (i * 5 mod 13)>(%i)
    %pixel = memref.load %image[%row, %column] : memref<9x13xf32>
    linalg.yield %pixel : f32
  }
  return
}

//--- tma.mlir
// More steps than stages, a batch, and an edge on every side.
// TMA: by TMA
func.func @main(%a: memref<2x70x424xf16>, %b: memref<2x424x200xf16>, %c: memref<2x70x200xf32>) {
  linalg.batch_matmul ins(%a, %b : memref<2x70x424xf16>, memref<2x424x200xf16>)
      outs(%c : memref<2x70x200xf32>)
  return
}

//--- tma-temporaries.mlir
// The middle product reads one buffer of the arena by TMA, and writes another.
!m = memref<40x40xf16>
func.func @main(%x: !m, %w: !m, %y: !m) {
  %zero = arith.constant 0.0 : f16
  %a = memref.alloc() : !m
  %b = memref.alloc() : !m
  linalg.fill ins(%zero : f16) outs(%a : !m)
  linalg.matmul ins(%x, %w : !m, !m) outs(%a : !m)
  linalg.fill ins(%zero : f16) outs(%b : !m)
  linalg.matmul ins(%a, %w : !m, !m) outs(%b : !m)
  linalg.matmul ins(%b, %w : !m, !m) outs(%y : !m)
  return
}

//--- split.mlir
// SPLIT: "combine_63x
// SPLIT: "combine_1x
func.func @main(%a: memref<7x20011xf32>, %b: memref<20011x9xf32>, %c: memref<7x9xf32>,
                %x: memref<300007xf64>, %dot: memref<f64>) {
  linalg.matmul ins(%a, %b : memref<7x20011xf32>, memref<20011x9xf32>) outs(%c : memref<7x9xf32>)
  linalg.dot ins(%x, %x : memref<300007xf64>, memref<300007xf64>) outs(%dot : memref<f64>)
  return
}

//--- many-tiles.mlir
// More blocks than the y or z of a grid can have.
// MANY: 65537
func.func @main(%x: memref<65537x8x8xi8>, %y: memref<65537x8x8xi8>) {
  linalg.transpose ins(%x : memref<65537x8x8xi8>) outs(%y : memref<65537x8x8xi8>) permutation = [0, 2, 1]
  return
}

//--- argmax.mlir
// The first of equal maxima wins, wherever in the row they are.
// ARGMAX: "family": "search"
func.func @main(%x: memref<5x700xi8>, %top: memref<5xi8>, %at: memref<5xi64>) {
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>,
                                   affine_map<(i, j) -> (i)>],
                  iterator_types = ["parallel", "reduction"]}
      ins(%x : memref<5x700xi8>) outs(%top, %at : memref<5xi8>, memref<5xi64>) {
  ^bb0(%in: i8, %best: i8, %where: i64):
    %j = linalg.index 1 : index
    %here = arith.index_cast %j : index to i64
    %max = arith.maxsi %in, %best : i8
    %wins = arith.cmpi sgt, %in, %best : i8
    %index = arith.select %wins, %here, %where : i64
    linalg.yield %max, %index : i8, i64
  }
  return
}

//--- subscripts.mlir
// Reversed and divided subscripts, and a "parallel" loop that meets in the output.
func.func @main(%x: memref<40x6xf32>, %y: memref<80x6xf32>, %sums: memref<45xf32>) {
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (i floordiv 2, 5 - j)>, affine_map<(i, j) -> (i, j)>],
                  iterator_types = ["parallel", "parallel"]}
      ins(%x : memref<40x6xf32>) outs(%y : memref<80x6xf32>) {
  ^bb0(%in: f32, %out: f32):
    linalg.yield %in : f32
  }
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i + j)>],
                  iterator_types = ["parallel", "parallel"]}
      ins(%x : memref<40x6xf32>) outs(%sums : memref<45xf32>) {
  ^bb0(%in: f32, %out: f32):
    %sum = arith.addf %in, %out : f32
    linalg.yield %sum : f32
  }
  return
}

//--- long-window.mlir
// No tile of shared memory holds this window, so it is an ordinary reduction.
func.func @main(%x: memref<70002xf32>, %taps: memref<70000xf32>, %y: memref<3xf32>) {
  linalg.conv_1d ins(%x, %taps : memref<70002xf32>, memref<70000xf32>) outs(%y : memref<3xf32>)
  return
}
