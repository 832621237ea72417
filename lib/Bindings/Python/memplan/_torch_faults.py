"""Keeps from torch-mlir the constants that it folds wrongly, and the tensors that crash it."""

from typing import Any

import torch

from memplan._error import Error

aten = torch.ops.aten
#: The ops that repeat one number, each with the place of its argument that is a shape.
MAKERS = {
    **dict.fromkeys((aten.full, aten.ones, aten.zeros), 0),
    **dict.fromkeys((aten.new_full, aten.new_ones, aten.new_zeros), 1),
    **dict.fromkeys((aten.full_like, aten.ones_like, aten.zeros_like, aten.scalar_tensor)),
}
UNTAGGED_MAPS = aten._to_copy, aten.floor_divide, aten.masked_fill, aten.rsub
READERS_OF_EMPTY = (
    aten._assert_tensor_metadata.default,
    aten.cat.default,
    aten.constant_pad_nd.default,
    aten.slice_scatter.default,
    aten.sum.default,
    aten.sum.dim_IntList,
    aten.sym_size.int,
)


def is_static(node: Any) -> bool:
    value = node.meta.get("val")
    return torch.is_tensor(value) and all(isinstance(size, int) for size in value.shape)


def make_full(node: Any, number: Any) -> None:
    value = node.meta["val"]
    node.target, node.args = aten.full.default, (list(value.shape), number)
    node.kwargs = {"dtype": value.dtype}


def fold_uniform(graph: Any) -> None:
    """Has PyTorch do the arithmetic on repeated numbers. To torch-mlir, 1.0 * -2 is 1.8e19."""
    known: dict[Any, Any] = {}

    def get_sample(node: Any) -> Any:
        value = node.meta["val"]
        return known.get(node, torch.zeros(())).to(value.dtype).reshape([1] * value.dim())

    for node in graph.nodes:
        op, inputs = node.target, node.all_input_nodes
        if not isinstance(op, torch._ops.OpOverload) or not all(map(is_static, (node, *inputs))):
            continue
        arguments, is_known = list(node.args), bool(inputs) and known.keys() >= set(inputs)
        is_map = torch.Tag.pointwise in op.tags or op.overloadpacket in UNTAGGED_MAPS
        if (place := MAKERS.get(op.overloadpacket)) is not None:
            arguments[place] = []
        if op.overloadpacket in MAKERS or (is_known and is_map):
            samples, options = torch.fx.map_arg((arguments, node.kwargs), get_sample)
            known[node] = op(*samples, **options)
            if is_map and not known[node].is_complex():
                make_full(node, known[node].item())
        elif is_known and op.is_view and node.meta["val"].dtype == inputs[0].meta["val"].dtype:
            known[node] = known[inputs[0]]


def is_empty(node: Any) -> bool:
    value = node.meta.get("val")
    return torch.is_tensor(value) and isinstance(value.numel(), int) and value.numel() == 0


def drop_empty(graph: Any) -> None:
    """torch-mlir divides by an empty tensor's size, so none is computed, and few are read."""
    for node in [it for it in graph.nodes if it.op == "call_function" and is_empty(it)]:
        if is_static(node):
            make_full(node, 0)
    graph.eliminate_dead_code()
    for node in graph.nodes:
        is_safe = node.op == "output" or node.target in READERS_OF_EMPTY or is_empty(node)
        if not is_safe and any(map(is_empty, node.all_input_nodes)):
            raise Error("unsupported", f"torch-mlir cannot give {node.target} an empty tensor")
