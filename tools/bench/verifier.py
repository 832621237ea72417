#!/usr/bin/env python3
"""Measures how the time that memplan-verify takes grows with the number of intervals.

Prints a Markdown table. Exits 1 if any program of 50,000 intervals takes a second or more.
"""

import os
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
COUNTS = [5_000, 50_000]
BUFFER = "memref<16xf32>"
# How many buffers are live at once.
WINDOW = 100


def define(index: int) -> str:
    return f"%b{index} = memplan.interval @p at {index % (WINDOW + 1) * 64} : {BUFFER}"


def step(index: int) -> str:
    """Reads the oldest live buffer, and writes a new one."""
    return f"memref.copy %b{max(index - WINDOW, 0)}, %b{index} : {BUFFER} to {BUFFER}"


def straight(count: int) -> list[str]:
    return [f"{define(index)}\n{step(index)}" for index in range(count)]


def loops(count: int) -> list[str]:
    loop = "scf.for %i = %n to %m step %n"
    return [f"{define(index)}\n{loop} {{ {step(index)} }}" for index in range(count)]


def one_loop(count: int) -> list[str]:
    return ["scf.for %trip = %n to %m step %n {", *straight(count), "}"]


def all_live(count: int) -> list[str]:
    lines = []
    for index in range(count):
        lines.append(f"%b{index} = memplan.interval @p at {index * 64} : {BUFFER}")
        lines.append(f"memref.store %x, %b{index}[%n] : {BUFFER}")
    return lines + [f"memref.load %b{index}[%n] : {BUFFER}" for index in range(count)]


def tokens(count: int) -> list[str]:
    lines = ["%t0 = gpu.wait async"]
    for index in range(count):
        buffers = f"%b{index}, %b{max(index - WINDOW, 0)} : {BUFFER}, {BUFFER}"
        lines += [define(index), f"%t{index + 1} = gpu.memcpy async [%t{index}] {buffers}"]
    return [*lines, f"gpu.wait [%t{count}]"]


PROGRAMS: dict[str, Callable[[int], list[str]]] = {
    "straight-line code": straight,
    "all live at once": all_live,
    "all inside one loop": one_loop,
    "a loop for each": loops,
    "a chain of tokens": tokens,
}


def measure(tool: Path, body: list[str]) -> float:
    """The least seconds that the pass itself takes in three runs."""
    heading = "memplan.pool @p\nfunc.func @main(%x: f32, %n: index, %m: index) {"
    program = "\n".join([heading, *body, "return }"])
    command = [str(tool), "--memplan-verify", "--verify-each=false", "--mlir-timing"]
    command += ["--mlir-disable-threading", "-o", os.devnull]
    seconds = []
    for _ in range(3):
        done = subprocess.run(command, input=program, capture_output=True, text=True)
        found = re.search(r"([\d.]+) \(.*\) +VerifyPass", done.stderr)
        if done.returncode != 0 or not found:
            sys.exit(done.stderr[:1000])
        seconds.append(float(found[1]))
    return min(seconds)


def main(build: str = str(ROOT / "build")) -> int:
    print("| program |", " | ".join(f"{count:,} intervals" for count in COUNTS), "|")
    print("| --- |" + " ---: |" * len(COUNTS))
    slowest = 0.0
    for name, write in PROGRAMS.items():
        times = [measure(Path(build, "bin/memplan-opt"), write(count)) for count in COUNTS]
        print(f"| {name} |", " | ".join(f"{time:.3f} s" for time in times), "|", flush=True)
        slowest = max(slowest, *times)
    return 0 if slowest < 1 else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
