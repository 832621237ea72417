#!/usr/bin/env python3
"""Measures the generated kernels with no GPU: simulated traffic, SASS, and spills.

Prints Markdown tables. Exits 1 if a result is wrong or a target is missed.
"""

import argparse
import dataclasses
import json
import math
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
CHIPS = ["sm_80", "sm_86", "sm_89", "sm_90", "sm_90a", "sm_100", "sm_120"]

Shape = tuple[int, ...]
Kernel = dict[str, Any]


@dataclasses.dataclass
class Case:
    """One named linalg op on tensors. The last shape is the result's."""

    name: str
    op: str
    shapes: list[Shape]
    element: str = "f32"
    suffix: str = ""
    # The most global bytes that it may move, for each byte of its operands.
    limit: float | None = None

    def count_bytes(self) -> int:
        return sum(map(math.prod, self.shapes)) * int(self.element[-2:]) // 8

    def write(self, folder: Path) -> Path:
        *inputs, result = (
            "tensor<" + "x".join([*map(str, shape), self.element]) + ">" for shape in self.shapes
        )
        names = [f"%in{index}" for index in range(len(inputs))]
        arguments = ", ".join(f"{name}: {kind}" for name, kind in zip(names, inputs, strict=True))
        path = folder / "case.mlir"
        path.write_text(f"""func.func @main({arguments}) -> {result} {{
          %zero = arith.constant 0.0 : {self.element}
          %empty = tensor.empty() : {result}
          %zeros = linalg.fill ins(%zero : {self.element}) outs(%empty : {result}) -> {result}
          %result = linalg.{self.op} ins({", ".join(names)} : {", ".join(inputs)})
              outs(%zeros : {result}) {self.suffix or f"-> {result}"}
          return %result : {result}
        }}""")
        return path


def matmul(size: int, element: str = "f32", limit: float | None = None) -> Case:
    return Case(f"{element} matmul, {size}^3", "matmul", [(size, size)] * 3, element, limit=limit)


SUM = "reduce { arith.addf }"
TRAFFIC = [
    # An untiled product requests 8 N^3 bytes, and its operands are 12 N^2.
    matmul(512, limit=8 * 512 / 12 / 30),
    matmul(512, "f16"),
    Case("f32 matmul, 131x67x257", "matmul", [(131, 257), (257, 67), (131, 67)]),
    Case("matrix-vector, 1024^2", "matvec", [(1024, 1024), (1024,), (1024,)]),
    Case("vector-matrix, 1024^2", "vecmat", [(1024,), (1024, 1024), (1024,)]),
    Case(
        "3x3 convolution, NHWC",
        "conv_2d_nhwc_hwcf",
        [(1, 30, 30, 64), (3, 3, 64, 64), (1, 28, 28, 64)],
    ),
    Case(
        "3x3 convolution, NCHW",
        "conv_2d_nchw_fchw",
        [(1, 64, 30, 30), (64, 64, 3, 3), (1, 64, 28, 28)],
    ),
    Case(
        "3x3 depthwise, NHWC",
        "depthwise_conv_2d_nhwc_hwc",
        [(1, 58, 58, 64), (3, 3, 64), (1, 56, 56, 64)],
    ),
    Case("1001-tap filter", "conv_1d", [(66536,), (1001,), (65536,)]),
    Case("add, 2^20", "add", [(1 << 20,)] * 3, limit=1.1),
    Case("add, 1,000,003", "add", [(1_000_003,)] * 3, limit=1.1),
    Case("transpose, 1024^2", "transpose", [(1024, 1024)] * 2, "f32", "permutation = [1, 0]", 1.1),
    Case("row sums, 1024^2", SUM, [(1024, 1024), (1024,)], "f32", "dimensions = [1]", 1.1),
    Case("column sums, 1024^2", SUM, [(1024, 1024), (1024,)], "f32", "dimensions = [0]", 1.1),
]


@dataclasses.dataclass
class Bench:
    memplan: Path
    scratch: Path
    misses: list[str] = dataclasses.field(default_factory=list)

    def expect(self, holds: bool, target: str) -> None:
        if not holds:
            self.misses.append(target)

    def run(self, *words: str | Path) -> list[Kernel]:
        report = self.scratch / "report.json"
        command = [self.memplan, *words, f"--report={report}"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            sys.exit(f"{' '.join(map(str, command))}\n{done.stdout}{done.stderr}")
        kernels: list[Kernel] = json.loads(report.read_text())["kernels"]
        return kernels

    def assemble(self, model: Path, chip: str, *flags: str) -> list[Kernel]:
        output = ["--emit=cubin", "-o", str(self.scratch / "kernels.cubin")]
        return self.run("compile", model, f"--target={chip}", *output, *flags)


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def start_table(*headings: str) -> None:
    print()
    print_row(*headings)
    print_row(*["---"] * len(headings))


def total(kernels: list[Kernel], key: str) -> int:
    return sum(kernel[key] for kernel in kernels)


def measure_traffic(bench: Bench) -> None:
    start_table("op", "operand bytes", "bytes moved", "ratio", "bank conflicts")
    for case in TRAFFIC:
        model = case.write(bench.scratch)
        kernels = bench.run("run", model, "--device=sim", "--target=sm_80", "--check")
        moved, conflicts = total(kernels, "global_bytes_moved"), total(kernels, "bank_conflicts")
        ratio = moved / case.count_bytes()
        print_row(case.name, f"{case.count_bytes():,}", f"{moved:,}", f"{ratio:.2f}", conflicts)
        bench.expect(conflicts == 0, f"{case.name}: no bank conflict")
        bench.expect(ratio <= (case.limit or math.inf), f"{case.name}: a ratio of {case.limit}")


def find_main_loop(sass: str, opcode: str) -> list[str]:
    """The opcodes of the shortest loop that has the most of `opcode`."""
    lines = re.findall(r"/\*([0-9a-f]{4,})\*/\s+(?:@!?U?P\d\s+)?([A-Z0-9_]+)([^;]*);", sass)
    code = [(int(address, 16), name, operands) for address, name, operands in lines]
    loops = []
    for end, name, operands in code:
        target = re.search(r"0x([0-9a-f]+)", operands)
        if name == "BRA" and target:
            loops.append([it for at, it, _ in code if int(target[1], 16) <= at <= end])
    return max(loops, key=lambda loop: (loop.count(opcode), -len(loop)))


def measure_sass(bench: Bench, cuobjdump: str) -> None:
    start_table("op", "chip", "registers", "shared bytes", "main loop", "of which")
    for case, opcode, chips in (
        (matmul(4096), "FFMA", ("sm_80", "sm_90")),
        (matmul(4096, "f16"), "HMMA", ("sm_80", "sm_90")),
        (matmul(4096, "f16"), "HGMMA", ("sm_90a",)),
    ):
        for chip in chips:
            [kernel] = bench.assemble(case.write(bench.scratch), chip)
            cubin = bench.scratch / "kernels.cubin"
            sass = subprocess.check_output([cuobjdump, "-sass", cubin], text=True)
            loop = find_main_loop(sass, opcode)
            share = loop.count(opcode) / len(loop)
            figures = (kernel["registers"], f"{kernel['shared_bytes']:,}", len(loop))
            print_row(case.name, chip, *figures, f"{loop.count(opcode)} {opcode} ({share:.0%})")
            bench.expect(share >= (0.8 if opcode == "FFMA" else 0.01), f"{case.name}: {opcode}")


def measure_corpus(bench: Bench, models: list[Path], chips: list[str]) -> None:
    start_table("model", "chip", "kernels", "most registers", "spilled bytes")
    for model in models:
        for chip in chips:
            entry = re.findall(r"func\.func @(\w+)", model.read_text())[-1]
            kernels = bench.assemble(model, chip, f"--entry={entry}", "--random-weights")
            spilled = total(kernels, "spill_bytes")
            registers = max(kernel["registers"] for kernel in kernels)
            print_row(model.stem, chip, len(kernels), registers, spilled)
            bench.expect(spilled == 0, f"{model.stem} on {chip}: no spill")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memplan", type=Path, default=ROOT / "build/bin/memplan")
    corpus = os.environ.get("MEMPLAN_CORPUS", ROOT.parent / "shared/corpus")
    parser.add_argument("--corpus", type=Path, default=corpus)
    parser.add_argument("--chip", action="append", choices=CHIPS, help="for the corpus; repeats")
    parser.add_argument("--only", choices=["traffic", "sass", "corpus"])
    options = parser.parse_args()

    folders = [os.environ["PATH"], "/usr/local/cuda/bin", str(ROOT / "build/cuda/bin")]
    os.environ["PATH"] = os.pathsep.join(folders)
    cuobjdump = shutil.which("cuobjdump")
    models = sorted(options.corpus.glob("models/*.mlir"))
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.memplan, Path(scratch))
        if options.only in (None, "traffic"):
            measure_traffic(bench)
        if options.only in (None, "sass"):
            if cuobjdump:
                measure_sass(bench, cuobjdump)
            else:
                print("\nSASS skipped: there is no cuobjdump")
        if options.only in (None, "corpus"):
            if models:
                measure_corpus(bench, models, options.chip or ["sm_90"])
            else:
                print(f"\ncorpus skipped: there are no models in {options.corpus}")
    for target in bench.misses:
        print(f"missed: {target}", file=sys.stderr)
    return 1 if bench.misses else 0


if __name__ == "__main__":
    sys.exit(main())
