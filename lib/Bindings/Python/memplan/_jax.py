"""JAX functions and StableHLO, by jaxlib's own conversion to linalg."""

import re
from collections.abc import Callable
from typing import Any

import jax
from jax.interpreters.mlir import make_ir_context, module_to_bytecode
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import stablehlo

from memplan._error import Error
from memplan._program import Program
from memplan._stablehlo import convert_to_linalg


def legalize(name: str, module: Any) -> Program:
    convert_to_linalg(module)
    text = module.operation.get_asm(enable_debug_info=True)
    if left := re.search(r'= "?((?:stablehlo|chlo|mhlo)\.\w+)', text):
        raise Error("unsupported", f"jaxlib cannot convert '{left[1]}' to linalg")
    return Program(name, text.encode())


def convert_stablehlo(name: str, text: bytes) -> Program:
    with make_ir_context() as context:
        if b"StableHLO" in text[:32]:
            return legalize(name, stablehlo.deserialize_portable_artifact(context, text))
        return legalize(name, ir.Module.parse(text))


def convert(function: Callable[..., Any], inputs: Any) -> Program:
    if inputs is None:
        raise Error("bad-usage", "a JAX function needs example inputs")
    arguments = inputs if isinstance(inputs, list | tuple) else (inputs,)
    lowered = jax.jit(function, keep_unused=True).lower(*arguments)
    # JAX keeps its module, and would run it as we had left it.
    return convert_stablehlo("<jax>", module_to_bytecode(lowered.compiler_ir()))
