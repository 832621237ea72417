#!/usr/bin/env python3
"""Measures how planning time grows with the size of a program.

Prints a Markdown table, with stock MLIR's own static planning passes beside ours. Exits 1 if a
target is missed.
"""

import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
RUNS = 3
MOST_SECONDS = 60
# The nearest thing upstream has: it frees each buffer after its last use, and places nothing.
PEER = "buffer-deallocation-pipeline,func.func(optimize-allocation-liveness)"


def many_allocations(count: int, linalg: bool = False) -> str:
    """Each step writes a new buffer, with a store or a fill, and reads a recent one."""
    rng = random.Random(count)
    lines = ["func.func @main(%x: f32, %i: index) -> f32 {"]
    types = [f"memref<{rng.randint(1, 1024) * 16}xf32>" for _ in range(count)]
    for index, kind in enumerate(types):
        old = max(index - rng.choice([1, 1, 2, 3, 10, 100]), 0)
        lines.append(f"%b{index} = memref.alloc() {{alignment = 64}} : {kind}")
        fill = f"linalg.fill ins(%x : f32) outs(%b{index} : {kind})"
        lines.append(fill if linalg else f"memref.store %x, %b{index}[%i] : {kind}")
        lines.append(f"%v{index} = memref.load %b{old}[%i] : {types[old]}")
        lines.append(
            f"%s{index} = arith.addf %v{index}, {f'%s{index - 1}' if index else '%x'} : f32"
        )
    return "\n".join([*lines, f"return %s{count - 1} : f32", "}"])


def chained_views(count: int, buffers: int = 10) -> str:
    """Each view is of the one before it, in one chain for each buffer."""
    kind = "memref<64xf32, strided<[1], offset: ?>>"
    lines = ["func.func @main(%x: f32, %i: index) {"]
    for index in range(buffers):
        lines.append(f"%b{index} = memref.alloc() : memref<64xf32>")
        lines.append(f"%v{index} = memref.cast %b{index} : memref<64xf32> to {kind}")
    for index in range(buffers, buffers + count):
        lines.append(
            f"%v{index} = memref.subview %v{index - buffers}[%i] [64] [1] : {kind} to {kind}"
        )
        lines.append(f"memref.store %x, %v{index}[%i] : {kind}")
    return "\n".join([*lines, "return", "}"])


def measure(tool: Path, pipeline: str, program: Path) -> float | None:
    """The least CPU seconds of a few runs, parsing and printing included. None if too slow."""
    command = ["timeout", str(MOST_SECONDS), str(tool), str(program), "-o", os.devnull]
    command += [f"--pass-pipeline=builtin.module({pipeline})", "--mlir-disable-threading"]
    seconds: list[float] = []
    while len(seconds) < RUNS and sum(seconds) < 10:
        process = subprocess.Popen(command)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode == 124:
            return None
        if process.returncode != 0:
            sys.exit(f"{pipeline} failed on {program.name}")
        seconds.append(usage.ru_utime + usage.ru_stime)
    return min(seconds)


def main(build: str = str(ROOT / "build")) -> int:
    tool = Path(build) / "bin/memplan-opt"
    programs = {
        "5,000 allocations": many_allocations(5_000),
        "50,000 allocations": many_allocations(50_000),
        "10,000 chained views": chained_views(10_000),
        "50,000 allocations, filled by linalg": many_allocations(50_000, linalg=True),
    }
    print("| program | parse and print | `memplan-plan{effort=fast}` | upstream deallocation |")
    print("| --- | ---: | ---: | ---: |")
    ours = []
    with tempfile.TemporaryDirectory() as scratch:
        for name, text in programs.items():
            program = Path(scratch, "program.mlir")
            program.write_text(text)
            row = [
                measure(tool, passes, program) for passes in ("", "memplan-plan{effort=fast}", PEER)
            ]
            cells = [f"over {MOST_SECONDS} s" if time is None else f"{time:.2f} s" for time in row]
            print(f"| {name} | {' | '.join(cells)} |", flush=True)
            ours.append(MOST_SECONDS if row[1] is None else row[1])

    small, large, views = ours[:3]
    print(f"\nTen times the allocations cost {large / small:.1f} times as much.")
    targets = {
        "50,000 allocations in under 5 s": large < 5,
        "at most 15 times the cost of 5,000": large <= 15 * small,
        "10,000 chained views in under 1 s": views < 1,
    }
    missed = [target for target, holds in targets.items() if not holds]
    for target in missed:
        print(f"Missed: {target}")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
