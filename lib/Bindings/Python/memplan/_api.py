"""The package's functions."""

import csv
import io
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from memplan import _native
from memplan._convert import convert, read_file
from memplan._job import count_cores, run_job
from memplan._model import Model
from memplan._plan import Plan


def plan(
    model: Any, example_inputs: Any = None, *, dynamic_shapes: Any = None, **options: Any
) -> Plan:
    """Places every buffer, and generates no code. `dynamic_shapes` is as for `torch.export`."""
    program = convert(model, example_inputs, dynamic_shapes)
    options = {"entry": program.entries} | options
    return Plan(run_job("planning", options, lambda job: program.parse().plan(job)))


def compile(
    model: Any, example_inputs: Any = None, *, dynamic_shapes: Any = None, **options: Any
) -> Model:
    """Compiles a model into this process: for a GPU if there is one, unless `target` is given."""
    program = convert(model, example_inputs, dynamic_shapes)
    threads = options.get("threads", count_cores())
    options = {"entry": program.entries, "threads": threads} | options
    report, executable = run_job("compiling", options, lambda job: program.parse().compile(job))
    return Model(executable, threads or 0, Plan(report))


def export(
    model: Any,
    example_inputs: Any = None,
    *,
    path: str | os.PathLike[str],
    dynamic_shapes: Any = None,
) -> None:
    """Writes a model and its weights as MLIR bytecode, for the command or for `mlir-opt`."""
    program = convert(model, example_inputs, dynamic_shapes)
    run_job("writing", {}, lambda _: program.parse().write(os.fspath(path)))


def load(path: str | os.PathLike[str], *, threads: int = 0, device: str = "auto") -> Model:
    """Opens a library that `Model.save` or `memplan compile` wrote."""
    file = os.fspath(path)
    return Model(
        run_job("loading", {"device": device}, lambda job: _native.load(file, job)), threads, None
    )


def solve(problem: str | os.PathLike[str] | Iterable[Sequence[int]], **options: Any) -> Plan:
    """Gives offsets to the buffers of a CSV file, or to rows of (lower, upper, size)."""
    if isinstance(problem, str | os.PathLike):
        name, text = os.fspath(problem), read_file(Path(problem))
    else:
        table = io.StringIO()
        rows = [(number, *row) for number, row in enumerate(problem)]
        csv.writer(table).writerows([("id", "lower", "upper", "size"), *rows])
        name, text = "<problem>", table.getvalue().encode()
    options = {"threads": count_cores()} | options
    return Plan(run_job("placing", options, lambda job: _native.solve(name, text, job)))
