#!/usr/bin/env python3
"""Measures `memplan solve` against its targets, and beside omnimalloc where that is installed.

Prints Markdown tables. Exits 1 if a plan is wrong or a target is missed.
"""

import argparse
import csv
import dataclasses
import importlib.util
import os
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
HARD_CAPACITY = 1_048_576
PEER_SECONDS = 3

Row = tuple[int, int, int]  # lower, upper, size


@dataclasses.dataclass
class Run:
    """The peak is None where no plan came out. Seconds are user and system CPU, of the process."""

    seconds: float
    megabytes: float
    peak: int | None = None
    live_bound: int = 0
    optimal: bool = False


@dataclasses.dataclass
class Bench:
    memplan: Path
    corpus: Path
    scratch: Path
    only: str
    misses: list[str] = dataclasses.field(default_factory=list)

    @property
    def checker(self) -> Path:
        return self.corpus.parent / "tools/check-plan"

    def expect(self, holds: bool, target: str) -> None:
        if not holds:
            self.misses.append(target)

    def read_references(self) -> dict[str, dict[str, str]]:
        with (self.corpus / "problems/reference.tsv").open(newline="") as file:
            rows = csv.DictReader(file, delimiter="\t")
            return {row["problem"]: row for row in rows if re.search(self.only, row["problem"])}

    def measure(self, problem: Path, command: list[str | Path], check: bool = True) -> Run:
        """Runs a command that writes its solution and its summary as `memplan solve` does."""
        solution, summary = self.scratch / "solution.csv", self.scratch / "summary.txt"
        with summary.open("w") as file:
            process = subprocess.Popen([*command, f"-o={solution}"], stdout=file)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        run = Run(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000)
        if process.returncode != 0:
            return run
        text = summary.read_text()
        figures = dict(re.findall(r"(workspace|live bound) .*?(\d+) B", text))
        run.peak, run.live_bound = int(figures["workspace"]), int(figures.get("live bound", 0))
        run.optimal = "optimal" in text
        if check and self.checker.exists():
            verdict = subprocess.run(
                [sys.executable, self.checker, problem, solution], capture_output=True, text=True
            )
            self.expect(verdict.stdout.startswith(f"peak {run.peak} "), f"{problem}: a right plan")
        return run

    def solve(self, problem: Path, *flags: str) -> Run:
        return self.measure(problem, [self.memplan, "solve", problem, *flags])


def read_rows(path: Path) -> list[Row]:
    with path.open(newline="") as file:
        return [(int(r["lower"]), int(r["upper"]), int(r["size"])) for r in csv.DictReader(file)]


def write_rows(path: Path, rows: Iterable[Row]) -> Path:
    with path.open("w") as file:
        file.write("id,lower,upper,size\n")
        file.writelines(f"{n},{row[0]},{row[1]},{row[2]}\n" for n, row in enumerate(rows))
    return path


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_heading(title: str, *columns: str) -> None:
    print(f"\n## {title}\n")
    print_row(*columns)
    print_row("---", *["---:"] * (len(columns) - 1))


def format_gap(peak: int | None, bound: int, optimal: bool = False) -> str:
    if peak is None:
        return "no plan"
    if peak == bound:
        return "0"
    return f"{100 * (peak - bound) / bound:.2g}%" + " (optimal)" * optimal


def bench_hard(bench: Bench) -> None:
    dice = random.Random(1)
    forms: dict[str, tuple[int, Callable[[list[Row]], list[Row]]]] = {
        "as given": (1, list),
        "rows shuffled": (1, lambda rows: dice.sample(rows, len(rows))),
        "time reversed": (1, lambda rows: [(-end, -start, size) for start, end, size in rows]),
        "sizes and capacity times 1,001": (1001, list),
        "each size less up to 9 bytes": (
            1,
            lambda rows: [(start, end, size - dice.randrange(10)) for start, end, size in rows],
        ),
    }
    print_heading(f"Fitting hard/ in {HARD_CAPACITY:,} bytes", "form", "fit", "CPU s", "slowest")
    for name, (scale, reshape) in forms.items():
        runs = []
        for path in sorted(bench.corpus.glob("problems/hard/*.csv")):
            rows = [(start, end, size * scale) for start, end, size in reshape(read_rows(path))]
            problem = write_rows(bench.scratch / path.name, rows)
            runs.append(bench.solve(problem, f"--capacity={HARD_CAPACITY * scale}"))
        fitted = sum(run.peak is not None for run in runs)
        seconds = [run.seconds for run in runs]
        print_row(name, f"{fitted} of {len(runs)}", f"{sum(seconds):.2f}", f"{max(seconds):.2f}")
        bench.expect(fitted == len(runs) and sum(seconds) <= 3.5, f"hard/, {name}: fit in 3.5 s")


def bench_corpus(bench: Bench) -> None:
    print_heading(
        "Minimising: the peak above the live bound",
        *("problem", "buffers", "best peer", "fast", "default", "CPU s", "max", "CPU s", "MB"),
    )
    for name, reference in bench.read_references().items():
        bound, peer = int(reference["max_load"]), int(reference["best_peer_peak"])
        fast, default, most = (
            bench.solve(bench.corpus / "problems" / name, f"--effort={effort}")
            for effort in ("fast", "default", "max")
        )
        print_row(
            *(name.removesuffix(".csv"), reference["buffers"], format_gap(peer, bound)),
            format_gap(fast.peak, bound),
            *(format_gap(default.peak, bound, default.optimal), f"{default.seconds:.2f}"),
            *(format_gap(most.peak, bound, most.optimal), f"{most.seconds:.2f}"),
            f"{most.megabytes:.0f}",
        )
        peak = sys.maxsize if most.peak is None else most.peak
        bench.expect(peak < peer or peak == bound, f"{name}: below the peers, or at the bound")
        bench.expect(most.seconds <= 30 and most.megabytes < 500, f"{name}: max in 30 s and 500 MB")
        bench.expect(default.seconds <= 2, f"{name}: default in 2 s")
        if name.startswith("large/"):
            bench.expect(peak <= bound * 1.0025, f"{name}: within 0.25% of the bound")


def bench_million(bench: Bench) -> None:
    count = 1_000_000
    print_heading("A million buffers at fast effort", "longest life", "above bound", "CPU s", "MB")
    for name, longest in {"million/short": 200, "million/long": count // 2}.items():
        if not re.search(bench.only, name):
            continue
        dice = random.Random(longest)
        starts = (dice.randrange(count) for _ in range(count))
        rows = ((t, t + dice.randint(1, longest), dice.randint(1, 1 << 20)) for t in starts)
        problem = write_rows(bench.scratch / "million.csv", rows)
        # The outside checker's time grows with the buffers that are live at once.
        command: list[str | Path] = [bench.memplan, "solve", problem, "--effort=fast"]
        run = bench.measure(problem, command, check=longest < 1000)
        gap = format_gap(run.peak, run.live_bound)
        print_row(f"{longest:,}", gap, f"{run.seconds:.1f}", f"{run.megabytes:.0f}")
        fits = run.peak is not None and run.seconds < 30 and run.megabytes < 2000
        bench.expect(fits, f"a million lives of up to {longest}: 30 s and 2 GB")


def bench_omnimalloc(bench: Bench) -> None:
    if not importlib.util.find_spec("omnimalloc"):
        print("\nomnimalloc: skipped, as it is not installed")
        return
    print_heading(
        f"omnimalloc on one thread, its search limited to {PEER_SECONDS} s",
        *("problem", "MemPlan", "CPU s", "omni", "CPU s", "supermalloc", "CPU s"),
    )
    peer = Path(__file__).with_name("run_omnimalloc.py")
    for name, reference in bench.read_references().items():
        problem = bench.corpus / "problems" / name
        runs = [bench.solve(problem)] + [
            bench.measure(problem, [sys.executable, peer, problem, allocator, str(PEER_SECONDS)])
            for allocator in ("omni", "supermalloc")
        ]
        bound = int(reference["max_load"])
        cells = [cell for r in runs for cell in (format_gap(r.peak, bound), f"{r.seconds:.2f}")]
        print_row(name.removesuffix(".csv"), *cells)


SUITES = {
    "hard": bench_hard,
    "corpus": bench_corpus,
    "million": bench_million,
    "omnimalloc": bench_omnimalloc,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suite", action="append", choices=SUITES, help="default: all")
    parser.add_argument("--only", default="", help="a regex for the problems to minimise")
    parser.add_argument("--memplan", type=Path, default=ROOT / "build/bin/memplan")
    parser.add_argument(
        "--corpus", type=Path, default=os.environ.get("MEMPLAN_CORPUS", ROOT / "../shared/corpus")
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.memplan, arguments.corpus.resolve(), Path(scratch), arguments.only)
        if not bench.checker.exists():
            print(f"{bench.checker} is missing, so only MemPlan's validator checks the plans")
        for suite in arguments.suite or SUITES:
            if suite == "million" or (bench.corpus / "problems").is_dir():
                SUITES[suite](bench)
            else:
                print(f"\n{suite}: skipped, as there is no corpus at {bench.corpus}")
    for target in bench.misses:
        print(f"missed: {target}")
    return 1 if bench.misses else 0


if __name__ == "__main__":
    sys.exit(main())
