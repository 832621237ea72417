#!/usr/bin/env python3
"""Measures the workspace of each corpus model, against its targets and its peers.

IREE's transient size stands beside ours where `iree-compile` is on the PATH. Prints Markdown
tables. Exits 1 if a target is missed.
"""

import argparse
import csv
import dataclasses
import re
import shutil
import statistics
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from harness import BUILD, CORPUS, Targets, plan, plot, print_header, print_row, require_corpus

GPU = "sm_90"
PLANNING_SECONDS = 10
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
LONG_TARGETS = {"llama3_8b_4k": 64 << 20, "llama3_8b_32k": 448 << 20, "vit_1024": 44 << 20}
# What llama.cpp b9222 reserves for Llama 3 8B at any length, beside its cache.
LLAMA_CPP = 267 << 20
# The arenas of TFLite-Micro and of Vela 5.2, and our target. All hold the input and the output.
TINY = {
    "ad": (768, 768, 768),
    "kws": (16_000, 16_000, 9_000),
    "ic": (49_152, 35_840, 20_000),
    "vww": (73_728, 49_152, 36_864),
    "mnv2": (1_505_280, 361_984, 280_000),
}


@dataclasses.dataclass
class Model:
    path: Path
    entry: str
    stock_best: int
    target_free: int
    target_max: int | None

    def plan(self, *flags: str) -> dict[str, Any]:
        return plan(self.path, f"--entry={self.entry}", *flags)


def read_models() -> list[Model]:
    with (CORPUS / "models/targets.tsv").open(newline="") as file:
        return [
            Model(
                CORPUS / f"models/{row['model']}.mlir",
                row["entry"],
                int(row["stock_best"]),
                int(row["target_free"]),
                int(row["target_max"]) if row["target_max"] else None,
            )
            for row in csv.DictReader(file, delimiter="\t")
        ]


def ask_iree(path: Path, entry: str) -> int | None:
    """The transient bytes that the entry allocates. TOSA is lowered to linalg for it first."""
    text = path.read_text()
    if "tosa." in text:
        lower = f"--pass-pipeline=builtin.module({TOSA_TO_LINALG})"
        tool = [str(BUILD / "bin/memplan-opt"), "--allow-unregistered-dialect", lower]
        text = subprocess.run(tool, input=text, capture_output=True, text=True, check=True).stdout
    command = ["timeout", str(IREE_SECONDS), "iree-compile", "-", *IREE_FLAGS]
    stream = subprocess.run(command, input=text, capture_output=True, text=True).stdout
    function = re.search(rf"^  util.func public @{entry}\(.*?^  }}", stream, re.M | re.S)
    sizes = re.findall(r"resource.alloca .*<transient>\{%c(\d+)", function[0] if function else "")
    return sum(map(int, sizes)) if sizes else None


def print_mean(what: str, ratios: Iterable[float]) -> float:
    mean = statistics.geometric_mean(ratios)
    print(f"\nGeometric mean of {what}: {mean:.3f}")
    return mean


def expect_free(targets: Targets, name: str, report: dict[str, Any], most_bytes: float) -> None:
    targets.expect(report["workspace_bytes"] <= most_bytes, f"{name}: {most_bytes:,.0f} bytes")
    targets.expect(not report["extra_multiply_adds"], f"{name}: no extra multiply-adds")
    targets.expect(report["seconds"] < PLANNING_SECONDS, f"{name}: {PLANNING_SECONDS} s")


def bench_free(targets: Targets) -> None:
    print_header("model", "stock best", "`none`", "`free`", "of stock", GPU, "seconds")
    ratios = []
    for model in read_models():
        none, free, gpu = map(model.plan, ("--shrink=none", "--shrink=free", f"--target={GPU}"))
        none_bytes, ours, gpu_bytes = (it["workspace_bytes"] for it in (none, free, gpu))
        ratios.append(ours / model.stock_best)
        figures = f"{ratios[-1]:.3f}", gpu_bytes, f"{free['seconds']:.1f}"
        print_row(model.path.stem, model.stock_best, none_bytes, ours, *figures)
        expect_free(targets, model.path.stem, free, min(model.target_free, none_bytes))
        expect_free(targets, f"{model.path.stem} for {GPU}", gpu, model.target_free)
    targets.expect(print_mean("`free` over stock best", ratios) <= 0.1, "a mean of 0.10")


def bench_max(targets: Targets) -> None:
    print_header("model", "`max`", "of stock", "more multiply-adds", "seconds")
    ratios = []
    for model in read_models():
        report = model.plan("--shrink=max")
        ours = report["workspace_bytes"]
        extra = report["extra_multiply_adds"] / report["multiply_adds"]
        ratios.append(ours / model.stock_best)
        figures = f"{ratios[-1]:.3f}", f"{extra:.1%}", f"{report['seconds']:.1f}"
        print_row(model.path.stem, ours, *figures)
        holds = ours <= (model.target_max or model.target_free) and extra <= EXTRA_MULTIPLY_ADDS
        targets.expect(holds, f"{model.path.stem} at max")
    print_mean("`max` over stock best", ratios)


def bench_iree(targets: Targets) -> None:
    if not shutil.which("iree-compile"):
        print("\nIREE is left out: `pip install iree-base-compiler` gives iree-compile.")
        return
    print_header("model", "IREE", "`free`", "of IREE")
    for model in read_models():
        theirs, ours = ask_iree(model.path, model.entry), model.plan()["workspace_bytes"]
        ratio = f"{ours / theirs:.3f}" if theirs else None
        print_row(model.path.stem, theirs or "no figure", ours, ratio)
        targets.expect(ours <= (theirs or ours), f"{model.path.stem}: no more than IREE")


def bench_long(targets: Targets) -> None:
    print_header("model", "`none`", "`free`", "target", GPU, "seconds")
    for name, target in LONG_TARGETS.items():
        none, free, gpu = (
            plan(CORPUS / f"long/{name}.mlir", flag)
            for flag in ("--shrink=none", "--shrink=free", f"--target={GPU}")
        )
        sizes = none["workspace_bytes"], free["workspace_bytes"], target, gpu["workspace_bytes"]
        print_row(name, *sizes, f"{free['seconds']:.1f}")
        expect_free(targets, name, free, target)
        expect_free(targets, f"{name} for {GPU}", gpu, 1.5 * target)

    print_header("llama3_8b_dynamic, tokens", "`none`", "`free`")
    lines: dict[str, list[tuple[float, float]]] = {}
    for tokens in (128, 512, 4096, 32768):
        flags = "--dynamic-bound=32768", f"--dynamic-size={tokens}"
        whole, streamed = (
            plan(CORPUS / "long/llama3_8b_dynamic.mlir", *flags, level)["workspace_bytes_at_size"]
            for level in ("--shrink=none", "--shrink=free")
        )
        print_row(tokens, whole, streamed)
        for label, size in (
            ("buffers placed, and no more", whole),
            ("llama.cpp, without its cache", LLAMA_CPP),
            ("MemPlan, with keys and values", streamed),
        ):
            lines.setdefault(label, []).append((tokens, size / 2**20))
    title = "Llama 3 8B: the workspace"
    plot("long", ("tokens", "MiB"), lines, title=title, xscale="log", yscale="log")


def bench_tiny(targets: Targets) -> None:
    print_header("model", "TFLite-Micro", "Vela", "`free`", "target", "`max`")
    for name, (micro, vela, target) in TINY.items():
        free, most = (
            plan(CORPUS / f"tiny/{name}_int8.mlirbc", "--io=workspace", f"--shrink={level}")
            for level in ("free", "max")
        )
        print_row(name, micro, vela, free["workspace_bytes"], target, most["workspace_bytes"])
        expect_free(targets, name, free, target)


TABLES = {
    "long": bench_long,
    "tiny": bench_tiny,
    "free": bench_free,
    "max": bench_max,
    "iree": bench_iree,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--table", choices=TABLES, action="append", help="by default, all")
    names = parser.parse_args().table or TABLES
    require_corpus()
    targets = Targets()
    for name in names:
        TABLES[name](targets)
    return targets.finish()


if __name__ == "__main__":
    sys.exit(main())
