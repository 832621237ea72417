"""Packs the workgroup buffers of seeded random kernels, and runs them on the simulator.

Each kernel passes a value round its threads through one buffer after another, under uniform and
divergent control flow. It has the barriers that each buffer needs for itself, and none for reuse,
so the simulator's race check and the result both depend on those that MemPlan adds.
"""

import argparse
import itertools
import random
import re
import subprocess
import sys
from pathlib import Path

THREADS, KERNELS = 64, 8
TILE = f"memref<{THREADS}xi32, #gpu.address_space<workgroup>>"
OUT = f"memref<{KERNELS}x{THREADS}xi32>"


class Kernel:
    """Writes a kernel's text, and a function that does the same to a list of values."""

    def __init__(self, rng):
        self.rng, self.lines, self.buffers = rng, [], []
        self.loops = 0
        self.names = (f"%v{number}" for number in itertools.count())

    def value(self, text):
        name = next(self.names)
        self.lines.append(f"{name} = {text}")
        return name

    def buffer(self, together):
        # Threads that are apart cannot wait for each other to finish with the last trip's.
        if self.rng.random() < 0.4 and (together or not self.loops):
            return self.value(f"memref.alloc() : {TILE}")
        self.buffers.append(next(self.names))
        return self.buffers[-1]

    def exchange(self, held, depth, together):
        """Adds the next thread's value. Apart, a thread can only add its own, by a detour."""
        tile = self.buffer(together)
        mine, read = ("%t", "%next") if together else (self.rng.choice(["%t", "%next"]),) * 2
        self.lines.append(f"memref.store {held}, {tile}[{mine}] : {TILE}")
        if together:
            self.lines.append("gpu.barrier")
        other = self.value(f"memref.load {tile}[{read}] : {TILE}")
        shift = 1 if together else 0
        return self.value(f"arith.addi {held}, {other} : i32"), lambda values: [
            values[t] + values[(t + shift) % THREADS] for t in range(THREADS)
        ]

    def branch(self, held, depth, together):
        condition = self.rng.choice(["%yes", "%no", "%odd"])
        result = self.value(f"scf.if {condition} -> i32 {{")
        sides = []
        for closing in ["} else {", "}"]:
            last, side = self.block(held, depth + 1, together and condition != "%odd")
            self.lines += [f"scf.yield {last} : i32", closing]
            sides.append(side)

        def model(values):
            taken, other = (side(values) for side in sides)
            takes = {"%yes": (1, 1), "%no": (0, 0), "%odd": (0, 1)}[condition]
            return [(taken if takes[t % 2] else other)[t] for t in range(THREADS)]

        return result, model

    def loop(self, held, depth, together):
        counter, carried = next(self.names), next(self.names)
        bounds = f"{counter} = %c0 to %two step %c1"
        result = self.value(f"scf.for {bounds} iter_args({carried} = {held}) -> i32 {{")
        self.loops += 1
        last, body = self.block(carried, depth + 1, together)
        self.loops -= 1
        # The next trip writes the buffers that this one has just read.
        if together and self.buffers:
            self.lines.append("gpu.barrier")
        self.lines += [f"scf.yield {last} : i32", "}"]
        return result, lambda values: body(body(values))

    def block(self, held, depth, together):
        models = []
        for _ in range(self.rng.randint(1, 3) if depth else 4):
            kinds = [self.exchange] * 3 + ([self.branch, self.loop] if depth < 2 else [])
            held, model = self.rng.choice(kinds)(held, depth, together)
            models.append(model)

        def in_turn(values):
            for model in models:
                values = model(values)
            return values

        return held, in_turn


def write_kernel(rng, row):
    kernel = Kernel(rng)
    last, model = kernel.block("%first", 0, together=True)
    shared = ", ".join(f"{name}: {TILE}" for name in kernel.buffers)
    body = "\n".join(kernel.lines)
    text = f"""
      gpu.func @k{row}(%out: {OUT}, %yes: i1, %no: i1, %two: index) workgroup({shared}) kernel {{
        %c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %row = arith.constant {row} : index
        %t = gpu.thread_id x
        %next = affine.apply affine_map<()[t] -> ((t + 1) mod {THREADS})>()[%t]
        %odd = arith.index_cast %t : index to i1
        %first = arith.index_cast %t : index to i32
        {body}
        memref.store {last}, %out[%row, %t] : {OUT}
        gpu.return
      }}"""
    return text, [value % 2**32 for value in model(list(range(THREADS)))]


def write_batch(number):
    rng = random.Random(number)
    kernels, rows = zip(*(write_kernel(rng, row) for row in range(KERNELS)), strict=True)
    launches = [
        f"gpu.launch_func @m::@k{row} blocks in (%c1, %c1, %c1) threads in (%threads, %c1, %c1) "
        f"args(%out : {OUT}, %yes : i1, %no : i1, %c2 : index)"
        for row in range(KERNELS)
    ]
    lines = ["module attributes {gpu.container_module} {", "gpu.module @m {", *kernels, "}"]
    lines += [f"func.func @main() -> {OUT} {{", f"%out = memref.alloc() : {OUT}"]
    lines += [f"%c{value} = arith.constant {value} : index" for value in (1, 2)]
    lines += [f"%threads = arith.constant {THREADS} : index"]
    lines += ["%yes = arith.constant true", "%no = arith.constant false"]
    lines += [*launches, f"return %out : {OUT}", "}", "}"]
    return "\n".join(lines), [value for row in rows for value in row]


def check_batch(number):
    """Says what went wrong, if anything did, and how many barriers were added."""
    text, expected = write_batch(number)
    source, output = Path(f"kernels{number}.mlir"), Path("out.npy")
    source.write_text(text)
    place = ["memplan-opt", "--memplan-place=target=sm_80", str(source)]
    placed = subprocess.run(place, capture_output=True, text=True).stdout
    command = ["memplan", "run", str(source), "--device=sim", f"--output={output}"]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        return re.search(r"error: .*|$", done.stderr)[0] or done.stderr, 0
    if list(memoryview(output.read_bytes()[-4 * len(expected) :]).cast("I")) != expected:
        return "the result is wrong", 0
    source.unlink()
    return None, placed.count("gpu.barrier") - text.count("gpu.barrier")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first batch's number")
    parser.add_argument("--batches", type=int, default=2)
    arguments = parser.parse_args()
    failed = barriers = 0
    for number in range(arguments.first, arguments.first + arguments.batches):
        fault, added = check_batch(number)
        barriers += added
        if fault:
            print(f"kernels{number}.mlir: {fault}", flush=True)
            failed += 1
    print(f"{arguments.batches * KERNELS} kernels, {barriers} barriers added, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
