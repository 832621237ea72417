"""Writes a model of one attention layer, some prompts, and the tokens that NumPy adds to them."""

from pathlib import Path

import numpy as np

WORDS, WIDTH, POSITIONS, STEPS = 40, 16, 100, 24
random = np.random.default_rng(1)
table = random.integers(-8, 9, (WORDS, WIDTH)) / 8
head = random.integers(-64, 65, (WORDS, WIDTH)) / 8


def predict(tokens):
    rows = table[tokens] + np.sin(np.arange(len(tokens)))[:, None]
    shares = np.exp(rows @ rows[-1] / 8)
    return int((head @ (shares @ rows)).argmax())


def write_entry(name, first):
    return f"""
func.func @{name}(%tokens: tensor<1x?xi64> {{memplan.bounds = array<i64: 1, {POSITIONS}>}})
    -> tensor<{WORDS}xf32> {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %eighth = arith.constant 0.125 : f32
  %table = arith.constant dense<{table.tolist()}> : !table
  %head = arith.constant dense<{head.tolist()}> : !table
  %n = tensor.dim %tokens, %c1 : tensor<1x?xi64>
  %last = arith.subi %n, %c1 : index
  %count = arith.subi %n, {first} : index
  %new = tensor.generate %count {{
  ^bb0(%i: index, %j: index):
    %at = arith.addi %i, {first} : index
    %token = tensor.extract %tokens[%c0, %at] : tensor<1x?xi64>
    %word = arith.index_cast %token : i64 to index
    %x = tensor.extract %table[%word, %j] : !table
    %whole = arith.index_cast %at : index to i32
    %real = arith.sitofp %whole : i32 to f32
    %wave = math.sin %real : f32
    %y = arith.addf %x, %wave : f32
    tensor.yield %y : f32
  }} : !rows
  %old = ml_program.global_load @cache : !cache
  %cache = tensor.insert_slice %new into %old[{first}, 0] [%count, {WIDTH}] [1, 1]
      : !rows into !cache
  ml_program.global_store @cache = %cache : !cache
  %rows = tensor.extract_slice %cache[0, 0] [%n, {WIDTH}] [1, 1] : !cache to !rows
  %query = tensor.extract_slice %cache[%last, 0] [1, {WIDTH}] [1, 1] : !cache to !row
  %none = tensor.splat %zero[%n] : !scores
  %scale = tensor.splat %eighth[%n] : !scores
  %scores = linalg.matvec ins(%rows, %query : !rows, !row) outs(%none : !scores) -> !scores
  %scaled = arith.mulf %scores, %scale : !scores
  %shares = math.exp %scaled : !scores
  %nothing = arith.constant dense<0.0> : !row
  %mixed = linalg.vecmat ins(%shares, %rows : !scores, !rows) outs(%nothing : !row) -> !row
  %start = arith.constant dense<0.0> : tensor<{WORDS}xf32>
  %logits = linalg.matvec ins(%head, %mixed : !table, !row) outs(%start : tensor<{WORDS}xf32>)
      -> tensor<{WORDS}xf32>
  return %logits : tensor<{WORDS}xf32>
}}"""


Path("llm.mlir").write_text(f"""
!table = tensor<{WORDS}x{WIDTH}xf32>
!cache = tensor<{POSITIONS}x{WIDTH}xf32>
!rows = tensor<?x{WIDTH}xf32>
!row = tensor<{WIDTH}xf32>
!scores = tensor<?xf32>
ml_program.global private mutable @cache(dense<0.0> : !cache) : !cache
{write_entry("prefill", "%c0")}
{write_entry("decode", "%last")}
""")
for length in (5, 70):
    text = random.integers(WORDS, size=length).tolist()
    np.savetxt(f"{length}.prompt", text, "%d")
    for _ in range(STEPS):
        text.append(predict(text))
    assert len(set(text[length:])) > 2
    np.savetxt(f"{length}.tokens", text[length:], "%d")
