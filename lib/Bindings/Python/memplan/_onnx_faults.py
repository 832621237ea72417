"""Keeps from torch-mlir the ONNX nodes that it would turn into wrong values."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import onnx
import onnx.inliner
import onnxscript.optimizer

from memplan._error import Error

#: torch-mlir lacks these or gets them wrong, and ONNX defines them by simpler ops.
EXPANDED = (
    "Attention",
    "DynamicQuantizeLinear",
    "HammingWindow",
    "NegativeLogLikelihoodLoss",
    "RMSNormalization",
    "SoftmaxCrossEntropyLoss",
    "SpaceToDepth",
    "Swish",
)


@dataclass
class Node:
    proto: Any
    graph: "Graph"

    def get(self, name: str, default: Any = None) -> Any:
        found = (it for it in self.proto.attribute if it.name == name)
        return next(map(onnx.helper.get_attribute_value, found), default)

    def has(self, index: int) -> bool:
        return index < len(self.proto.input) and bool(self.proto.input[index])

    def type(self, index: int) -> str:
        return str(self.graph.types.get(self.proto.input[index], ("", []))[0])

    def shape(self, index: int) -> list[int]:
        return self.graph.types.get(self.proto.input[index], ("", []))[1]

    def constant(self, index: int) -> Any:
        tensor = self.graph.constants.get(self.proto.input[index]) if self.has(index) else None
        return None if tensor is None else onnx.numpy_helper.to_array(tensor)


class Graph:
    def __init__(self, proto: Any) -> None:
        name = onnx.TensorProto.DataType.Name
        self.nodes = [Node(it, self) for it in walk(proto)]
        self.constants = {it.name: it for it in proto.initializer} | {
            it.proto.output[0]: it.get("value")
            for it in self.nodes
            if it.proto.op_type == "Constant"
        }
        self.types = {it.name: (name(it.data_type), list(it.dims)) for it in proto.initializer}
        for value in (*proto.input, *proto.value_info, *proto.output):
            tensor = value.type.tensor_type
            self.types[value.name] = (
                name(tensor.elem_type),
                [it.dim_value for it in tensor.shape.dim],
            )


def walk(graph: Any) -> Iterator[Any]:
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            yield from walk(attribute.g)


def shifts_by_pad(node: Node) -> bool:
    widths = node.constant(1)
    return widths is not None and widths.min(initial=0) < 0 < widths.max(initial=0)


def may_shift_too_far(node: Node) -> bool:
    by = node.constant(1)
    if by is None:
        return node.type(0).startswith("INT")
    return bool(((by < 0) | (by >= 8 * by.itemsize)).any())


def pools_past_the_edge(node: Node) -> bool:
    return bool(node.get("ceil_mode") and node.get("count_include_pad") and len(node.shape(0)) > 4)


#: For each op, when its lowering is wrong, in words and as a test.
FAULTS: dict[str, tuple[str, Callable[[Node], bool]]] = {
    "AveragePool": ("in 3-D with ceil_mode and count_include_pad", pools_past_the_edge),
    "BitShift": ("by what may be negative or too many bits", may_shift_too_far),
    "DequantizeLinear": (
        "of unsigned values along an axis",
        lambda node: node.type(0).startswith("UINT") and node.shape(1) not in ([], [1]),
    ),
    "GridSample": ("at edges and ties", lambda node: True),
    "LpNormalization": ("of zeros", lambda node: True),
    "LRN": ("in half precision", lambda node: node.type(0) == "FLOAT16"),
    "LSTM": ("with peepholes", lambda node: node.has(7)),
    "Pad": ("with both negative and positive widths", shifts_by_pad),
    "QLinearMatMul": ("of batches", lambda node: len(node.shape(0)) > 2 or len(node.shape(1)) > 2),
    "ScatterElements": (
        "as a mean of integers",
        lambda node: node.get("reduction") == b"mean" and "INT" in node.type(0),
    ),
}


def expand(model: Any) -> Any:
    """Needs the types of the graph's values."""
    if not any(node.op_type in EXPANDED for node in walk(model.graph)):
        return model
    chosen = [("", name) for name in EXPANDED]
    model = onnx.inliner.inline_selected_functions(model, chosen, inline_schema_functions=True)
    # The definitions compute their axes, and torch-mlir needs to see them.
    onnxscript.optimizer.fold_constants(model, onnx_shape_inference=True)
    return onnx.shape_inference.infer_shapes(model, data_prop=True)


def refuse_faults(model: Any) -> None:
    for node in Graph(model.graph).nodes:
        when, applies = FAULTS.get(node.proto.op_type, ("", None))
        if applies and applies(node):
            name = node.proto.name or next(filter(None, node.proto.output))
            raise Error(
                "unsupported", f"node '{name}': torch-mlir gets {node.proto.op_type} wrong {when}"
            )
