#!/usr/bin/env python3
"""Times models from PyTorch on the CPU, beside ONNX Runtime, and checks their results.

Libraries are built with default options, so they choose their instructions as they load. Rounds
take turns between the contenders, and the best of each one's medians counts. Prints Markdown
tables. Exits 1 if a result is wrong or a target is missed.
"""

import argparse
import dataclasses
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

# NumPy reads this as it loads.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import onnxruntime
from harness import BUILD, Targets, memplan, print_header, print_row

HERE = Path(__file__).resolve().parent
MODELS = ["resnet18", "resnet50", "mobilenetv2", "minilm", "distilgpt2"]
ROUNDS, RUNS = 5, 7
MOST_ERROR = 1e-4
SIDE = 1024
IREE_FLAGS = [
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
]

Timer = Callable[[], float]


@dataclasses.dataclass
class Library:
    path: Path
    threads: int
    workspace: int
    seconds: float


@dataclasses.dataclass
class Bench(Targets):
    scratch: Path = Path()

    def compile(self, model: Path, shrink: str = "free", threads: int = 1) -> Library:
        path, report = self.scratch / f"{shrink}{threads}.so", self.scratch / "report.json"
        flags = f"--shrink={shrink}", f"--threads={threads}", f"--report={report}"
        seconds = clock(lambda: memplan("compile", model, *flags, "-o", path))
        return Library(path, threads, json.loads(report.read_text())["workspace_bytes"], seconds)

    def make_timer(self, library: Library, expected: Path, *inputs: Path) -> Timer:
        result = self.scratch / "result.npy"
        flags = [f"--threads={library.threads}", f"--repeat={RUNS}", f"--output={result}"]
        flags += [f"--input={path}" for path in inputs]

        def measure() -> float:
            log = memplan("run", library.path, *flags)
            right = np.load(expected)
            error = np.linalg.norm(np.load(result) - right) / np.linalg.norm(right)
            self.expect(bool(error < MOST_ERROR), f"{expected.name}: an error of {error:.1e}")
            return float(re.findall(r"^time: ([\d.]+) ms", log, re.M)[0])

        return measure


def clock(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def time_median(work: Callable[[], object]) -> float:
    work()
    return 1e3 * statistics.median(clock(work) for _ in range(RUNS))


def make_onnx_timer(model: Path, argument: Path, threads: int) -> Timer:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads

    def measure() -> float:
        # A session's threads spin for as long as it lives.
        session = onnxruntime.InferenceSession(model, options)
        feed = {session.get_inputs()[0].name: np.load(argument)}
        return time_median(lambda: session.run(None, feed))

    return measure


def race(timers: list[Timer]) -> list[float]:
    rounds = [[timer() for timer in timers] for _ in range(ROUNDS)]
    return [min(times) for times in zip(*rounds, strict=True)]


def bench_models(bench: Bench, folder: Path, names: list[str]) -> None:
    print_header(
        "model", "ONNX Runtime", "MemPlan", "ratio", "two threads", "speed-up", "its speed-up"
    )
    levels = []
    for name in names:
        model, argument = folder / f"{name}.mlirbc", folder / f"{name}.input.npy"
        libraries = [bench.compile(model, level) for level in ("none", "free", "max")]
        libraries.append(bench.compile(model, threads=2))
        expected = folder / f"{name}.expected.npy"
        timers = [bench.make_timer(library, expected, argument) for library in libraries]
        timers += [make_onnx_timer(model.with_suffix(".onnx"), argument, n) for n in (1, 2)]
        none, free, most, two, peer, peer_two = race(timers)
        figures = f"{peer:.1f}", f"{free:.1f}", f"{free / peer:.2f}", f"{two:.1f}"
        print_row(name, *figures, f"{free / two:.2f}", f"{peer / peer_two:.2f}")
        levels.append((name, list(zip(libraries, (none, free, most), strict=False))))
        bench.expect(free <= 1.25 * peer, f"{name}: 1.25 times ONNX Runtime")
        bench.expect(free >= 1.7 * two, f"{name}: 1.7 times as fast on two threads")
        bench.expect(free <= 1.05 * none, f"{name}: free within 5% of none")
        bench.expect(libraries[2].seconds <= 2 * libraries[1].seconds, f"{name}: compiling at max")

    print_header("model", "`none`", "`free`", "`max`")
    for name, results in levels:
        cells = (f"{it.workspace:,} B, {ms:.1f} ms, {it.seconds:.0f} s" for it, ms in results)
        print_row(name, *cells)


def write_layers(path: Path, widths: list[int], rows: int) -> Path:
    """A product for each neighbouring pair of widths. Weights are arguments."""
    types = [f"tensor<{rows}x{width}xf32>" for width in widths]
    weights = [f"tensor<{a}x{b}xf32>" for a, b in zip(widths, widths[1:], strict=False)]
    arguments = "".join(f", %w{i}: {kind}" for i, kind in enumerate(weights))
    lines = [f"func.func @main(%x0: {types[0]}{arguments}) -> {types[-1]} {{"]
    lines.append("%zero = arith.constant 0.0 : f32")
    for i, (kind, made) in enumerate(zip(weights, types[1:], strict=True)):
        lines += [
            f"%e{i} = tensor.empty() : {made}",
            f"%f{i} = linalg.fill ins(%zero : f32) outs(%e{i} : {made}) -> {made}",
            f"%x{i + 1} = linalg.matmul ins(%x{i}, %w{i} : {types[i]}, {kind})",
            f"    outs(%f{i} : {made}) -> {made}",
        ]
    path.write_text("\n".join([*lines, f"return %x{len(weights)} : {types[-1]}", "}"]))
    return path


def bench_product(bench: Bench) -> None:
    a, b = np.random.default_rng(0).standard_normal((2, SIDE, SIDE), np.float32)
    files = [bench.scratch / f"{name}.npy" for name in ("product", "a", "b")]
    for path, array in zip(files, (a @ b, a, b), strict=True):
        np.save(path, array)
    library = bench.compile(write_layers(bench.scratch / "product.mlir", [SIDE, SIDE], SIDE))
    ours, peer = race([bench.make_timer(library, *files), lambda: time_median(lambda: a @ b)])
    print_header("product", "OpenBLAS", "MemPlan", "share of its speed")
    print_row(f"{SIDE}^3, f32", f"{peer:.1f}", f"{ours:.1f}", f"{peer / ours:.2f}")
    bench.expect(peer >= 0.9 * ours, "0.9 of OpenBLAS")


def bench_compiling(bench: Bench, resnet: Path) -> None:
    tool = Path(sys.executable).with_name("iree-compile")
    # IREE cannot read this MLIR's bytecode.
    text = bench.scratch / "resnet.mlir"
    subprocess.run([BUILD / "bin/memplan-opt", resnet, "-o", text], check=True)
    iree = [str(tool), str(text), *IREE_FLAGS, "-o", os.devnull]
    ours, peer = bench.compile(text).seconds, clock(lambda: subprocess.run(iree, check=True))
    # No two layers are alike, so no kernel is shared, but all are large enough to be packed.
    few, many = (
        bench.compile(
            write_layers(bench.scratch / "layers.mlir", [1024 + 16 * i for i in range(n + 1)], 16)
        ).seconds
        for n in (20, 200)
    )
    print_header("compiling", "seconds")
    print_row("ResNet-50, IREE", f"{peer:.1f}")
    print_row("ResNet-50, MemPlan", f"{ours:.1f}")
    print_row("20 layers", f"{few:.1f}")
    print_row("200 layers", f"{many:.1f}")
    bench.expect(ours < peer, "compiling faster than IREE")
    bench.expect(many <= 12 * few, "compiling in linear time")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=Path, help="where exports are kept (BUILD/models)")
    parser.add_argument("--only", choices=MODELS, action="append", help="time this model alone")
    arguments = parser.parse_args()
    folder, names = arguments.models or BUILD / "models", arguments.only or MODELS
    if missing := [name for name in names if not (folder / f"{name}.expected.npy").exists()]:
        subprocess.run([sys.executable, HERE / "export_models.py", folder, *missing], check=True)

    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(scratch=Path(scratch))
        print("Times of runs are in milliseconds.")
        bench_models(bench, folder, names)
        if not arguments.only:
            bench_product(bench)
            bench_compiling(bench, folder / "resnet50.mlirbc")
    return bench.finish()


if __name__ == "__main__":
    sys.exit(main())
