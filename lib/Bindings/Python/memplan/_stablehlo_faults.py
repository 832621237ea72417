"""Rewrites of the StableHLO ops that jaxlib's conversion to linalg gets wrong, or refuses."""

from collections.abc import Callable, Sequence
from typing import Any

from jaxlib.mlir import ir
from jaxlib.mlir.dialects import stablehlo

from memplan._error import Error

Values = Sequence[Any]
Rewrites = dict[str, Callable[[Any], Values | None]]


def convert(tensor: Any, element: Any) -> Any:
    return stablehlo.convert(ir.RankedTensorType.get(tensor.type.shape, element), tensor)


def fill(like: Any, number: float) -> Any:
    element = like.type.element_type
    make = ir.FloatAttr if isinstance(element, ir.FloatType) else ir.IntegerAttr
    return stablehlo.constant(ir.DenseElementsAttr.get_splat(like.type, make.get(element, number)))


def compare(lhs: Any, direction: str, rhs: Any) -> Any:
    return stablehlo.compare(lhs, rhs, stablehlo.ComparisonDirectionAttr.get(direction))


def saturate(op: Any) -> Values | None:
    """A float that no integer holds gives the nearest, and a NaN gives zero."""
    source, to = op.operand.type.element_type, op.result.type.element_type
    if not isinstance(source, ir.FloatType) or not isinstance(to, ir.IntegerType) or to.width == 1:
        return None
    x = convert(op.operand, ir.F32Type.get()) if source.width < 32 else op.operand
    past = 1 << (to.width - (not to.is_unsigned))
    least = fill(x, 0.0 if to.is_unsigned else -float(past))
    is_past = compare(x, "GE", fill(x, float(past)))
    is_replaced = stablehlo.or_(is_past, compare(x, "NE", x))
    whole = convert(stablehlo.select(is_replaced, fill(x, 0.0), stablehlo.maximum(x, least)), to)
    most = stablehlo.not_(fill(whole, 0 if to.is_unsigned else -past))
    return [stablehlo.select(is_past, most, whole)]


def widen_factors(op: Any) -> None:
    """The conversion would extend an unsigned factor by its sign."""
    for number, factor in enumerate(op.operands):
        element = factor.type.element_type
        if isinstance(element, ir.IntegerType) and (element.is_unsigned or element.width == 1):
            op.operands[number] = convert(factor, op.result.type.element_type)


def hide_strides(op: Any) -> None:
    """The conversion breaks ties unlike XLA, but it leaves windows that overlap to us."""
    if op.window_dimensions is None or op.window_strides is None or any(op.padding or ()):
        raise Error("unsupported", f"'{op.name}' needs a window, strides, and no padding")
    op.attributes["strides"] = op.window_strides
    op.window_strides = ir.DenseI64ArrayAttr.get([0] * len(op.window_strides))


REWRITES: Rewrites = {
    "stablehlo.convert": saturate,
    "stablehlo.convolution": widen_factors,
    "stablehlo.dot": widen_factors,
    "stablehlo.dot_general": widen_factors,
    # It marks a checkpoint, and we choose our own.
    "stablehlo.optimization_barrier": lambda op: list(op.operands),
    "stablehlo.select_and_scatter": hide_strides,
}
