"""Plans a model's memory at compile time, and runs it in as little as possible.

    run = memplan.compile(model, example_inputs)
    y = run(x)

A model is a `torch.nn.Module`, an `ExportedProgram`, a JAX function, MLIR text, or the path of a
.mlir, .mlirbc, .onnx, .tflite or .pt2 file. A dict of PyTorch models, with a dict of example inputs
under the same names, becomes one library with several entries. Options are those of the `memplan`
command, as keywords.
"""

from memplan._api import compile, export, load, plan, solve
from memplan._error import Error
from memplan._model import Entry, Model
from memplan._plan import Plan

__all__ = ["Entry", "Error", "Model", "Plan", "compile", "export", "load", "plan", "solve"]
