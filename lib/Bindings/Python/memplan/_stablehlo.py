"""jaxlib's conversion of StableHLO to linalg, and the ops with regions that it leaves."""

import itertools
import math
from collections.abc import Callable
from typing import Any

from jaxlib.mlir import ir, passmanager
from jaxlib.mlir.dialects import arith, scf, stablehlo

from memplan._error import Error
from memplan._stablehlo_faults import REWRITES, Rewrites, Values

PIPELINE = "builtin.module(func.func(chlo-legalize-to-stablehlo), stablehlo-legalize-to-linalg)"


def create(name: str, results: Values, operands: Values, **options: Any) -> Any:
    return ir.Operation.create(name, list(results), list(operands), **options)


def index(number: int) -> Any:
    return arith.constant(ir.IndexType.get(), number)


def true() -> Any:
    return arith.constant(ir.IntegerType.get_signless(1), 1)


def equals(lhs: Any, rhs: Any) -> Any:
    return arith.cmpi(arith.CmpIPredicate.eq, lhs, rhs)


def require_at_most(value: Any, last: int, holds: Any) -> Any:
    """Whether `holds` does, and `value` is from 0 to `last`."""
    return arith.andi(holds, arith.cmpi(arith.CmpIPredicate.ule, value, index(last)))


def extract(tensor: Any, point: Values = ()) -> Any:
    return create("tensor.extract", [tensor.type.element_type], [tensor, *point]).result


def insert(element: Any, tensor: Any, point: Values) -> Any:
    return create("tensor.insert", [tensor.type], [element, tensor, *point]).result


def repeat(counts: Values, first: Any, body: Callable[[Values, Any], Any]) -> Any:
    """Loops that count from zero, and carry one tensor."""
    if not counts:
        return body([], first)
    loop = scf.ForOp(index(0), index(counts[0]), index(1), [first])
    trip, carried = loop.body.arguments
    with ir.InsertionPoint(loop.body):
        scf.yield_([repeat(counts[1:], carried, lambda point, it: body([trip, *point], it))])
    return loop.result


def generate(result: Any, element: Callable[[Values], Any]) -> Any:
    op = create("tensor.generate", [result], [], regions=1)
    body = op.regions[0].blocks.append(*[ir.IndexType.get()] * result.rank)
    with ir.InsertionPoint(body):
        create("tensor.yield", [], [element(list(body.arguments))])
    return op.result


def cast(tensor: Any, to: Any) -> Any:
    if tensor.type == to:
        return tensor
    return create("builtin.unrealized_conversion_cast", [to], [tensor]).result


def is_unsigned(tensor: Any) -> bool:
    return bool(getattr(tensor.type.element_type, "is_unsigned", False))


def make_signless(tensor: Any) -> Any:
    if not is_unsigned(tensor):
        return tensor
    element = ir.IntegerType.get_signless(tensor.type.element_type.width)
    return cast(tensor, ir.RankedTensorType.get(tensor.type.shape, element))


def read_index(tensor: Any, point: Values = ()) -> Any:
    widen = arith.index_castui if is_unsigned(tensor) else arith.index_cast
    return widen(ir.IndexType.get(), extract(make_signless(tensor), point))


def move_body(source: Any, target: Any, end: Callable[[Values], Any]) -> None:
    """Moves a region's block to another op, and has `end` build its terminator."""
    source.blocks[0].append_to(target)
    last = target.blocks[0].operations[-1]
    with ir.InsertionPoint(last):
        end(list(last.operands))
    last.erase()


def apply_to_scalars(region: Any, arguments: Values, outer: Any = ()) -> Values:
    """Builds what a region does to tensors of one element, on the elements."""
    block = region.blocks[0]
    known = dict(outer) | dict(zip(block.arguments, arguments, strict=False))

    def get(value: Any) -> Any:
        if value in known or not isinstance(value.type, ir.RankedTensorType):
            return known.get(value, value)
        return extract(make_signless(value))

    *ops, last = block.operations
    for op in ops:
        if op.name == "linalg.generic":
            inputs = op.operands[: len(op.operands) - len(op.results)]
            results = apply_to_scalars(op.regions[0], [get(it) for it in inputs], known)
        elif op.name == "builtin.unrealized_conversion_cast":
            results = [get(op.operands[0])]
        elif op.name == "tensor.empty":
            continue
        else:
            copy = op.clone()
            for number, operand in enumerate(op.operands):
                copy.operands[number] = get(operand)
            results = [
                extract(it) if isinstance(it.type, ir.RankedTensorType) else it
                for it in copy.results
            ]
        known.update(zip(op.results, results, strict=True))
    return [get(it) for it in last.operands]


def convert_while(op: Any) -> Values:
    loop = create("scf.while", op.results.types, op.operands, regions=2)
    carried = list(op.regions[0].blocks[0].arguments)
    move_body(op.regions[0], loop.regions[0], lambda it: scf.condition(extract(it[0]), carried))
    move_body(op.regions[1], loop.regions[1], scf.yield_)
    return list(loop.results)


def branch(condition: Callable[[int], Any], op: Any, number: int = 0) -> Values:
    """Runs the first region whose condition holds, or else the last."""
    choice = create("scf.if", op.results.types, [condition(number)], regions=2)
    move_body(op.regions[number], choice.regions[0], scf.yield_)
    if number + 2 == len(op.regions):
        move_body(op.regions[number + 1], choice.regions[1], scf.yield_)
    else:
        with ir.InsertionPoint(choice.regions[1].blocks.append()):
            scf.yield_(branch(condition, op, number + 1))
    return list(choice.results)


def convert_if(op: Any) -> Values:
    return branch(lambda _: extract(op.operands[0]), op)


def convert_case(op: Any) -> Values | None:
    if len(op.regions) < 2:
        return None
    chosen = read_index(op.operands[0])
    return branch(lambda number: equals(chosen, index(number)), op)


def convert_sort(op: Any) -> Values:
    """MemPlan reads torch-mlir's sort, which means the same."""
    operands = [make_signless(it) for it in op.operands]
    axis = op.dimension.value % operands[0].type.rank
    attributes = {"dimension": ir.IntegerAttr.get(op.dimension.type, axis)}
    types = [it.type for it in operands]
    sort = create("tm_tensor.sort", types, operands, attributes=attributes, regions=1)
    body = sort.regions[0].blocks.append(*(it.element_type for it in types for _ in range(2)))
    with ir.InsertionPoint(body):
        create("tm_tensor.yield", [], apply_to_scalars(op.regions[0], body.arguments))
    return list(map(cast, sort.results, op.results.types))


def locate_update(op: Any, point: Values) -> tuple[Values, Any]:
    """Where an element of a scatter's updates goes, and whether its whole window is in bounds."""
    target, indices, updates = op.operands
    dims = stablehlo.ScatterDimensionNumbers(op.scatter_dimension_numbers)
    absent = [*dims.inserted_window_dims, *dims.input_batching_dims]
    spanned = [dim for dim in range(target.type.rank) if dim not in absent]
    window = dict(zip(spanned, dims.update_window_dims, strict=True))
    place = [point[window[dim]] if dim in window else index(0) for dim in range(target.type.rank)]
    row = [at for dim, at in enumerate(point) if dim not in dims.update_window_dims]
    column = dims.index_vector_dim
    for dim, batch in zip(
        dims.input_batching_dims, dims.scatter_indices_batching_dims, strict=True
    ):
        place[dim] = row[batch - (batch > column)]

    inside = true()
    for number, dim in enumerate(dims.scattered_dims_to_operand_dims):
        at = [*row[:column], index(number), *row[column:]][: indices.type.rank]
        start = read_index(indices, at)
        last = target.type.shape[dim] - (updates.type.shape[window[dim]] if dim in window else 1)
        inside = require_at_most(start, last, inside)
        place[dim] = arith.addi(place[dim], arith.minui(start, index(last)))
    return place, inside


def convert_scatter(op: Any) -> Values | None:
    if len(op.operands) != 3:
        return None
    target, _, updates = map(make_signless, op.operands)

    def update(point: Values, carried: Any) -> Any:
        place, inside = locate_update(op, point)
        old = extract(carried, place)
        (new,) = apply_to_scalars(op.regions[0], [old, extract(updates, point)])
        return insert(arith.select(inside, new, old), carried, place)

    result = target if 0 in target.type.shape else repeat(updates.type.shape, target, update)
    return [cast(result, op.result.type)]


def convert_select_and_scatter(op: Any) -> Values:
    """The gradient of a pooling. JAX has padded the operand."""
    image, source, first = map(make_signless, op.operands)
    window, strides = list(op.window_dimensions), list(op.attributes["strides"])
    places = list(itertools.product(*map(range, window)))
    byte = ir.IntegerType.get_signless(8 if len(places) < 128 else 32)

    def choose(point: Values) -> Any:
        corner = list(map(arith.muli, point, map(index, strides)))
        best, chosen = extract(image, corner), arith.constant(byte, 0)
        for number, place in enumerate(places[1:], 1):
            other = extract(image, list(map(arith.addi, corner, map(index, place))))
            (stays,) = apply_to_scalars(op.regions[0], [best, other])
            best = arith.select(stays, best, other)
            chosen = arith.select(stays, chosen, arith.constant(byte, number))
        return chosen

    def gather(point: Values) -> Any:
        total = extract(first)
        reach = (range(math.ceil(size / step)) for size, step in zip(window, strides, strict=True))
        for backs in itertools.product(*reach):
            at, number, is_hit = [], index(0), true()
            for dim, back in enumerate(backs):
                row = arith.subi(arith.divui(point[dim], index(strides[dim])), index(back))
                place = arith.subi(point[dim], arith.muli(row, index(strides[dim])))
                last = source.type.shape[dim] - 1
                is_hit = require_at_most(row, last, require_at_most(place, window[dim] - 1, is_hit))
                at.append(arith.minui(row, index(last)))
                number = arith.addi(arith.muli(number, index(window[dim])), place)
            is_hit = arith.andi(is_hit, equals(read_index(choices, at), number))
            (more,) = apply_to_scalars(op.regions[1], [total, extract(source, at)])
            total = arith.select(is_hit, more, total)
        return total

    choices = generate(ir.RankedTensorType.get(source.type.shape, byte), choose)
    return [cast(generate(image.type, gather), op.result.type)]


CONVERTERS: Rewrites = {
    "stablehlo.case": convert_case,
    "stablehlo.if": convert_if,
    "stablehlo.scatter": convert_scatter,
    "stablehlo.select_and_scatter": convert_select_and_scatter,
    "stablehlo.sort": convert_sort,
    "stablehlo.while": convert_while,
}


def replace(module: Any, converters: Rewrites) -> None:
    found: list[Any] = []

    def collect(op: Any) -> Any:
        if op.name in converters:
            found.append(op.opview)
        return ir.WalkResult.ADVANCE

    module.operation.walk(collect)
    for op in found:
        if not all(it.type.has_static_shape for it in op.operands):
            raise Error("unsupported", f"'{op.name}' must have static shapes")
        with module.context, op.location, ir.InsertionPoint(op):
            results = converters[op.name](op)
        if results is not None:
            for old, new in zip(op.results, results, strict=True):
                old.replace_all_uses_with(new)
            op.erase()


def convert_to_linalg(module: Any) -> None:
    replace(module, REWRITES)
    stablehlo.register_stablehlo_passes()
    passes = passmanager.PassManager.parse(PIPELINE, module.context)
    passes.enable_verifier(False)
    passes.run(module.operation)
    module.context.allow_unregistered_dialects = True
    replace(module, CONVERTERS)
