"""ONNX files, by torch-mlir's importer."""

import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from torch_mlir import _mlir_libs, ir
from torch_mlir.dialects import torch as torch_dialect
from torch_mlir.extras import onnx_importer

from memplan import _onnx_faults
from memplan._binding import Linker, Port, Stored
from memplan._error import Error
from memplan._model import flatten
from memplan._program import Program

PIPELINE = (
    "builtin.module(torch-onnx-to-torch-backend-pipeline,"
    "torch-backend-to-linalg-on-tensors-backend-pipeline)"
)
# The importer knows many ops only as they are from here on.
LEAST_OPSET = 17
# Smaller initializers may be shapes and axes, which the importer must see.
LEAST_WEIGHT_ELEMENTS = 64
WEIGHT_TYPES = ("FLOAT", "FLOAT16", "BFLOAT16", "DOUBLE", "INT8", "UINT8")


def get_type_name(value: Any) -> str:
    return str(onnx.TensorProto.DataType.Name(value.type.tensor_type.elem_type))


def describe_port(value: Any) -> Port:
    if not value.type.HasField("tensor_type"):
        raise Error("unsupported", f"'{value.name}' must be a tensor")
    return Port(value.name, get_type_name(value).startswith("UINT"))


def lift_weights(graph: Any) -> list[Stored | Port]:
    """Makes inputs of the large initializers, and gives the roles of all inputs."""
    names = {tensor.name for tensor in graph.initializer}
    given = [value for value in graph.input if value.name not in names]
    roles: list[Stored | Port] = [describe_port(value) for value in given]
    for index in reversed(range(len(graph.initializer))):
        tensor = graph.initializer[index]
        value = onnx.helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims)
        if np.prod(tensor.dims) >= LEAST_WEIGHT_ELEMENTS and get_type_name(value) in WEIGHT_TYPES:
            data = onnx.numpy_helper.to_array(tensor).reshape(-1).view(np.uint8)
            roles.append(Stored(tensor.name, data))
            given.append(value)
            del graph.initializer[index]
    graph.ClearField("input")
    graph.input.extend(given)
    return roles


def fix_shapes(graph: Any, inputs: Any) -> None:
    """Gives the inputs the shapes of their examples."""
    if isinstance(inputs, dict):
        inputs = [inputs[value.name] for value in graph.input if value.name in inputs]
    for value, example in zip(graph.input, flatten([inputs]), strict=False):
        for dim, size in zip(value.type.tensor_type.shape.dim, np.shape(example), strict=True):
            dim.dim_value = size


def lower(module: Any) -> Any:
    """In a process of its own, since the pipeline crashes on some graphs."""
    tool = Path(_mlir_libs.__file__).with_name("torch-mlir-opt")
    done = subprocess.run(
        [tool, f"--pass-pipeline={PIPELINE}", "--mlir-print-debuginfo"],
        input=module.operation.get_asm(enable_debug_info=True),
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    if done.returncode:
        why = "it crashed" if done.returncode < 0 else done.stderr[:2000]
        raise Error("unsupported", f"torch-mlir cannot lower the model: {why}")
    return ir.Module.parse(done.stdout, module.context)


def convert(path: Path, inputs: Any) -> Program:
    model = onnx.load(path)
    arguments = lift_weights(model.graph)
    results = [describe_port(value) for value in model.graph.output]
    fix_shapes(model.graph, inputs)
    if any(not it.domain and it.version < LEAST_OPSET for it in model.opset_import):
        model = onnx.version_converter.convert_version(model, LEAST_OPSET)
    model = _onnx_faults.expand(onnx.shape_inference.infer_shapes(model, data_prop=True))
    _onnx_faults.refuse_faults(model)

    context = ir.Context()
    torch_dialect.register_dialect(context)
    info = onnx_importer.ModelInfo(model)
    module = info.create_module(context=context)
    onnx_importer.NodeImporter.define_function(info.main_graph, module.operation).import_all()
    linker = Linker()
    linker.add("main", lower(module), arguments, results)
    return linker.finish("<onnx>")
