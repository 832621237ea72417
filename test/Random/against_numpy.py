"""Runs random programs, and compares their results with NumPy's."""

import argparse
import itertools
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from numpy_programs import Program, join

DEVICES = {"cpu": ["--device=cpu"], "sim": ["--device=sim", "--target=sm_80"]}
LEVELS = ["none", "free", "max"]
BATCH = 8


def find_fault(programs, flags):
    """What goes wrong with these programs together, if anything."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "model.mlir").write_text(join(programs))
        bound = max((n for p in programs for a in p.arguments for n in a[2].shape), default=1)
        command = ["memplan", "run", "model.mlir", "--profile"]
        command += [flag.replace("BOUND", str(bound)) for flag in flags]
        for number, (_, _, value) in enumerate(a for p in programs for a in p.arguments):
            np.save(folder / f"in{number}.npy", value)
            command.append(f"--input=in{number}.npy")
        results = [result for program in programs for result in program.results]
        command += [f"--output=out{number}.npy" for number in range(len(results))]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)
        if done.returncode:
            errors = re.findall(r"error: .*", done.stderr)
            return errors[0] if errors else f"exit status {done.returncode}"
        for number, result in enumerate(results):
            if not np.array_equal(np.load(folder / f"out{number}.npy"), result.value):
                return f"result {result.name} is wrong"
        heap = re.search(r"(\d+) allocated, (\d+) freed", done.stdout)
        if heap and heap[1] != heap[2]:
            return f"leak: {heap[0]}"
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=48)
    parser.add_argument("--device", choices=DEVICES, action="append")
    parser.add_argument("--every-level", action="store_true", help="and not one for each batch")
    parser.add_argument("--flag", action="append", default=[], help="one more for memplan run")
    options = parser.parse_args()

    failures = 0
    end = options.first + options.count
    for first in range(options.first, end, BATCH):
        seeds = range(first, min(first + BATCH, end))
        number = first // BATCH
        levels = LEVELS if options.every_level else [LEVELS[number % 3]]
        for device, level in itertools.product(options.device or DEVICES, levels):
            flags = [*DEVICES[device], f"--shrink={level}", *options.flag]
            flags += ["--dynamic-bound=BOUND"] * (number % 2) + ["--check"] * (device == "cpu")
            together = find_fault([Program(seed) for seed in seeds], flags)
            if not together:
                continue
            alone = {(s,): fault for s in seeds if (fault := find_fault([Program(s)], flags))}
            for group, fault in (alone or {tuple(seeds): together}).items():
                path = Path(f"failed-{group[0]}.mlir")
                path.write_text(join([Program(seed) for seed in group]))
                print(f"{path} {' '.join(flags)}: {fault}", flush=True)
                failures += 1
    print(f"{options.count} programs, {failures} failed")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
