#!/usr/bin/env python3
"""Counts the instructions of the corpus's int8 models in QEMU, beside stock MLIR's loops.

Then times them on this machine, beside TFLite-Micro. Prints Markdown tables. Exits 1 if a result is
wrong or a target is missed.
"""

import os
import re
import statistics
import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np
from harness import BUILD, CORPUS, ROOT, Targets, print_header, print_row, require_corpus
from models import TINY

sys.path.append(str(ROOT / "tools/qemu"))
from qemu import BOARDS, Board, call, compile_model, run  # noqa: E402

ARENA_TARGETS = {name: TINY[name][2] for name in ("ad", "kws", "ic", "vww")}
MOST_CODE, MOST_STACK = 48 << 10, 2 << 10
STOCK_PIPELINE = (
    "func.func(tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith{include-apply-rescale},"
    "tosa-to-tensor,tosa-to-scf),canonicalize,one-shot-bufferize{bufferize-function-boundaries "
    "function-boundary-type-conversion=identity-layout-map},"
    "buffer-results-to-out-params{modify-public-functions},canonicalize,"
    "func.func(convert-linalg-to-loops),expand-strided-metadata,lower-affine,convert-scf-to-cf,"
    "convert-math-to-llvm,finalize-memref-to-llvm{index-bitwidth=32},"
    "convert-arith-to-llvm{index-bitwidth=32},convert-cf-to-llvm{index-bitwidth=32},"
    "convert-func-to-llvm{index-bitwidth=32 use-bare-ptr-memref-call-conv},"
    "reconcile-unrealized-casts"
)


def compile_stock(model: Path, board: Board, folder: Path) -> None:
    """Replaces model.o. Its header still gives the sizes."""
    lower = f"--pass-pipeline=builtin.module({STOCK_PIPELINE})"
    call(["mlir-opt-22", model, lower, "-o=stock.mlir"], folder)
    text = call(["mlir-translate-22", "--mlir-to-llvmir", "stock.mlir"], folder)
    (folder / "stock.ll").write_text(text.replace("@main(", "@stock("))
    target = f"--target={board.triple}", f"-mcpu={board.cpu}"
    call(
        ["clang-22", *target, "-meabi", "gnu", "-O2", "-w", "-c", "stock.ll", "-o", "model.o"],
        folder,
    )


def bench_boards(models: dict[str, Path], folder: Path) -> list[str]:
    misses = []
    print_header("model", "level", "arena", "code", "stack", *BOARDS, "stock, m4", "speed-up")
    for name, model in models.items():
        compile_model(model, BOARDS["m4"], folder)
        compile_stock(model, BOARDS["m4"], folder)
        stock = run(model, BOARDS["m4"], folder, ROOT / "tools/qemu/stock.c")
        misses += [f"{name}, stock: {fault}" for fault in stock.faults]
        for level in ("none", "free", "max"):
            reports, counts = [], []
            for board in BOARDS.values():
                reports.append(compile_model(model, board, folder, f"--shrink={level}"))
                outcome = run(model, board, folder)
                counts.append(outcome.instructions)
                misses += [f"{name} on {board.cpu}: {fault}" for fault in outcome.faults]
            arena, code, stack = (
                max(report[f"{key}_bytes"] for report in reports)
                for key in ("workspace", "code", "stack")
            )
            gain = stock.instructions / counts[0]
            print_row(name, level, arena, code, stack, *counts, stock.instructions, f"{gain:.1f}")
            targets = {"code": code <= MOST_CODE, "stack": stack <= MOST_STACK}
            if level == "free":
                targets |= {"arena": arena <= ARENA_TARGETS[name], "speed": gain >= 3}
            misses += [f"{name} at {level}: {what}" for what, holds in targets.items() if not holds]
    return misses


def bench_host(models: dict[str, Path], folder: Path) -> list[str]:
    from tflite_micro.python.tflite_micro import runtime

    misses = []
    print_header("model", "TFLite-Micro, ms", "MemPlan, ms")
    for name, model in models.items():
        peer = runtime.Interpreter.from_file(str(model.with_suffix(".tflite")))
        argument = model.with_suffix(".input.npy")
        peer.set_input(np.load(argument), 0)
        theirs = 1e3 * statistics.median(timeit.repeat(peer.invoke, number=1, repeat=51))
        flags = "--device=cpu", "--io=workspace", "--threads=1", "--repeat=51"
        log = call(["memplan", "run", model, f"--input={argument}", *flags], folder)
        ours = float(re.findall(r"^time: ([\d.]+) ms", log, re.M)[0])
        print_row(name, f"{theirs:.3f}", f"{ours:.3f}")
        misses += [f"{name}: faster than TFLite-Micro"] * (ours >= theirs)
    return misses


def main() -> int:
    require_corpus()
    os.environ["PATH"] = f"{BUILD.resolve() / 'bin'}{os.pathsep}{os.environ['PATH']}"
    models = {name: CORPUS.resolve() / f"tiny/{name}_int8.mlirbc" for name in ARENA_TARGETS}
    with tempfile.TemporaryDirectory() as scratch:
        misses = bench_boards(models, Path(scratch)) + bench_host(models, Path(scratch))
    return Targets(misses).finish()


if __name__ == "__main__":
    sys.exit(main())
