"""Runs seeded random programs shrunk and as they are, and compares what they compute.

Needs memplan-opt, mlir-opt and mlir-runner on the PATH. Also counts the functions that each
technique changed, to show that the programs reach them all.
"""

import argparse
import random
import re
import sys
from collections import Counter
from pathlib import Path

from compare import Mismatch, execute, transform
from tensor_programs import Writer

BATCH = 10
PRELUDE = 'memref.global "private" @sum : memref<i32> = dense<0>'
# Leaving one technique out lets the others meet what it would have removed.
OPTIONS = ["shrink=max", "shrink=free", "shrink=max skip=fuse", "shrink=max skip=fold,fuse,split"]


def check_batch(number, library, used):
    names = [f"program{number * BATCH + index}" for index in range(BATCH)]
    programs = [Writer(random.Random(name), name).program() for name in names]
    text = transform("mlir-opt", "", "\n".join([PRELUDE, *programs])).stdout
    options = OPTIONS[number % len(OPTIONS)]
    try:
        placed = transform("memplan-opt", f"memplan-place{{{options}}}", text).stdout
        used.update(re.findall(r'technique = "(.*?)"', placed))
        planned = transform("memplan-opt", "convert-memplan-to-memref", placed).stdout
        runs = [f"run_{name}" for name in names]
        results = zip(
            names, execute(text, runs, library), execute(planned, runs, library), strict=True
        )
        for name, want, got in results:
            if want != got:
                raise Mismatch(f"@{name} gives {got} shrunk, and {want} as it is")
    except Mismatch as why:
        Path(f"batch{number}.mlir").write_text(text)
        print(f"batch{number}.mlir, with '{options}': {why}", flush=True)
        return False
    return True


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", help="the path of libmlir_c_runner_utils.so")
    parser.add_argument("--first", type=int, default=0, help="the first program's number")
    parser.add_argument("--count", type=int, default=80)
    arguments = parser.parse_args()
    batches = range(arguments.first // BATCH, (arguments.first + arguments.count) // BATCH)
    used = Counter()
    failed = sum(not check_batch(number, arguments.library, used) for number in batches)
    for technique, count in sorted(used.items()):
        print(f"{technique} changed {count} functions")
    print(f"{len(batches) * BATCH} programs, {failed} batches failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
