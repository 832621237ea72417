"""Runs seeded random programs planned and unplanned, and compares what they compute.

Needs memplan-opt, mlir-opt and mlir-runner on the PATH. Programs go in batches, one module each,
and a batch's number picks its form and its options. A batch that fails is left in the current
folder.
"""

import argparse
import random
import re
import subprocess
import sys
from pathlib import Path

from programs import PRELUDE, Writer
from schedule import defer_work

BATCH = 10
TO_LLVM = (
    "func.func(convert-linalg-to-loops),convert-bufferization-to-memref,expand-strided-metadata,"
    "lower-affine,convert-scf-to-cf,convert-to-llvm,convert-arith-to-llvm,reconcile-unrealized-casts"
)
# The passes that run before planning. Only the first form can hold concurrent work.
FORMS = ["", "", "lower-affine,convert-scf-to-cf", "lower-affine,buffer-deallocation-pipeline"]
OPTIONS = ["shrink=none", "", "shrink=none base=36 granule=12", "sanitize", "shrink=max"]
EXPECTED_REMARK = re.compile(r"is marked|loop inside concurrent work")


class Mismatch(Exception):
    pass


def run(command, text):
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    if done.returncode != 0:
        errors = done.stderr[max(done.stderr.find("error: "), 0) :]
        raise Mismatch(f"{command[0]} exited with {done.returncode}: {errors[:800]}")
    return done


def transform(tool, pipeline, text):
    pipeline = f"--pass-pipeline=builtin.module({pipeline})"
    return run([tool, pipeline, "--mlir-disable-threading", "--allow-unregistered-dialect"], text)


def write_batch(number, concurrency):
    names = [f"program{number * BATCH + index}" for index in range(BATCH)]
    programs = [Writer(random.Random(name), name, concurrency).program() for name in names]
    return names, "\n".join([PRELUDE, *programs])


def execute(text, names, library):
    """The running checksum after each program, by stock MLIR alone."""
    lines = defer_work(text.rstrip().splitlines())
    main = ["func.func private @printI64(i64)", "func.func private @printNewline()"]
    main.append("func.func @main() {")
    for name in names:
        main.append(f"%{name} = func.call @{name}() : () -> i32")
        main.append(f"%wide_{name} = arith.extsi %{name} : i32 to i64")
        main.append(f"func.call @printI64(%wide_{name}) : (i64) -> ()")
        main.append("func.call @printNewline() : () -> ()")
    lowered = transform("mlir-opt", TO_LLVM, "\n".join([*lines[:-1], *main, "return }", "}"]))
    runner = ["mlir-runner", "-O0", "-entry-point-result=void", f"-shared-libs={library}"]
    return run(runner, lowered.stdout).stdout.split()


def plan(text, options, sabotage):
    if not sabotage:
        done = transform("memplan-opt", f"memplan-plan{{{options}}}", text)
        for remark in re.findall(r"left unplanned: .*", done.stderr):
            if not EXPECTED_REMARK.search(remark):
                raise Mismatch(remark)
        return done.stdout
    # Hides some uses from assignment, and puts them back without verifying.
    hidden, restored = SABOTAGE[sabotage]
    imported = transform("memplan-opt", "memplan-inline-calls,memplan-import", text).stdout
    placed = transform("memplan-opt", "memplan-assign", hidden(imported)).stdout
    return transform("memplan-opt", "convert-memplan-to-memref", restored(placed)).stdout


SABOTAGE = {
    # A buffer that a loop carries is overwritten by the next trip's.
    "rotation": (lambda text: re.sub(r" slots \d+ avoiding\(.*?>\)", "", text), str),
    # A select is taken to be its first operand.
    "aliases": (
        lambda text: re.sub(
            r"arith.select (%\w+), (%[\w#]+), (%[\w#]+) : (memref<.*)",
            r'arith.select \1, \2, \2 {was = "\3"} : \4',
            text,
        ),
        lambda text: re.sub(
            r'(arith.select %\w+, %[\w#]+), %[\w#]+ \{was = "(.*?)"\}', r"\1, \2", text
        ),
    ),
}


def check_batch(number, arguments):
    form = FORMS[number % len(FORMS)]
    names, text = write_batch(number, concurrency=not form)
    options = OPTIONS[number % len(OPTIONS)] + (" workspace=global" if number % 7 == 6 else "")
    text = transform("mlir-opt", form, text).stdout
    try:
        expected = execute(text, names, arguments.library)
        actual = execute(plan(text, options, arguments.sabotage), names, arguments.library)
        for name, want, got in zip(names, expected, actual, strict=True):
            if want != got:
                raise Mismatch(f"@{name} gives {got} planned, and {want} unplanned")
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
    parser.add_argument("--sabotage", choices=SABOTAGE, help="break a lifetime rule")
    arguments = parser.parse_args()
    batches = range(arguments.first // BATCH, (arguments.first + arguments.count) // BATCH)
    failed = sum(not check_batch(number, arguments) for number in batches)
    print(f"{len(batches) * BATCH} programs, {failed} batches failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
