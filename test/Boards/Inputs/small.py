"""Writes two int8 convolutions as small.mlir, with an input and NumPy's result for it."""

from pathlib import Path

import numpy as np

random = np.random.default_rng(0)
x = random.integers(-128, 128, (1, 18, 14, 3), np.int8)
np.save("small.input.npy", x)


def type_of(array, element="i8"):
    return f"tensor<{'x'.join(map(str, array.shape))}x{element}>"


first, lines = type_of(x), []
for n, channels in enumerate((10, 5)):
    w = random.integers(-128, 128, (channels, 3, 3, x.shape[3]), np.int8)
    windows = np.lib.stride_tricks.sliding_window_view(x.astype(np.int32), (3, 3), (1, 2))
    y = (np.einsum("nyxcpq,fpqc->nyxf", windows, w.astype(np.int32)) >> 10).astype(np.int8)
    wide = type_of(y, "i32")
    lines.append(f"""
  %w{n} = arith.constant dense<{w.tolist()}> : {type_of(w)}
  %zero{n} = arith.constant dense<0> : {wide}
  %ten{n} = arith.constant dense<10> : {wide}
  %sum{n} = linalg.conv_2d_nhwc_fhwc ins(%x{n}, %w{n} : {type_of(x)}, {type_of(w)})
      outs(%zero{n} : {wide}) -> {wide}
  %less{n} = arith.shrsi %sum{n}, %ten{n} : {wide}
  %x{n + 1} = arith.trunci %less{n} : {wide} to {type_of(y)}""")
    x = y
np.save("small.output.npy", x)
Path("small.mlir").write_text(
    f"func.func @main(%x0: {first}) -> {type_of(x)} {{{''.join(lines)}\n"
    f"  return %x2 : {type_of(x)}\n}}\n"
)
