// One pre-norm transformer block: 32 tokens, 64 features, 4 heads and a hidden
// layer of 256. Its weights are elided, so run it with --random-weights.

!tokens = tensor<32x64xf32>
!heads = tensor<32x4x16xf32>
!scores = tensor<4x32x32xf32>
!hidden = tensor<32x256xf32>

#all = affine_map<(t, f) -> (t, f)>
#token = affine_map<(t, f) -> (t)>
#feature = affine_map<(t, f) -> (f)>
#score = affine_map<(h, q, k) -> (h, q, k)>
#query = affine_map<(h, q, k) -> (h, q)>

func.func private @normalize(%x: !tokens, %gain: tensor<64xf32>) -> !tokens {
  %zero = arith.constant 0.0 : f32
  %count = arith.constant 64.0 : f32
  %epsilon = arith.constant 1.0e-5 : f32
  %row = tensor.empty() : tensor<32xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%row : tensor<32xf32>) -> tensor<32xf32>
  %squares = linalg.generic {indexing_maps = [#all, #token],
                             iterator_types = ["parallel", "reduction"]}
      ins(%x : !tokens) outs(%zeros : tensor<32xf32>) {
  ^bb0(%value: f32, %sum: f32):
    %square = arith.mulf %value, %value : f32
    %next = arith.addf %sum, %square : f32
    linalg.yield %next : f32
  } -> tensor<32xf32>
  %empty = tensor.empty() : !tokens
  %y = linalg.generic {indexing_maps = [#all, #token, #feature, #all],
                       iterator_types = ["parallel", "parallel"]}
      ins(%x, %squares, %gain : !tokens, tensor<32xf32>, tensor<64xf32>) outs(%empty : !tokens) {
  ^bb0(%value: f32, %sum: f32, %scale: f32, %unused: f32):
    %mean = arith.divf %sum, %count : f32
    %positive = arith.addf %mean, %epsilon : f32
    %inverse = math.rsqrt %positive : f32
    %unit = arith.mulf %value, %inverse : f32
    %scaled = arith.mulf %unit, %scale : f32
    linalg.yield %scaled : f32
  } -> !tokens
  return %y : !tokens
}

func.func private @project(%x: !tokens, %weights: tensor<64x64xf32>) -> !heads {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : !tokens
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : !tokens) -> !tokens
  %y = linalg.matmul ins(%x, %weights : !tokens, tensor<64x64xf32>) outs(%zeros : !tokens) -> !tokens
  %split = tensor.expand_shape %y [[0], [1, 2]] output_shape [32, 4, 16] : !tokens into !heads
  return %split : !heads
}

// A token attends only to itself and to earlier ones.
func.func private @causal_softmax(%scores: !scores) -> !scores {
  %zero = arith.constant 0.0 : f32
  %lowest = arith.constant 0xFF800000 : f32
  %temperature = arith.constant 0.25 : f32
  %empty = tensor.empty() : !scores
  %masked = linalg.generic {indexing_maps = [#score, #score],
                            iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%scores : !scores) outs(%empty : !scores) {
  ^bb0(%score: f32, %unused: f32):
    %q = linalg.index 1 : index
    %k = linalg.index 2 : index
    %visible = arith.cmpi ule, %k, %q : index
    %scaled = arith.mulf %score, %temperature : f32
    %kept = arith.select %visible, %scaled, %lowest : f32
    linalg.yield %kept : f32
  } -> !scores
  %rows = tensor.empty() : tensor<4x32xf32>
  %lows = linalg.fill ins(%lowest : f32) outs(%rows : tensor<4x32xf32>) -> tensor<4x32xf32>
  %peaks = linalg.reduce { arith.maximumf } ins(%masked : !scores)
      outs(%lows : tensor<4x32xf32>) dimensions = [2]
  %powers = linalg.generic {indexing_maps = [#score, #query, #score],
                            iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%masked, %peaks : !scores, tensor<4x32xf32>) outs(%empty : !scores) {
  ^bb0(%score: f32, %peak: f32, %unused: f32):
    %below = arith.subf %score, %peak : f32
    %power = math.exp %below : f32
    linalg.yield %power : f32
  } -> !scores
  %zeros = linalg.fill ins(%zero : f32) outs(%rows : tensor<4x32xf32>) -> tensor<4x32xf32>
  %totals = linalg.reduce { arith.addf } ins(%powers : !scores)
      outs(%zeros : tensor<4x32xf32>) dimensions = [2]
  %shares = linalg.generic {indexing_maps = [#score, #query, #score],
                            iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%powers, %totals : !scores, tensor<4x32xf32>) outs(%empty : !scores) {
  ^bb0(%power: f32, %total: f32, %unused: f32):
    %share = arith.divf %power, %total : f32
    linalg.yield %share : f32
  } -> !scores
  return %shares : !scores
}

func.func private @attend(%q: !heads, %k: !heads, %v: !heads) -> !tokens {
  %zero = arith.constant 0.0 : f32
  %noScores = tensor.empty() : !scores
  %zeroScores = linalg.fill ins(%zero : f32) outs(%noScores : !scores) -> !scores
  %scores = linalg.contract indexing_maps = [affine_map<(h, q, k, d) -> (q, h, d)>,
                                             affine_map<(h, q, k, d) -> (k, h, d)>,
                                             affine_map<(h, q, k, d) -> (h, q, k)>]
      ins(%q, %k : !heads, !heads) outs(%zeroScores : !scores) -> !scores
  %shares = call @causal_softmax(%scores) : (!scores) -> !scores
  %noHeads = tensor.empty() : !heads
  %zeroHeads = linalg.fill ins(%zero : f32) outs(%noHeads : !heads) -> !heads
  %mixed = linalg.contract indexing_maps = [affine_map<(q, h, d, k) -> (h, q, k)>,
                                            affine_map<(q, h, d, k) -> (k, h, d)>,
                                            affine_map<(q, h, d, k) -> (q, h, d)>]
      ins(%shares, %v : !scores, !heads) outs(%zeroHeads : !heads) -> !heads
  %joined = tensor.collapse_shape %mixed [[0], [1, 2]] : !heads into !tokens
  return %joined : !tokens
}

// x * sigmoid(x), of a linear layer.
func.func private @expand(%x: !tokens, %weights: tensor<64x256xf32>, %bias: tensor<256xf32>) -> !hidden {
  %one = arith.constant 1.0 : f32
  %empty = tensor.empty() : !hidden
  %biases = linalg.broadcast ins(%bias : tensor<256xf32>) outs(%empty : !hidden) dimensions = [0]
  %linear = linalg.matmul ins(%x, %weights : !tokens, tensor<64x256xf32>)
      outs(%biases : !hidden) -> !hidden
  %y = linalg.generic {indexing_maps = [#all, #all], iterator_types = ["parallel", "parallel"]}
      ins(%linear : !hidden) outs(%empty : !hidden) {
  ^bb0(%value: f32, %unused: f32):
    %negated = arith.negf %value : f32
    %power = math.exp %negated : f32
    %divisor = arith.addf %one, %power : f32
    %gated = arith.divf %value, %divisor : f32
    linalg.yield %gated : f32
  } -> !hidden
  return %y : !hidden
}

func.func @block(%x: !tokens {memplan.name = "x"}) -> (!tokens {memplan.name = "y"}) {
  %gain1 = arith.constant dense_resource<__elided__> : tensor<64xf32>
  %wq = arith.constant dense_resource<__elided__> : tensor<64x64xf32>
  %wk = arith.constant dense_resource<__elided__> : tensor<64x64xf32>
  %wv = arith.constant dense_resource<__elided__> : tensor<64x64xf32>
  %wo = arith.constant dense_resource<__elided__> : tensor<64x64xf32>
  %gain2 = arith.constant dense_resource<__elided__> : tensor<64xf32>
  %up = arith.constant dense_resource<__elided__> : tensor<64x256xf32>
  %bias = arith.constant dense_resource<__elided__> : tensor<256xf32>
  %down = arith.constant dense_resource<__elided__> : tensor<256x64xf32>

  %normal1 = call @normalize(%x, %gain1) : (!tokens, tensor<64xf32>) -> !tokens
  %q = call @project(%normal1, %wq) : (!tokens, tensor<64x64xf32>) -> !heads
  %k = call @project(%normal1, %wk) : (!tokens, tensor<64x64xf32>) -> !heads
  %v = call @project(%normal1, %wv) : (!tokens, tensor<64x64xf32>) -> !heads
  %attended = call @attend(%q, %k, %v) : (!heads, !heads, !heads) -> !tokens
  // Each of the two residual connections is the value that a product adds to.
  %middle = linalg.matmul ins(%attended, %wo : !tokens, tensor<64x64xf32>)
      outs(%x : !tokens) -> !tokens

  %normal2 = call @normalize(%middle, %gain2) : (!tokens, tensor<64xf32>) -> !tokens
  %hidden = call @expand(%normal2, %up, %bias)
      : (!tokens, tensor<64x256xf32>, tensor<256xf32>) -> !hidden
  %y = linalg.matmul ins(%hidden, %down : !hidden, tensor<256x64xf32>)
      outs(%middle : !tokens) -> !tokens
  return %y : !tokens
}
