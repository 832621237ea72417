import numpy as np

import memplan

PROGRAM = """
!x = tensor<2x{n}x32xf32>
!s = tensor<2x{n}x{n}xf32>
#all = affine_map<(h, q, k) -> (h, q, k)>
func.func @main(%q: !x, %k: !x, %v: !x) -> !x {{
  %none = arith.constant dense<0.0> : !s
  %scores = linalg.batch_matmul indexing_maps = [affine_map<(h, q, k, d) -> (h, q, d)>,
      affine_map<(h, q, k, d) -> (h, k, d)>, affine_map<(h, q, k, d) -> (h, q, k)>]
      ins(%q, %k : !x, !x) outs(%none : !s) -> !s
  %empty = tensor.empty() : !s
  %masked = linalg.generic {{indexing_maps = [#all, #all],
      iterator_types = ["parallel", "parallel", "parallel"]}}
      ins(%scores : !s) outs(%empty : !s) {{
  ^bb0(%score: f32, %unused: f32):
    %row = linalg.index 1 : index
    %column = linalg.index {key} : index
    %seen = arith.cmpi ule, %column, %row : index
    %never = arith.constant 0xFF800000 : f32
    %kept = arith.select %seen, %score, %never : f32
    linalg.yield %kept : f32
  }} -> !s
  %shares = linalg.softmax dimension(2) ins(%masked : !s) outs(%empty : !s) -> !s
  %zero = arith.constant dense<0.0> : !x
  %y = linalg.batch_matmul ins(%shares, %v : !s, !x) outs(%zero : !x) -> !x
  return %y : !x
}}"""

for n, device, capacity in ((4096, "cpu", None), (70, "sim", "16KiB")):
    q, k, v = np.random.default_rng(n).standard_normal((3, 2, n, 32), np.float32) / 2
    for is_causal in (True, False):
        text = PROGRAM.format(n=n, key=2 if is_causal else 1)
        run = memplan.compile(text, device=device, cpu="native", capacity=capacity)
        shares = np.exp(q @ k.mT) * (np.tri(n, dtype=np.float32) if is_causal else 1)
        expected = shares / shares.sum(-1, keepdims=True) @ v
        np.testing.assert_allclose(run(q, k, v), expected, atol=1e-5)
        assert run.plan.workspace_bytes < n * n * (4 if capacity else 1), run.plan
