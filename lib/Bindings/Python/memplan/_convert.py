"""Chooses the front end for a model."""

import io
import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from memplan._error import Error, converting
from memplan._program import Program

FOREIGN_SUFFIXES = (".onnx", ".tflite", ".pt2")


def read_file(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise Error("bad-input", f"cannot read '{path}': {error.strerror}") from error


def is_stablehlo(text: bytes) -> bool:
    return b"StableHLO" in text[:32] or re.search(rb'= "?stablehlo\.', text) is not None


def convert_text(name: str, text: bytes) -> Program:
    if not is_stablehlo(text):
        return Program(name, text)
    with converting("jax"):
        from memplan import _jax

        return _jax.convert_stablehlo(name, text)


def convert_tflite(path: Path) -> Program:
    with converting("tflite"):
        import tosa_converter_for_tflite as converter

        sink = io.BytesIO()
        converter.tflite_flatbuffer_to_tosa_mlir(
            str(path), sink, converter.TosaConverterOutputFormat.Text
        )
    return Program("<tflite>", sink.getvalue())


def convert_file(path: Path, inputs: Any) -> Program:
    suffix = path.suffix.lower()
    if suffix not in FOREIGN_SUFFIXES or not path.is_file():
        return convert_text(str(path), read_file(path))
    if suffix == ".tflite":
        return convert_tflite(path)
    if suffix == ".pt2":
        with converting("torch"):
            import torch

            return convert(torch.export.load(path), None, None)
    with converting("onnx"):
        from memplan import _onnx

        return _onnx.convert(path, inputs)


def is_from_torch(model: Any) -> bool:
    torch = sys.modules.get("torch")
    return bool(torch and isinstance(model, torch.nn.Module | torch.export.ExportedProgram))


def convert(model: Any, inputs: Any, dynamic_shapes: Any) -> Program:
    if is_from_torch(model):
        model, inputs, dynamic_shapes = ({"main": it} for it in (model, inputs, dynamic_shapes))
    if isinstance(model, Mapping) and model and all(map(is_from_torch, model.values())):
        with converting("torch"):
            from memplan import _torch

            return _torch.convert(model, inputs or {}, dynamic_shapes or {})
    if dynamic_shapes is not None:
        raise Error("bad-usage", "dynamic_shapes is for a torch.nn.Module")
    if isinstance(model, str) and "func.func" in model:
        return convert_text("<text>", model.encode())
    if isinstance(model, str | os.PathLike):
        return convert_file(Path(model), inputs)
    if not callable(model):
        raise Error("bad-usage", f"a {type(model).__name__} is no model; see help(memplan)")
    with converting("jax"):
        from memplan import _jax

        return _jax.convert(model, inputs)
