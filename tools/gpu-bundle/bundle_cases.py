"""What the bundle checks and times: a program for each kernel family, and two models."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from linalg_text import Program, Shape, Tensor

SUM = "%r = arith.addf %out, %in0"
MAXIMUM = "%r = arith.maximumf %out, %in0"
ADD = "%r = arith.addf %in0, %in1"
MINUS_INFINITY = "0xFF800000"


@dataclass(frozen=True)
class Case:
    name: str
    # Takes a Program and sizes.
    build: Callable[..., Tensor]
    # Small and mostly ragged, for correctness.
    checked: list[Shape]
    # Large enough that a launch's overhead does not show.
    timed: Shape
    # Some of runner/baselines.py's, with spaces between.
    baselines: str


def matmul(p: Program, m: int, n: int, k: int, element: str = "f32") -> Tensor:
    lhs, rhs = p.argument(m, k, element=element), p.argument(k, n, element=element)
    return p.contract("m k, k n -> m n", lhs, rhs)


def batched_transposed(p: Program, batch: int, m: int, n: int, k: int) -> Tensor:
    return p.contract("b m k, b n k -> b m n", p.argument(batch, m, k), p.argument(batch, n, k))


def matvec(p: Program, m: int, k: int) -> Tensor:
    return p.contract("m k, k -> m", p.argument(m, k), p.argument(k))


def conv_nchw(p: Program, batch: int, channels: int, side: int, filters: int) -> Tensor:
    image = p.argument(batch, channels, side + 2, side + 2)
    weights = p.argument(filters, channels, 3, 3)
    shape = (batch, filters, side, side)
    return p.contract("n c h+r w+s, f c r s -> n f h w", image, weights, shape)


def conv_nhwc(
    p: Program, batch: int, channels: int, side: int, filters: int, element: str = "f32"
) -> Tensor:
    image = p.argument(batch, side + 2, side + 2, channels, element=element)
    weights = p.argument(filters, 3, 3, channels, element=element)
    shape = (batch, side, side, filters)
    return p.contract("n h+r w+s c, f r s c -> n h w f", image, weights, shape)


def depthwise(p: Program, batch: int, channels: int, side: int) -> Tensor:
    image, weights = p.argument(batch, channels, side + 2, side + 2), p.argument(channels, 3, 3)
    shape = (batch, channels, side, side)
    return p.contract("n c h+r w+s, c r s -> n c h w", image, weights, shape)


def max_pool(p: Program, batch: int, channels: int, side: int) -> Tensor:
    inputs = [p.argument(batch, channels, 2 * side + 1, 2 * side + 1), p.empty(3, 3)]
    shape = (batch, channels, side, side)
    return p.apply("n c h*2+r w*2+s, r s -> n c h w", inputs, MAXIMUM, MINUS_INFINITY, shape)


def fir(p: Program, length: int) -> Tensor:
    taps = [round(1 / (tap + 2), 4) for tap in range(33)]
    table = p.emit(f"arith.constant dense<{taps}> : $T", (len(taps),))
    return p.contract("i+k, k -> i", p.argument(length + len(taps) - 1), table, (length,))


def add(p: Program, length: int) -> Tensor:
    return p.apply("i, i -> i", [p.argument(length), p.argument(length)], ADD)


def transpose(p: Program, rows: int, columns: int) -> Tensor:
    source, target = p.argument(rows, columns), p.empty(columns, rows)
    operands = f"ins({source.name} : {source.type}) outs({target.name} : $T)"
    return p.emit(f"linalg.transpose {operands} permutation = [1, 0]", target.shape)


def total(p: Program, rows: int, columns: int, kept: str) -> Tensor:
    return p.apply(f"i j -> {kept}", [p.argument(rows, columns)], SUM)


def gather(p: Program, rows: int, columns: int) -> Tensor:
    table, picks = p.argument(rows, columns), p.argument(rows, element="i32", limit=rows)
    body = (
        "%row = arith.index_cast %in0 : i32 to index; %column = linalg.index 1 : index; "
        f"%r = tensor.extract {table.name}[%row, %column] : {table.type}"
    )
    return p.apply("i -> i j", [picks], body, shape=table.shape)


def resample(p: Program, side: int) -> Tensor:
    """Adds a sheared image to another."""
    image = p.argument(side, side, memory="texture")
    body = (
        "%i = linalg.index 0 : index; %j = linalg.index 1 : index; "
        "%two = arith.constant 2 : index; %sum = arith.addi %i, %j : index; "
        "%row = arith.divui %sum, %two : index; %column = arith.divui %j, %two : index; "
        f"%pixel = tensor.extract {image.name}[%row, %column] : {image.type}; "
        "%r = arith.addf %pixel, %in0"
    )
    return p.apply("i j -> i j", [p.argument(side, side)], body)


def loop_nest(p: Program, rows: int, columns: int) -> Tensor:
    """Doubles each element, in explicit loops."""
    x, empty = p.argument(rows, columns), p.empty(rows, columns)
    zero, one, height, width = (
        p.emit(f"arith.constant {value} : index", ()).name for value in (0, 1, rows, columns)
    )
    loops = f"""scf.for %i = {zero} to {height} step {one} iter_args(%a = {empty.name}) -> $T {{
      %row = scf.for %j = {zero} to {width} step {one} iter_args(%b = %a) -> $T {{
        %value = tensor.extract {x.name}[%i, %j] : $T
        %twice = arith.addf %value, %value : f32
        %next = tensor.insert %twice into %b[%i, %j] : $T
        scf.yield %next : $T
      }}
      scf.yield %row : $T
    }}"""
    return p.emit(loops, x.shape)


def softmax_of(p: Program, x: Tensor) -> Tensor:
    every = " ".join("hij"[-len(x.shape) :])
    rows = every[:-2]
    peak = p.apply(f"{every} -> {rows}", [x], MAXIMUM, MINUS_INFINITY)
    by_row = f"{every}, {rows} -> {every}"
    powers = p.apply(by_row, [x, peak], "%d = arith.subf %in0, %in1; %r = math.exp %d")
    sums = p.apply(f"{every} -> {rows}", [powers], SUM)
    return p.apply(by_row, [powers, sums], "%r = arith.divf %in0, %in1")


def softmax(p: Program, rows: int, columns: int) -> Tensor:
    return softmax_of(p, p.argument(rows, columns))


def layer_norm(p: Program, rows: int, columns: int) -> Tensor:
    x = p.argument(rows, columns)
    mean = f"%n = arith.constant {columns}.0; %mean = arith.divf %in1, %n"
    sums = p.apply("i j -> i", [x], SUM)
    centred = p.apply("i j, i -> i j", [x, sums], f"{mean}; %r = arith.subf %in0, %mean")
    squares = p.apply("i j -> i", [centred], "%s = arith.mulf %in0, %in0; %r = arith.addf %out, %s")
    scale = f"{mean}; %s = math.rsqrt %mean; %r = arith.mulf %in0, %s"
    return p.apply("i j, i -> i j", [centred, squares], scale)


def mlp(p: Program, tokens: int, width: int, hidden: int) -> Tensor:
    return mlp_of(p, p.argument(tokens, width), hidden)


def mlp_of(p: Program, x: Tensor, hidden: int) -> Tensor:
    width = x.shape[1]
    up, bias, down = p.argument(width, hidden), p.argument(hidden), p.argument(hidden, width)
    relu = "%s = arith.addf %in0, %in1; %zero = arith.constant 0.0; %r = arith.maximumf %s, %zero"
    active = p.apply("m n, n -> m n", [p.contract("m k, k n -> m n", x, up), bias], relu)
    return p.apply("m n, m n -> m n", [p.contract("m k, k n -> m n", active, down), x], ADD)


def attend(p: Program, queries: Tensor, keys: Tensor, values: Tensor, is_causal: bool) -> Tensor:
    scores = p.contract("h i d, h j d -> h i j", queries, keys)
    body = f"%scale = arith.constant {keys.shape[2] ** -0.5}; "
    if is_causal:
        body += (
            "%i = linalg.index 1 : index; %j = linalg.index 2 : index; "
            f"%seen = arith.cmpi ule, %j, %i : index; %never = arith.constant {MINUS_INFINITY}; "
            "%s = arith.mulf %in0, %scale; %r = arith.select %seen, %s, %never"
        )
    else:
        body += "%r = arith.mulf %in0, %scale"
    weights = softmax_of(p, p.apply("h i j -> h i j", [scores], body))
    return p.contract("h i j, h j d -> h i d", weights, values)


def attention(
    p: Program, heads: int, rows: int, keys: int, width: int, element: str, is_causal: bool = False
) -> Tensor:
    inputs = [p.argument(heads, size, width, element=element) for size in (rows, keys, keys)]
    return attend(p, inputs[0], inputs[1], inputs[2], is_causal)


def block(p: Program, tokens: int, heads: int, width: int) -> Tensor:
    """A transformer's layer, without its normalisations."""
    x = p.argument(tokens, heads * width)
    scale = x.shape[1] ** -0.5
    queries, keys, values = (
        p.contract("i c, h c d -> h i d", x, p.argument(heads, x.shape[1], width, scale=scale))
        for _ in range(3)
    )
    mixed = attend(p, queries, keys, values, is_causal=True)
    out = p.contract(
        "h i d, h d c -> i c", mixed, p.argument(heads, width, x.shape[1], scale=scale)
    )
    return mlp_of(p, p.apply("m n, m n -> m n", [out, x], ADD), 4 * x.shape[1])


# Ragged shapes take the edges; whole tiles take 16-byte loads, cp.async and TMA, and the deep one
# fills each stage more than once.
PRODUCTS: list[Shape] = [(67, 131, 37), (128, 256, 128), (136, 264, 456)]
IMAGES: list[Shape] = [(2, 5, 13, 19), (1, 16, 9, 72)]
HEADS: list[Shape] = [(2, 35, 35, 16), (2, 150, 150, 64)]
RESNET = (32, 128, 56, 128)
CUBE = (4096, 4096, 4096)
SQUARE = (8192, 8192)

CASES = [
    Case("matmul-f32", matmul, PRODUCTS, CUBE, "cublas"),
    Case("matmul-f16", partial(matmul, element="f16"), PRODUCTS, CUBE, "cublas"),
    Case("matmul-bf16", partial(matmul, element="bf16"), PRODUCTS, CUBE, "cublas"),
    Case("matmul-thin", matmul, [(7, 9, 4099)], (64, 64, 1 << 19), "cublas"),
    Case("matmul-batched", batched_transposed, [(3, 33, 45, 19)], (64, 512, 512, 512), "cublas-nt"),
    Case("matvec", matvec, [(53, 1031)], SQUARE, "cublas"),
    Case("conv-nchw", conv_nchw, IMAGES, RESNET, "cudnn"),
    Case("conv-nhwc", conv_nhwc, IMAGES, RESNET, "cudnn-nhwc"),
    Case("conv-f16", partial(conv_nhwc, element="f16"), IMAGES, RESNET, "cudnn-nhwc"),
    Case("conv-depthwise", depthwise, [(2, 5, 37)], (32, 128, 112), "cudnn"),
    Case("max-pool", max_pool, [(2, 5, 19)], (64, 64, 56), "copy"),
    Case("fir", fir, [(1999,)], (1 << 25,), "copy"),
    Case("add", add, [(4099,), (4096,)], (1 << 26,), "copy"),
    Case("transpose", transpose, [(67, 131)], SQUARE, "copy"),
    Case("sum-rows", partial(total, kept="i"), [(19, 1031)], SQUARE, "copy"),
    Case("sum-columns", partial(total, kept="j"), [(1031, 19)], SQUARE, "copy"),
    Case("softmax", softmax, [(19, 515)], (1 << 16, 1024), "copy"),
    Case("layer-norm", layer_norm, [(19, 515)], (1 << 16, 1024), "copy"),
    Case("gather", gather, [(101, 37)], (1 << 16, 1024), "copy"),
    Case("texture", resample, [(40,)], (4096,), "copy"),
    Case("loop-nest", loop_nest, [(67, 131)], SQUARE, "copy"),
    Case("attention", partial(attention, element="f32"), HEADS, (16, 2048, 2048, 64), "sdpa"),
    Case("attention-f16", partial(attention, element="f16"), HEADS, (32, 2048, 2048, 128), "sdpa"),
    Case(
        "attention-causal",
        partial(attention, element="bf16", is_causal=True),
        HEADS,
        (32, 2048, 2048, 128),
        "sdpa-causal",
    ),
    Case(
        "decode", partial(attention, element="f16"), [(2, 1, 999, 64)], (32, 1, 16384, 128), "sdpa"
    ),
    Case("mlp", mlp, [(17, 40, 96)], (2048, 1024, 4096), "mlp mlp-compiled"),
    Case("block", block, [(37, 2, 16)], (4096, 12, 64), "block block-compiled"),
]
