"""Checks MemPlan's kernels against stored CPU results, times them beside PyTorch, and tunes them.

Writes results.json and tuning.json as it goes. Exits with 1 unless every check passes.
"""

import argparse
import ctypes
import importlib.util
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
TOTAL_SECONDS = 560
STEP_SECONDS = 90
# Relative to the largest value. Sums are in f32, and only their order differs from the CPU's.
TOLERANCE = 1e-4
# PyTorch gives narrow results for narrow inputs, and lets cuDNN use TF32.
BASELINE_TOLERANCE = 2e-2
# A tile must win by more than the timings' noise.
LEAST_GAIN = 1.02
COLUMNS = ["case", "check", "error", "sanitizer", "sizes", "ms", "tuned ms", "workspace"]
COLUMNS += ["baseline", "its ms", "its bytes", "speed"]

Row = dict[str, str]
Case = dict[str, Any]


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
    numbers = {chip: int(chip[3:].rstrip("a")) for chip in sorted(chips)}
    usable = {
        number: chip
        for chip, number in numbers.items()
        if number == capability or (number < capability and not chip.endswith("a"))
    }
    if not usable:
        sys.exit(f"error: the bundle is for {', '.join(chips)}, and the GPU is sm_{capability}")
    return usable[max(usable)]


class Runner:
    def __init__(self, chip: str, output: Path, sanitizer: str | None, has_deadline: bool) -> None:
        self.chip = chip
        self.output = output
        self.rows: dict[str, Row] = {}
        self.tiles: list[dict[str, Any]] = []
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

    def get_worker(self, action: str, *names: str) -> list[str]:
        return [sys.executable, "-B", str(HERE / "worker.py"), action, self.chip, *names]

    def ask_worker(self, action: str, *names: str, tolerance: float = TOLERANCE) -> dict[str, Any]:
        """Its report, with a verdict."""
        what = " ".join([action, *names])
        output = self.execute(what, self.get_worker(action, *names))
        if not output:
            return {"verdict": "FAILED"}
        report = dict(json.loads(output.splitlines()[-1]))
        if report["error"] <= tolerance:
            return report | {"verdict": "ok"}
        self.failures.append(f"{what}: relative error {report['error']:.1e}, above {tolerance:.0e}")
        return report | {"verdict": "WRONG"}

    def record(self, name: str, cells: Row) -> None:
        self.rows.setdefault(name, {}).update(cells)
        results = {"device": self.device, "rows": [*self.rows.values()], "failures": self.failures}
        (self.output / "results.json").write_text(json.dumps(results, indent=1))
        tuning = {"chip": self.chip, "tiles": self.tiles}
        (self.output / "tuning.json").write_text(json.dumps(tuning, indent=1))

    def check(self, name: str) -> Row:
        report = self.ask_worker("check", name)
        self.device = report.get("device", self.device)
        error = f"{report['error']:.0e}" if "error" in report else "-"
        return {"case": name, "check": report["verdict"], "error": error}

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

    def measure(self, case: Case, has_pytorch: bool) -> float | None:
        """Our seconds, if the result was right."""
        name, timed = case["name"], case["timed"]
        ours = self.ask_worker("time", name, timed["name"])
        cells = {"sizes": timed["name"].removeprefix(f"{name}-"), "ms": show_time(ours)}
        self.record(name, cells | {"workspace": str(case["workspace"][self.chip])})
        if ours["verdict"] != "ok":
            return None
        for index, baseline in enumerate(case["baselines"]):
            if not has_pytorch and baseline != "copy":
                continue
            theirs = self.ask_worker("baseline", name, baseline, tolerance=BASELINE_TOLERANCE)
            cells = {"baseline": baseline, "its ms": show_time(theirs)}
            if theirs["verdict"] == "ok":
                cells["speed"] = f"{theirs['seconds'] / ours['seconds']:.2f}"
                cells["its bytes"] = "-" if theirs["bytes"] is None else str(theirs["bytes"])
            self.record(f"{name} {index}" if index else name, {"case": name} | cells)
        return float(ours["seconds"])

    def tune(self, case: Case, seconds: float) -> None:
        best, limit = None, seconds / LEAST_GAIN
        for candidate in case["candidates"][self.chip]:
            report = self.ask_worker("time", case["name"], candidate["library"])
            if report["verdict"] == "ok" and report["seconds"] < limit:
                best, limit = candidate["tile"], report["seconds"]
        if best:
            self.tiles.append(best)
        if case["candidates"][self.chip]:
            self.record(case["name"], {"tuned ms": f"{(limit if best else seconds) * 1e3:.3f}"})


def show_time(report: dict[str, Any]) -> str:
    return f"{report['seconds'] * 1e3:.3f}" if report["verdict"] == "ok" else report["verdict"]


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
    add("-o", "--output", type=Path, default=Path(), help="the folder for the results")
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
        runner = Runner(manifest["chips"][-1], options.output, None, has_deadline=False)
    else:
        path = f"{os.environ.get('PATH', '')}:/usr/local/cuda/bin"
        chip = choose_chip(manifest["chips"], find_capability())
        sanitizer = shutil.which("compute-sanitizer", path=path)
        runner = Runner(chip, options.output, sanitizer, has_deadline=True)
    options.output.mkdir(parents=True, exist_ok=True)
    # Beside a GPU, a missing PyTorch is a failure.
    has_pytorch = not options.simulator or importlib.util.find_spec("torch") is not None

    with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
        for row in pool.map(runner.check, names):
            runner.record(row["case"], row)
        for row in pool.map(runner.check_example, manifest["examples"]):
            runner.record(row["case"], row)
        # One at a time, so that nothing else uses the GPU.
        timed = [] if options.check_only else [cases[name] for name in names]
        times = [runner.measure(case, has_pytorch) for case in timed]
        for case, seconds in zip(timed, times, strict=True):
            if seconds:
                runner.tune(case, seconds)
        for name, verdict in zip(names, pool.map(runner.sanitize, names), strict=True):
            runner.record(name, verdict)

    print(f"{runner.device}, running code for {runner.chip}")
    order = [row["case"] for row in runner.rows.values()]
    print_table(sorted(runner.rows.values(), key=lambda row: order.index(row["case"])))
    if options.simulator:
        print("Times are those of the simulation, and say nothing about a GPU.")
    else:
        print("speed is the baseline's time over ours: above 1, MemPlan is faster.")
    print(*runner.failures, f"{len(runner.failures)} failed", sep="\n")
    return 1 if runner.failures else 0


if __name__ == "__main__":
    sys.exit(main())
