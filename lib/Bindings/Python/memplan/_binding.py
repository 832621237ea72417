"""Turns arguments of what torch-mlir made into weights and state, and joins entries.

Weights go through torch-mlir as arguments, so that it never holds or prints their bytes.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from torch_mlir import ir

from memplan._program import Program


@dataclass(eq=False)
class Stored:
    """A weight, or a variable of the state."""

    name: str
    #: Its bytes, as an array of uint8.
    data: Any
    is_mutable: bool = False


@dataclass
class Port:
    """An argument or a result that callers see."""

    name: str | None
    is_unsigned: bool = False
    bounds: Sequence[int] | None = None

    def to_attributes(self) -> Any:
        attributes = {}
        if self.name:
            attributes["memplan.name"] = ir.StringAttr.get(self.name)
        if self.is_unsigned:
            attributes["memplan.unsigned"] = ir.UnitAttr.get()
        if self.bounds:
            attributes["memplan.bounds"] = ir.DenseI64ArrayAttr.get(list(self.bounds))
        return ir.DictAttr.get(attributes)


@dataclass
class Linker:
    resources: dict[str, Any] = field(default_factory=dict)
    #: The text of each op of the module. Entries that declare one global give the same.
    ops: dict[str, None] = field(default_factory=dict)
    entries: list[str] = field(default_factory=list)
    keys: dict[Stored, str] = field(default_factory=dict)

    def get_value(self, stored: Stored, type: Any) -> str:
        if not stored.data.any():
            zero = "0.0" if isinstance(type.element_type, ir.FloatType) else "0"
            return f"dense<{zero}> : {type}"
        if stored not in self.keys:
            self.keys[stored] = f"w{len(self.keys)}_" + re.sub(r"\W", "_", stored.name, flags=re.A)
            self.resources[self.keys[stored]] = stored.data
        # The planner can fold a number that it sees.
        if stored.data.size <= 16 and str(type.element_type) != "i1":
            del self.resources[self.keys.pop(stored)]
            return f'dense<"0x{stored.data.tobytes().hex()}"> : {type}'
        return f"dense_resource<{self.keys[stored]}> : {type}"

    def load(self, stored: Stored, type: Any) -> Any:
        value = self.get_value(stored, type)
        if not stored.is_mutable:
            attributes = {"value": ir.Attribute.parse(value)}
            return ir.Operation.create("arith.constant", [type], attributes=attributes).result
        symbol = ir.FlatSymbolRefAttr.get(stored.name)
        self.ops[f"ml_program.global private mutable {symbol}({value}) : {type}"] = None
        attributes = {"global": symbol}
        return ir.Operation.create("ml_program.global_load", [type], attributes=attributes).result

    def bind_arguments(self, block: Any, arguments: Sequence[Stored | Port]) -> None:
        loaded: dict[Stored, Any] = {}
        with ir.InsertionPoint.at_block_begin(block):
            for argument, role in zip(block.arguments, arguments, strict=True):
                if isinstance(role, Stored) and (role.is_mutable or list(argument.uses)):
                    if role not in loaded:
                        loaded[role] = self.load(role, argument.type)
                    argument.replace_all_uses_with(loaded[role])
        for index in reversed(range(len(arguments))):
            if isinstance(arguments[index], Stored):
                block.erase_argument(index)

    def bind_results(self, block: Any, results: Sequence[Stored | Port]) -> list[Any]:
        old = block.operations[len(block.operations) - 1]
        returned = []
        with ir.InsertionPoint(old):
            for value, role in zip(old.operands, results, strict=True):
                if isinstance(role, Port):
                    returned.append(value)
                    continue
                attributes = {"global": ir.FlatSymbolRefAttr.get(role.name)}
                ir.Operation.create("ml_program.global_store", [], [value], attributes)
            ir.Operation.create("func.return", [], returned)
        old.erase()
        return [value.type for value in returned]

    def add(
        self,
        name: str,
        module: Any,
        arguments: Sequence[Stored | Port],
        results: Sequence[Stored | Port],
    ) -> None:
        """Takes a module in linalg whose one function has these arguments and results."""
        ops = [op.operation for op in module.body.operations]
        (function,) = (op for op in ops if op.name == "func.func")
        block = function.regions[0].blocks[0]
        with module.context, function.location:
            module.context.allow_unregistered_dialects = True
            self.bind_arguments(block, arguments)
            types = self.bind_results(block, results)
            signature = ir.FunctionType.get([it.type for it in block.arguments], types)
            changed: Mapping[str, Any] = {
                "sym_name": ir.StringAttr.get(name),
                "function_type": ir.TypeAttr.get(signature),
            } | {
                key: ir.ArrayAttr.get([it.to_attributes() for it in roles if isinstance(it, Port)])
                for key, roles in (("arg_attrs", arguments), ("res_attrs", results))
            }
            for key, value in changed.items():
                function.attributes[key] = value
            own = f"e{len(self.entries)}_torch_tensor"
            texts = [print_op(op).replace("<torch_tensor", f"<{own}") for op in ops]
            if any(own in text for text in texts):
                self.take_constants(module, own)
        self.ops.update(dict.fromkeys(texts))
        self.entries.append(name)

    def take_constants(self, module: Any, prefix: str) -> None:
        """Those that torch-mlir made itself, which it gives only as text, after their alignment."""
        text = module.operation.get_asm(assume_verified=True).rpartition("{-#")[2]
        for key, digits in re.findall(r'torch_tensor(\S+): "0x\w{8}(\w*)"', text):
            self.resources[prefix + key] = np.frombuffer(bytes.fromhex(digits), np.uint8)

    def finish(self, name: str) -> Program:
        return Program(name, "\n".join(self.ops).encode(), self.resources, self.entries)


def print_op(root: Any) -> str:
    """As text, since an op's bytecode changes between versions of MLIR more than its syntax does.

    Without torch-mlir, its own ops can be read only in the generic form, which is how an op of no
    known dialect prints.
    """
    foreign = []

    def collect(op: Any) -> Any:
        if op.name.startswith("tm_tensor."):
            foreign.append(op)
        return ir.WalkResult.ADVANCE

    root.walk(collect)
    for op in foreign:
        with ir.InsertionPoint(op):
            attributes = {name: op.attributes[name] for name in op.attributes}
            types, operands = [it.type for it in op.results], list(op.operands)
            new = ir.Operation.create(
                f"generic_{op.name}",
                types,
                operands,
                attributes,
                None,
                len(op.regions),
                op.location,
            )
        for region, target in zip(op.regions, new.regions, strict=True):
            region.blocks[0].append_to(target)
        for result, replacement in zip(op.results, new.results, strict=True):
            result.replace_all_uses_with(replacement)
        op.erase()
    text: str = root.get_asm(
        enable_debug_info=root.name == "func.func", use_local_scope=True, assume_verified=True
    )
    return text.replace('"generic_tm_tensor.', '"tm_tensor.')
