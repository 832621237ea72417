"""PyTorch's ops that torch-mlir does not know, or gets wrong, in terms of those that it has."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch_mlir import ir
from torch_mlir.dialects import torch as torch_dialect
from torch_mlir.extras.fx_decomp_util import get_decomposition_table

from memplan._error import Error

aten = torch.ops.aten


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
    for limit, beats in ((min, torch.gt), (max, torch.lt)):
        if torch.is_tensor(limit):
            x = torch.maximum(x, limit) if beats is torch.gt else torch.minimum(x, limit)
        elif limit is not None:
            if not x.is_floating_point():
                return NotImplemented
            scalar = torch.scalar_tensor(limit, dtype=x.dtype)
            x = torch.where(beats(scalar, x), scalar, x) if limit == limit else x + scalar
    return x


def scatter_reduce(x: Any, dim: int, index: Any, source: Any, reduce: str, **_: Any) -> Any:
    if reduce == "mean" and not x.is_floating_point():
        raise Error("unsupported", "torch-mlir rounds the mean of scattered integers wrongly")
    return NotImplemented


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
        aten.scatter_reduce.two: scatter_reduce,
    }


def find_unknown(program: Any) -> set[Any]:
    """The ops that torch-mlir has no name for."""
    context = ir.Context()
    torch_dialect.register_dialect(context)
    context.load_all_available_dialects()
    return {
        op
        for op in {node.target for node in program.graph.nodes}
        if isinstance(op, torch._ops.OpOverload)
        and not context.is_registered_operation(f"torch.{op}".removesuffix(".default"))
    }


def decompose(program: Any) -> Any:
    """Applies our table, and then PyTorch's own rewrites for as long as an op is unknown."""
    table = get_table()
    while True:
        program = program.run_decompositions(dict(table))
        if not (unknown := find_unknown(program) - table.keys()):
            return program
        rewrites = {**torch._decomp.decomposition_table, **torch.export.default_decompositions()}
        if not (more := {op: rewrites[op] for op in unknown if op in rewrites}):
            return program
        table.update(more)
