"""Checks MemPlan's kernels against stored CPU results, times them, and prints one table.

Uses compute-sanitizer, cuBLAS, cuDNN and PyTorch where it finds them. Exits with 1 unless every
check passes.
"""

import argparse
import ctypes
import json
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
TOTAL_SECONDS = 450
STEP_SECONDS = 90
# Relative to the largest value. Sums are in f32, and only their order differs from the CPU's.
TOLERANCE = 1e-4
# Looser: the sums are far longer, and a library may use Winograd's method or an FFT.
BASELINE_TOLERANCE = 2e-3
COLUMNS = ["case", "check", "error", "sanitizer", "sizes", "ms", "baseline", "its ms", "speed"]

Row = dict[str, str]


def find_capability() -> int:
    """Such as 90 for sm_90."""
    try:
        cuda = ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        sys.exit(f"error: there is no CUDA driver: {error}")
    device, major, minor = ctypes.c_int(), ctypes.c_int(), ctypes.c_int()
    major_attribute, minor_attribute = 75, 76
    if status := (
        cuda.cuInit(0)
        or cuda.cuDeviceGet(ctypes.byref(device), 0)
        or cuda.cuDeviceGetAttribute(ctypes.byref(major), major_attribute, device)
        or cuda.cuDeviceGetAttribute(ctypes.byref(minor), minor_attribute, device)
    ):
        sys.exit(f"error: no GPU can be used: the CUDA driver returned {status}")
    return major.value * 10 + minor.value


def choose_chip(chips: list[str], capability: int) -> str:
    """The newest that is not above the device; its PTX serves where its cubin cannot."""
    usable = {int(chip[3:].rstrip("af")): chip for chip in chips}
    if min(usable) > capability:
        sys.exit(f"error: the bundle is for {', '.join(chips)}, and the GPU is sm_{capability}")
    return usable[max(number for number in usable if number <= capability)]


class Session:
    def __init__(self, chip: str, sanitizer: str | None, has_deadline: bool) -> None:
        self.chip = chip
        self.sanitizer = sanitizer
        self.deadline = time.monotonic() + TOTAL_SECONDS if has_deadline else None
        self.device = "no device"
        self.failures: list[str] = []

    def execute(self, what: str, command: list[str]) -> str | None:
        """The command's output, or None once its failure is noted."""
        seconds = self.deadline and min(STEP_SECONDS, self.deadline - time.monotonic())
        try:
            if seconds is not None and seconds <= 0:
                raise subprocess.TimeoutExpired(command, 0)
            done = subprocess.run(
                command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=seconds
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            self.failures.append(f"{what}: {error}")
            return None
        if done.returncode == 0:
            return done.stdout
        output = f"{done.stdout[:1500]}{done.stderr[-1500:]}".strip()
        self.failures.append(f"{what}: exit status {done.returncode}: {output}")
        return None

    def get_worker(self, action: str, name: str) -> list[str]:
        return [sys.executable, "-B", str(HERE / "worker.py"), action, self.chip, name]

    def ask_worker(self, action: str, name: str) -> dict[str, Any]:
        output = self.execute(f"{action} {name}", self.get_worker(action, name))
        return dict(json.loads(output.splitlines()[-1])) if output else {}

    def judge(self, what: str, error: float, tolerance: float) -> str:
        if error <= tolerance:
            return "ok"
        self.failures.append(f"{what}: relative error {error:.1e}, above {tolerance:.0e}")
        return "WRONG"

    def check(self, name: str) -> Row:
        report = self.ask_worker("check", name)
        if not report:
            return {"case": name, "check": "FAILED"}
        self.device = report["device"]
        verdict = self.judge(f"check {name}", report["error"], TOLERANCE)
        return {"case": name, "check": verdict, "error": f"{report['error']:.0e}"}

    def check_example(self, name: str) -> Row:
        passed = self.execute(name, [str(HERE / self.chip / name)]) is not None
        return {"case": f"example {name}", "check": "ok" if passed else "FAILED"}

    def sanitize(self, name: str) -> Row:
        if not self.sanitizer:
            return {}
        for tool in ("memcheck", "racecheck"):
            prefix = [self.sanitizer, "--tool", tool, "--error-exitcode", "9"]
            if self.execute(f"{tool} {name}", prefix + self.get_worker("check", name)) is None:
                return {"sanitizer": f"{tool} FAILED"}
        return {"sanitizer": "clean"}

    def measure(self, case: dict[str, Any]) -> Row:
        name = case["name"]
        report = self.ask_worker("time", name)
        row = {"sizes": case["timed"]["name"].removeprefix(f"{name}-"), "ms": "FAILED"}
        if report:
            row |= {"ms": f"{report['seconds'] * 1e3:.3f}", "baseline": report["baseline"]}
        if "baseline_seconds" in report:
            row["its ms"] = f"{report['baseline_seconds'] * 1e3:.3f}"
            row["speed"] = f"{report['baseline_seconds'] / report['seconds']:.2f}"
            what = f"{name} against {report['baseline']}"
            if self.judge(what, report.get("difference", 0), BASELINE_TOLERANCE) != "ok":
                row["speed"] = "WRONG"
        return row


def print_table(rows: list[Row]) -> None:
    cells = [COLUMNS, *([row.get(column, "-") for column in COLUMNS] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for line in cells:
        print("  ".join(map(str.ljust, line, widths)).rstrip())


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--simulator", type=Path, metavar="LIBRARY", help="libMemPlanSim.so, in place of a GPU")
    add("--check-only", action="store_true", help="time nothing")
    add("--only", nargs="+", metavar="CASE")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    if not (HERE / "manifest.json").is_file():
        sys.exit("error: this runs inside a bundle; write one with tools/dev gpu-bundle")
    manifest = json.loads((HERE / "manifest.json").read_text())
    cases = {case["name"]: case for case in manifest["cases"]}
    names = options.only or list(cases)
    if unknown := set(names) - set(cases):
        sys.exit(f"error: no case {min(unknown)}; there are {', '.join(cases)}")

    os.environ.pop("MEMPLAN_DRIVER", None)
    if options.simulator:
        os.environ["MEMPLAN_DRIVER"] = str(options.simulator.resolve())
        session = Session(manifest["chips"][-1], None, has_deadline=False)
    else:
        path = f"{os.environ.get('PATH', '')}:/usr/local/cuda/bin"
        chip = choose_chip(manifest["chips"], find_capability())
        session = Session(chip, shutil.which("compute-sanitizer", path=path), has_deadline=True)

    with ThreadPoolExecutor(min(4, os.cpu_count() or 1)) as pool:
        rows = dict(zip(names, pool.map(session.check, names), strict=True))
        examples = list(pool.map(session.check_example, manifest["examples"]))
        # One at a time, so that nothing else uses the GPU.
        for name in [] if options.check_only else names:
            rows[name] |= session.measure(cases[name])
        for name, verdict in zip(names, pool.map(session.sanitize, names), strict=True):
            rows[name] |= verdict

    print(f"{session.device}, running code for {session.chip}")
    print_table([*rows.values(), *examples])
    if options.simulator:
        print("Times are those of the simulation, and say nothing about a GPU.")
    else:
        print("speed is the baseline's time over ours: above 1, MemPlan is faster.")
    print(*session.failures, f"{len(session.failures)} failed", sep="\n")
    return 1 if session.failures else 0


if __name__ == "__main__":
    sys.exit(main())
