"""Takes a torch.nn.Module to a file that `memplan` reads, and runs that file."""

import copy
import subprocess
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch_mlir import fx
from torch_mlir.extras.fx_decomp_util import get_decomposition_table


def cumsum(x: torch.Tensor, dim: int, dtype: torch.dtype | None = None) -> torch.Tensor:
    """A prefix sum by shifts and adds. torch-mlir's own is an op that upstream MLIR lacks."""
    x = x.to(dtype or (x.dtype if x.is_floating_point() else torch.int64))
    length, shift = x.shape[dim], 1
    while shift < length:
        sums = x.narrow(dim, shift, length - shift) + x.narrow(dim, 0, length - shift)
        x = torch.cat([x.narrow(dim, 0, shift), sums], dim)
        shift *= 2
    return x


def copy_for_export(module: torch.nn.Module) -> torch.nn.Module:
    """torch-mlir finds only persistent buffers, which leaves out most tables of positions."""
    module = copy.deepcopy(module).eval()
    for part in module.modules():
        for name, buffer in list(part.named_buffers(recurse=False, remove_duplicate=False)):
            part.register_buffer(name, buffer, persistent=True)
    return module


def export(module: torch.nn.Module, inputs: Sequence[torch.Tensor], path: Path) -> None:
    """Writes the module, with its weights, for inputs of these shapes."""
    program = fx.export_and_import(
        copy_for_export(module),
        *inputs,
        output_type="linalg-on-tensors",
        decomposition_table={**get_decomposition_table(), torch.ops.aten.cumsum.default: cumsum},
    )
    with path.open("w") as file:
        # Text, because an op's bytecode changes between MLIR versions more than its syntax does.
        # Locations let reports and errors point at lines of Python.
        program.operation.print(file=file, enable_debug_info=True)


def run(path: Path, inputs: Sequence[torch.Tensor], options: Sequence[str] = ()) -> torch.Tensor:
    """Gives the result of `memplan run` for a model that has one."""
    output = path.with_suffix(".output.npy")
    command = ["memplan", "run", str(path), f"--output={output}", *options]
    for index, tensor in enumerate(inputs):
        file = path.with_suffix(f".input{index}.npy")
        np.save(file, tensor.numpy())
        command.append(f"--input={file}")
    subprocess.run(command, check=True)
    return torch.from_numpy(np.load(output))
