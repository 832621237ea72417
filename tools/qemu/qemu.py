#!/usr/bin/env python3
"""Runs models on QEMU's boards, and checks their results, their guard bytes and their stacks.

MODEL.input.npy and MODEL.output.npy lie beside each model.
"""

import argparse
import dataclasses
import json
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

HERE = Path(__file__).resolve().parent
EXAMPLE = HERE.parents[1] / "docs/examples/board"


@dataclasses.dataclass
class Board:
    triple: str
    cpu: str
    qemu: str
    flash: int
    ram: int
    # Each instruction takes a nanosecond, and Arm's timer runs at the board's clock.
    instructions_per_tick: float


BOARDS = {
    "m4": Board("thumbv7em-none-eabi", "cortex-m4", "arm -M mps2-an386", 0, 0x2000_0000, 40),
    "m55": Board(
        "thumbv8.1m.main-none-eabi", "cortex-m55", "arm -M mps3-an547", 0, 0x2100_0000, 31.25
    ),
    "rv32": Board(
        "riscv32-none-elf", "sifive-e31", "riscv32 -M virt -bios none", 0x8000_0000, 0x8100_0000, 1
    ),
}


@dataclasses.dataclass
class Outcome:
    instructions: int
    stack: int
    faults: list[str]


def call(command: Sequence[str | Path], folder: Path) -> str:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)
    if done.returncode:
        sys.exit(f"{command[0]} ended with status {done.returncode}:\n{done.stderr}")
    return done.stdout + done.stderr


def compile_model(model: Path, board: Board, folder: Path, *flags: str) -> dict[str, int]:
    """Writes model.o and model.h, and gives the report."""
    target = f"--triple={board.triple}", f"--cpu={board.cpu}", "--emit=object"
    call(["memplan", "compile", model, *target, *flags, "-o=model.o", "--report=plan.json"], folder)
    report: dict[str, int] = json.loads((folder / "plan.json").read_text())
    return report


def run(model: Path, board: Board, folder: Path, *sources: Path) -> Outcome:
    """Links the folder's model.o, and runs it on the model's input."""
    np.load(model.with_suffix(".input.npy")).tofile(folder / "input.bin")
    flags = [f"--target={board.triple}", f"-mcpu={board.cpu}", "-O2", "-std=c23", "-ffreestanding"]
    flags += ["-nostdlib", "-fuse-ld=lld", f"-T{EXAMPLE}/board.ld", f"-I{EXAMPLE}", "-I."]
    flags += ["--embed-dir=.", f"-Wl,--defsym=flash={board.flash},--defsym=ram={board.ram}"]
    files = HERE / "harness.c", EXAMPLE / "startup.c", *sources
    call(["clang-22", *flags, *files, "model.o", "-o", "program"], folder)
    qemu = f"qemu-system-{board.qemu} -nographic -semihosting -icount shift=0 -kernel program"
    status, ticks, stack, lost, *result = map(int, call(qemu.split(), folder).split())
    checks = {
        f"the run returned {status}": status == 0,
        f"{lost} guard bytes were overwritten": lost == 0,
        "the result is wrong": bytes(result) == np.load(model.with_suffix(".output.npy")).tobytes(),
    }
    faults = [fault for fault, holds in checks.items() if not holds]
    return Outcome(round(ticks * board.instructions_per_tick), stack, faults)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument("--shrink", default="free")
    arguments = parser.parse_args()
    failed = False
    for model in map(Path.resolve, arguments.models):
        for name, board in BOARDS.items():
            with tempfile.TemporaryDirectory() as scratch:
                report = compile_model(model, board, Path(scratch), f"--shrink={arguments.shrink}")
                outcome = run(model, board, Path(scratch))
            if outcome.stack > report["stack_bytes"]:
                outcome.faults.append("the stack passed its bound")
            print(
                f"{model.stem} on {name}: {', '.join(outcome.faults) or 'right'}; arena",
                f"{report['workspace_bytes']}, code {report['code_bytes']}, stack {outcome.stack}",
                f"of {report['stack_bytes']}, {outcome.instructions} instructions",
                flush=True,
            )
            failed |= bool(outcome.faults)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
