"""Mutates valid plans of random programs, and checks that the verifier catches what is illegal.

Whether an overlap is illegal is settled by running the program: every move that the verifier lets
through is kept, round after round, and the result must still compute the same. The moves that it
refuses are run too, to show that such moves do break programs. Arithmetic settles the rest.
"""

import argparse
import random
import re
import subprocess
import sys
from pathlib import Path

from compare import FORMS, Mismatch, execute, transform, write_batch

ROUNDS = 15
PLACED = re.compile(r"memplan\.interval @workspace at (\d+)")
PROGRAM = re.compile(
    r" *(?:func\.func (?:private )?|memplan\.summary @workspace for )@(program\d+)"
)
PEAK = re.compile(r"peak = (\d+)")


class Plan:
    """A batch's placed IR, by line."""

    def __init__(self, text):
        self.lines = text.splitlines()
        self.owners, self.intervals, owner = [], {}, None
        for number, line in enumerate(self.lines):
            if heading := PROGRAM.match(line):
                owner = heading[1]
            self.owners.append(owner)
            if PLACED.search(line):
                self.intervals.setdefault(owner, []).append(number)

    def offset(self, number):
        return int(PLACED.search(self.lines[number])[1])

    def move(self, number, offset):
        return PLACED.sub(f"memplan.interval @workspace at {offset}", self.lines[number])

    def text(self, edits):
        return "\n".join(edits.get(number, line) for number, line in enumerate(self.lines))

    def faults(self, edits):
        """The pairs of a program and a kind that the verifier reports."""
        command = ["memplan-opt", "--memplan-verify", "--mlir-disable-threading"]
        done = subprocess.run(command, input=self.text(edits), capture_output=True, text=True)
        found = re.findall(r"^<stdin>:(\d+):\d+: error: \[([a-z-]+)\]", done.stderr, re.MULTILINE)
        if done.returncode != (1 if found else 0):
            raise Mismatch(f"the verifier exited with {done.returncode}: {done.stderr[:400]}")
        return {(self.owners[int(line) - 1], kind) for line, kind in found}


def check_arithmetic(plan, rng):
    """Misaligns a buffer of each program, shrinks each arena, and shrinks the pool."""
    edits = {}
    for numbers in plan.intervals.values():
        aligned = [number for number in numbers if "xi32" in plan.lines[number]]
        for number in rng.sample(aligned, k=min(len(aligned), 1)):
            edits[number] = plan.move(number, plan.offset(number) + rng.randint(1, 3))
    if not {(plan.owners[number], "misaligned") for number in edits} <= plan.faults(edits):
        raise Mismatch("a misaligned buffer was accepted")

    peaks = {n: int(found[1]) for n, line in enumerate(plan.lines) if (found := PEAK.search(line))}
    edits = {
        number: re.sub(r"\{.*", f"{{peak = {peak - 1}}}", plan.lines[number])
        for number, peak in peaks.items()
        if peak > 0
    }
    if not {(plan.owners[number], "out-of-bounds") for number in edits} <= plan.faults(edits):
        raise Mismatch("an arena that is one byte short was accepted")

    pool = next(n for n, line in enumerate(plan.lines) if "memplan.pool @workspace" in line)
    for short, kinds in [(0, set()), (1, {"address-unrepresentable"})]:
        limit = f" format #memplan.address_format<max = {max(peaks.values()) - short}>"
        if {kind for _, kind in plan.faults({pool: plan.lines[pool] + limit})} != kinds:
            raise Mismatch(f"a pool that is {short} bytes short was misjudged")


def shift_offsets(plan, rng):
    """Keeps the moves that are accepted, and returns their number and those that overlap."""
    kept, refused = 0, {}
    for _ in range(ROUNDS):
        edits = {}
        for numbers in plan.intervals.values():
            number, other = rng.choice(numbers), rng.choice(numbers)
            if (offset := plan.offset(other) + rng.choice([0, 0, 4])) < plan.offset(number):
                edits[number] = plan.move(number, offset)
        faults = plan.faults(edits)
        for number, line in edits.items():
            kinds = {kind for program, kind in faults if program == plan.owners[number]}
            if kinds == {"live-overlap"}:
                refused[number] = line
            elif not kinds:
                plan.lines[number] = line
                kept += 1
    return kept, refused


def check_batch(number, library, totals):
    form = FORMS[number % len(FORMS)]
    names, text = write_batch(number, concurrency=not form)
    text = transform("mlir-opt", form, text).stdout
    plan = Plan(transform("memplan-opt", "memplan-place{shrink=none}", text).stdout)

    def run(edits):
        lowered = transform("memplan-opt", "convert-memplan-to-memref", plan.text(edits))
        return execute(lowered.stdout, names, library)

    rng, expected = random.Random(number), execute(text, names, library)
    try:
        check_arithmetic(plan, rng)
        kept, refused = shift_offsets(plan, rng)
        if run({}) != expected:
            raise Mismatch("moves that were accepted change the result")
    except Mismatch as why:
        Path(f"mutant{number}.mlir").write_text(plan.text({}))
        print(f"mutant{number}.mlir: {why}", flush=True)
        totals["batches failed"] += 1
        return
    totals["moves accepted"] += kept
    totals["moves refused"] += len(refused)
    totals["batches broken by refused moves"] += run(refused) != expected


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", help="the path of libmlir_c_runner_utils.so")
    parser.add_argument("--first", type=int, default=0, help="the first batch's number")
    parser.add_argument("--batches", type=int, default=4)
    arguments = parser.parse_args()
    figures = [
        "moves accepted",
        "moves refused",
        "batches broken by refused moves",
        "batches failed",
    ]
    totals = dict.fromkeys(figures, 0)
    for number in range(arguments.first, arguments.first + arguments.batches):
        check_batch(number, arguments.library, totals)
    for figure, count in totals.items():
        print(count, figure)
    return 1 if totals["batches failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
