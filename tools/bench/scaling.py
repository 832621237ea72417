#!/usr/bin/env python3
"""Measures how planning time grows with the size of a program.

Prints a Markdown table, with stock MLIR's own static planning passes beside ours. Exits 1 if a
target is missed.
"""

import math
import os
import random
import subprocess
import sys
import tempfile

from harness import BUILD, Targets, print_header, print_row
from slow_shapes import SHAPES

RUNS = 3
MOST_SECONDS = 30
MOST_GROWTH = 15
PLAN = "memplan-plan{effort=fast}"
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


def measure(pipeline: str, text: str) -> tuple[float, int]:
    """The least CPU seconds of a few runs, parsing and printing included, and the most KiB."""
    with tempfile.NamedTemporaryFile("w", suffix=".mlir") as file:
        file.write(text)
        file.flush()
        command = ["timeout", str(MOST_SECONDS), str(BUILD / "bin/memplan-opt"), file.name]
        command += [f"--pass-pipeline=builtin.module({pipeline})", "--mlir-disable-threading"]
        seconds: list[float] = []
        while len(seconds) < RUNS and sum(seconds) < MOST_SECONDS / 2:
            process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode not in (0, 124):
                sys.exit(f"{pipeline} failed")
            seconds.append(math.inf if process.returncode else usage.ru_utime + usage.ru_stime)
    return min(seconds), usage.ru_maxrss


def spell(seconds: float) -> str:
    return f"over {MOST_SECONDS} s" if seconds == math.inf else f"{seconds:.2f} s"


def bench_large(targets: Targets) -> None:
    programs = {
        "5,000 allocations": many_allocations(5_000),
        "50,000 allocations": many_allocations(50_000),
        "10,000 chained views": chained_views(10_000),
        "50,000 allocations, filled by linalg": many_allocations(50_000, linalg=True),
    }
    print_header("program", "parse and print", f"`{PLAN}`", "upstream deallocation")
    ours = []
    for name, text in programs.items():
        row = [measure(passes, text)[0] for passes in ("", PLAN, PEER)]
        print_row(name, *map(spell, row))
        ours.append(row[1])
    small, large, views = ours[:3]
    targets.expect(large < 5, "50,000 allocations in under 5 s")
    targets.expect(large <= MOST_GROWTH * small, "linear time for allocations")
    targets.expect(views < 1, "10,000 chained views in under 1 s")


def bench_shapes(targets: Targets) -> None:
    print_header("shape", "1,000 ops", "10,000 ops", "times the time", "times the memory")
    for name, write in SHAPES.items():
        few, many = (measure(PLAN, write(count)) for count in (1_000, 10_000))
        growth = [large / small for small, large in zip(few, many, strict=True)]
        print_row(name, spell(few[0]), spell(many[0]), *(f"{it:.1f}" for it in growth))
        targets.expect(max(growth) <= MOST_GROWTH, f"linear growth for {name}")
        targets.expect("in place" not in name or many[0] < 10, f"{name} in 10 s")


def main() -> int:
    targets = Targets()
    bench_shapes(targets)
    bench_large(targets)
    return targets.finish()


if __name__ == "__main__":
    sys.exit(main())
