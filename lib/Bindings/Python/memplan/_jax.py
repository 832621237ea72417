"""JAX functions and StableHLO, by jaxlib's own conversion to linalg."""

import re
from collections.abc import Callable
from typing import Any

import jax
from jax.interpreters.mlir import make_ir_context
from jaxlib.mlir import ir, passmanager
from jaxlib.mlir.dialects import stablehlo

from memplan._error import Error
from memplan._program import Program

PIPELINE = (
    "builtin.module(inline, func.func(chlo-legalize-to-stablehlo), stablehlo-legalize-to-linalg)"
)


def legalize(name: str, module: Any) -> Program:
    stablehlo.register_stablehlo_passes()
    passmanager.PassManager.parse(PIPELINE, module.context).run(module.operation)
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
    return legalize("<jax>", lowered.compiler_ir())
