"""PyTorch's ops that torch-mlir does not know, or gets wrong, in terms of those that it has."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch_mlir import ir
from torch_mlir.dialects import torch as torch_dialect
from torch_mlir.extras.fx_decomp_util import get_decomposition_table

from memplan._error import Error

aten = torch.ops.aten
SOFTMAXES = aten.softmax.int, aten.log_softmax.int, aten._softmax.default, aten._log_softmax.default
LN2 = math.log(2)
SCATTERS = [getattr(aten.scatter, it) for it in ("src", "value", "reduce", "value_reduce")]
POOLS = [getattr(aten, f"max_pool{rank}d_with_indices").default for rank in (1, 2, 3)]
ADAPTIVE_POOLS = [getattr(aten, f"adaptive_max_pool{rank}d").default for rank in (1, 2, 3)]
# PyTorch's own rewrites of these differ from its kernels.
UNFAITHFUL = aten.linspace, aten.logspace


def sort(x: Any, *, stable: Any, dim: int = -1, descending: bool = False) -> Any:
    """torch-mlir knows only the plain sort, and ours is stable anyway."""
    return aten.sort.default(x, dim, descending)


def pad(x: Any, widths: Sequence[Any], value: Any = 0) -> Any:
    """torch-mlir drops a pad that keeps the shape, though a negative width shifts the rest."""
    if not any(isinstance(width, int) and width < 0 for width in widths):
        return NotImplemented
    for axis, (before, after) in enumerate(zip(widths[::2], widths[1::2], strict=True)):
        start, cut = max(-before, 0), max(-after, 0)
        x = x.narrow(-1 - axis, start, x.shape[-1 - axis] - start - cut)
    return aten.constant_pad_nd(x, [max(width, 0) for width in widths], value)


def find_extreme(reduce: Any, x: Any, dim: int, keepdim: bool = False) -> Any:
    """The extreme and its first place. torch-mlir's place passes over a NaN."""
    if not x.is_floating_point() or x.dim() == 0:
        return NotImplemented
    size, best = x.shape[dim], reduce(x, dim, keepdim=True)
    places = torch.arange(size).reshape(-1, *[1] * (x.dim() - 1 - dim % x.dim()))
    first = torch.where((x == best) | (x != x), places, size).amin(dim, keepdim)
    return best if keepdim else best.squeeze(dim), first


def find_place(reduce: Any, x: Any, dim: int | None = None, keepdim: bool = False) -> Any:
    if not x.is_floating_point() or x.dim() == 0:
        return NotImplemented
    if dim is not None:
        return find_extreme(reduce, x, dim, keepdim)[1]
    return find_extreme(reduce, x.flatten(), 0)[1].reshape([1] * x.dim() if keepdim else [])


def choose(beats: Any, x: Any, y: Any) -> Any:
    """torch-mlir's maximum and minimum lose a NaN in their first operand."""
    if not x.is_floating_point():
        return NotImplemented
    return torch.where(beats(x, y) | (x != x), x, y)


def clamp(x: Any, min: Any = None, max: Any = None) -> Any:
    """torch-mlir's loses a NaN."""
    for limit, pick, beats in ((min, torch.maximum, torch.gt), (max, torch.minimum, torch.lt)):
        if torch.is_tensor(limit):
            x = pick(x, limit)
        elif limit is not None:
            if not x.is_floating_point():
                return NotImplemented
            scalar = torch.scalar_tensor(limit, dtype=x.dtype)
            x = torch.where(beats(scalar, x), scalar, x) if limit == limit else x + scalar
    return x


def fmod(x: Any, y: Any) -> Any:
    """torch-mlir's goes by way of the rounded quotient, but its remainder is exact."""
    if not torch.result_type(x, y).is_floating_point:
        return NotImplemented
    rest = torch.remainder(abs(x), abs(y))
    return torch.where(x == 0, x * rest, torch.where(x < 0, -rest, rest))


def divide(x: Any, y: Any, *, rounding_mode: str | None = "floor") -> Any:
    """1.0 // 0.1 is 9, though the rounded quotient is 10."""
    if rounding_mode != "floor" or not torch.result_type(x, y).is_floating_point:
        return NotImplemented
    rest = fmod(x, y)
    whole = torch.round((x - rest) / y)
    is_below = (rest != 0) & ((rest < 0) != (y < 0))
    return torch.where(torch.zeros_like(whole) == y, x / y, torch.where(is_below, whole - 1, whole))


def along_axis(op: Any, x: Any, dim: int, *rest: Any, **options: Any) -> Any:
    """torch-mlir crashes, or never returns, on a scalar's axis, and on a scatter's negative one."""
    is_scalar = [torch.is_tensor(it) and it.dim() == 0 for it in (x, *rest)]
    if not any(is_scalar):
        return op(x, dim + x.dim(), *rest, **options) if dim < 0 else NotImplemented
    vectors = [it[None] if flag else it for it, flag in zip((x, *rest), is_scalar, strict=True)]
    return op(vectors[0], dim, *vectors[1:], **options).reshape(x.shape)


class Pool:
    """A NaN is the most of its window, and the last one's place is the window's."""

    def __init__(self, op: Any, rank: int, *, loses_nan: bool) -> None:
        self.op, self.rank, self.loses_nan, self.is_inside = op, rank, loses_nan, False

    def __call__(self, x: Any, *window: Any) -> Any:
        if not x.is_floating_point() and self.rank == 3:
            refuse("cannot find the places of integers in windows of three dimensions")
        if self.is_inside or not x.is_floating_point():
            return NotImplemented
        plane = x.shape[-self.rank :]
        places = torch.arange(math.prod(plane), dtype=torch.float32).reshape(plane)
        self.is_inside = True
        most, place = self.op(x, *window)
        marks = torch.where(x != x, places, torch.where(x == -torch.inf, -2.0, -1.0))
        last, first = self.op(marks, *window)
        self.is_inside = False
        if self.loses_nan:
            most = torch.where(last >= 0, torch.nan, torch.where(last == -2, -torch.inf, most))
        place = torch.where(last == -2, first, place)
        return most, torch.where(last >= 0, last.long(), place)


def log_add_exp(x: Any, y: Any) -> Any:
    """torch-mlir's overflows."""
    most = torch.maximum(x, y)
    return most + torch.where(x == y, LN2, torch.log1p(torch.exp(-(x - y).abs())))


def refuse(reason: str, *_: Any, **__: Any) -> Any:
    raise Error("unsupported", f"torch-mlir {reason}")


def as_strided(x: Any, sizes: Any, strides: Any, offset: Any = None) -> Any:
    """torch-mlir takes every tensor to lie in rows, from the start of its storage."""
    pairs = zip(sizes, strides, x.stride(), strict=False)
    if (
        offset is None
        and x.shape == tuple(sizes)
        and all(size == 1 or new == old for size, new, old in pairs)
    ):
        return x.clone()
    if not x.is_contiguous() or x.storage_offset() != 0:
        refuse("converts as_strided wrongly, for a tensor that is a view")
    return NotImplemented


def embedding_bag(*arguments: Any, **options: Any) -> Any:
    weights, has_last_offset, padding = (*arguments[6:], None, None, None)[:3]
    if options or weights is not None or has_last_offset or padding not in (None, -1):
        refuse("passes over the weights, last offset and padding of an embedding bag")
    return NotImplemented


def nonzero(x: Any) -> Any:
    """torch-mlir compares a constant with zero wrongly."""
    if x.dim() == 0:
        refuse("cannot convert the nonzero of a scalar")
    return NotImplemented if x.dtype == torch.bool else torch.nonzero(x != 0)


def scatter_reduce(x: Any, dim: int, index: Any, source: Any, reduce: str, **options: Any) -> Any:
    if reduce == "mean" and not x.is_floating_point():
        refuse("rounds the mean of scattered integers wrongly")
    return along_axis(aten.scatter_reduce.two, x, dim, index, source, reduce, **options)


def get_table() -> dict[Any, Callable[..., Any]]:
    return {
        **get_decomposition_table(),
        aten.sort.stable: sort,
        aten.constant_pad_nd.default: pad,
        aten.max.dim: partial(find_extreme, torch.amax),
        aten.min.dim: partial(find_extreme, torch.amin),
        aten.argmax.default: partial(find_place, torch.amax),
        aten.argmin.default: partial(find_place, torch.amin),
        aten.clamp.default: clamp,
        aten.clamp.Tensor: clamp,
        aten.clamp_min.default: clamp,
        aten.clamp_min.Tensor: clamp,
        aten.clamp_max.default: lambda x, most: clamp(x, max=most),
        aten.clamp_max.Tensor: lambda x, most: clamp(x, max=most),
        aten.hardtanh.default: lambda x, least=-1, most=1: clamp(x, least, most),
        aten.maximum.default: partial(choose, torch.gt),
        aten.minimum.default: partial(choose, torch.lt),
        aten.fmod.Scalar: fmod,
        aten.fmod.Tensor: fmod,
        aten.div.Scalar_mode: divide,
        aten.div.Tensor_mode: divide,
        aten.floor_divide.default: divide,
        aten.isclose.default: torch._refs.isclose,
        aten.logaddexp.default: log_add_exp,
        aten.logaddexp2.default: lambda x, y: log_add_exp(x * LN2, y * LN2) / LN2,
        aten.logcumsumexp.default: partial(refuse, "converts logcumsumexp wrongly"),
        aten.as_strided.default: as_strided,
        aten._embedding_bag.default: embedding_bag,
        aten.embedding_bag.default: embedding_bag,
        aten.embedding_bag.padding_idx: embedding_bag,
        aten.nonzero.default: nonzero,
        **{op: partial(along_axis, op) for op in (*SOFTMAXES, *SCATTERS, aten.scatter_add.default)},
        **{op: Pool(op, rank, loses_nan=False) for rank, op in enumerate(POOLS, 1)},
        **{op: Pool(op, rank, loses_nan=True) for rank, op in enumerate(ADAPTIVE_POOLS, 1)},
        aten.scatter_reduce.two: scatter_reduce,
    }


def find_unknown(program: Any, context: Any) -> set[Any]:
    """The ops that torch-mlir has no name for."""
    return {
        op
        for op in {node.target for node in program.graph.nodes}
        if isinstance(op, torch._ops.OpOverload)
        and op.overloadpacket not in UNFAITHFUL
        and not context.is_registered_operation(f"torch.{op}".removesuffix(".default"))
    }


def decompose(program: Any) -> Any:
    """Applies our table, and then PyTorch's own rewrites for as long as an op is unknown."""
    table, context = get_table(), ir.Context()
    torch_dialect.register_dialect(context)
    context.load_all_available_dialects()
    while True:
        program = program.run_decompositions(dict(table))
        if not (unknown := find_unknown(program, context) - table.keys()):
            return program
        rewrites = {**torch._decomp.decomposition_table, **torch.export.default_decompositions()}
        if not (more := {op: rewrites[op] for op in unknown if op in rewrites}):
            return program
        table.update(more)
