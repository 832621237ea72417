#!/usr/bin/env python3
"""Measures the workspace of each corpus model at each level of shrinking, against its targets.

IREE's transient size stands beside ours where `iree-compile` is on the PATH. Prints Markdown
tables. Exits 1 if a target is missed.
"""

import argparse
import csv
import dataclasses
import json
import os
import re
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
GPU = "sm_80"
PLANNING_SECONDS = 5
EXTRA_MULTIPLY_ADDS = 0.2
IREE_SECONDS = 120
IREE_FLAGS = [
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=generic",
    # Elided weights cannot be evaluated. What depends only on weights is still made at load time.
    "--iree-opt-const-eval=false",
    "--compile-to=stream",
    "--mlir-elide-elementsattrs-if-larger=8",
    "--mlir-elide-resource-strings-if-larger=8",
]
TOSA_TO_LINALG = (
    "func.func(tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith,tosa-to-tensor),canonicalize"
)


@dataclasses.dataclass
class Model:
    path: Path
    entry: str
    stock_best: int
    target_free: int
    target_max: int | None


@dataclasses.dataclass
class Plan:
    workspace: int
    extra_multiply_adds: int
    seconds: float


@dataclasses.dataclass
class Bench:
    build: Path
    scratch: Path
    misses: list[str] = dataclasses.field(default_factory=list)

    def expect(self, holds: bool, model: Model, target: str) -> None:
        if not holds:
            self.misses.append(f"{model.path.stem}: {target}")

    def plan(self, model: Model, *flags: str) -> Plan:
        report = self.scratch / "report.json"
        tool, entry = self.build / "bin/memplan", f"--entry={model.entry}"
        start = cpu_seconds()
        run([tool, "plan", model.path, entry, f"--report={report}", *flags]).check_returncode()
        figures = json.loads(report.read_text())
        extra = sum(saving["extra_multiply_adds"] for saving in figures["savings"])
        return Plan(figures["workspace_bytes"], extra, cpu_seconds() - start)

    def transform(self, model: Model, pipeline: str) -> str:
        flags = ["--allow-unregistered-dialect", f"--pass-pipeline=builtin.module({pipeline})"]
        return run([self.build / "bin/memplan-opt", model.path, *flags]).stdout

    def count_multiply_adds(self, model: Model) -> int:
        placed = self.transform(model, f"memplan-place{{entry={model.entry} effort=fast}}")
        return max(map(int, re.findall(r"\bmultiply_adds = (\d+)", placed)))

    def ask_iree(self, model: Model) -> int | None:
        """The transient bytes that the entry allocates. TOSA is lowered to linalg for it first."""
        source = model.path
        if "tosa." in source.read_text():
            source = self.scratch / "linalg.mlir"
            source.write_text(self.transform(model, TOSA_TO_LINALG))
        try:
            stream = run(["iree-compile", source, *IREE_FLAGS], IREE_SECONDS).stdout
        except subprocess.TimeoutExpired:
            return None
        entry = re.search(rf"^  util.func public @{model.entry}\(.*?^  }}", stream, re.M | re.S)
        if not entry:
            return None
        sizes = re.findall(r"resource.alloca .*<transient>\{%c(\d+)", entry[0])
        return sum(map(int, sizes)) if sizes else None


def run(
    command: Sequence[str | Path], timeout: float | None = None
) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, timeout=timeout)


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def print_row(*cells: str | int | None) -> None:
    words = (f"{cell:,}" if isinstance(cell, int) else cell or "" for cell in cells)
    print(f"| {' | '.join(words)} |", flush=True)


def print_header(*titles: str) -> None:
    print()
    print_row(*titles)
    print_row("---", *["---:"] * (len(titles) - 1))


def print_mean(what: str, ratios: Iterable[float]) -> None:
    print(f"\nGeometric mean of {what}: {statistics.geometric_mean(ratios):.3f}")


def bench_free(bench: Bench, models: list[Model]) -> None:
    print_header("model", "stock best", "`none`", "`free`", "target", "of stock", GPU, "seconds")
    ratios = []
    for model in models:
        none, free = (bench.plan(model, f"--shrink={level}") for level in ("none", "free"))
        gpu = bench.plan(model, f"--target={GPU}")
        ratios.append(free.workspace / model.stock_best)
        sizes = model.stock_best, none.workspace, free.workspace, model.target_free
        print_row(
            model.path.stem, *sizes, f"{ratios[-1]:.3f}", gpu.workspace, f"{free.seconds:.1f}"
        )
        bench.expect(free.workspace <= min(model.target_free, none.workspace), model, "free")
        bench.expect(gpu.workspace <= 1.1 * model.target_free, model, GPU)
        bench.expect(free.seconds < PLANNING_SECONDS, model, f"{PLANNING_SECONDS} s")
    print_mean("`free` over stock best", ratios)


def bench_max(bench: Bench, models: list[Model]) -> None:
    print_header("model", "`max`", "target", "of stock", "more multiply-adds", "seconds")
    ratios = []
    for model in models:
        plan = bench.plan(model, "--shrink=max")
        extra = plan.extra_multiply_adds / bench.count_multiply_adds(model)
        ratios.append(plan.workspace / model.stock_best)
        figures = f"{ratios[-1]:.3f}", f"{extra:.1%}", f"{plan.seconds:.1f}"
        print_row(model.path.stem, plan.workspace, model.target_max, *figures)
        bench.expect(plan.workspace <= (model.target_max or model.target_free), model, "max")
        bench.expect(extra <= EXTRA_MULTIPLY_ADDS, model, "multiply-adds")
    print_mean("`max` over stock best", ratios)


def bench_iree(bench: Bench, models: list[Model]) -> None:
    if not shutil.which("iree-compile"):
        print("\nIREE is left out: `pip install iree-base-compiler` gives iree-compile.")
        return
    print_header("model", "IREE", "`free`", "of IREE")
    for model in models:
        theirs, ours = bench.ask_iree(model), bench.plan(model).workspace
        ratio = f"{ours / theirs:.3f}" if theirs else None
        print_row(model.path.stem, theirs or "no figure", ours, ratio)


def read_models(folder: Path, only: str) -> list[Model]:
    with (folder / "targets.tsv").open(newline="") as file:
        return [
            Model(
                folder / f"{row['model']}.mlir",
                row["entry"],
                int(row["stock_best"]),
                int(row["target_free"]),
                int(row["target_max"]) if row["target_max"] else None,
            )
            for row in csv.DictReader(file, delimiter="\t")
            if re.search(only, row["model"])
        ]


def main() -> int:
    tables = {"free": bench_free, "max": bench_max, "iree": bench_iree}
    corpus = os.environ.get("MEMPLAN_CORPUS", ROOT.parent / "shared/corpus")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--corpus", type=Path, default=corpus)
    parser.add_argument("--only", default="", help="a pattern for the models' names")
    parser.add_argument("--table", choices=tables, action="append", help="by default, all")
    arguments = parser.parse_args()
    if not (arguments.corpus / "models/targets.tsv").is_file():
        print(f"skipped: there is no corpus at {arguments.corpus}")
        return 0
    models = read_models(arguments.corpus / "models", arguments.only)
    if not models:
        parser.error(f"no model matches '{arguments.only}'")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.build, Path(scratch))
        try:
            for name in arguments.table or tables:
                tables[name](bench, models)
        except subprocess.CalledProcessError as error:
            sys.exit(error.stderr)
    for miss in bench.misses:
        print(f"missed: {miss}")
    return 1 if bench.misses else 0


if __name__ == "__main__":
    sys.exit(main())
