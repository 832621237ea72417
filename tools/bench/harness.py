"""What the benchmarks share: tables, plots, the corpus, and a plan's report."""

import dataclasses
import json
import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("MEMPLAN_BUILD", ROOT / "build"))
CORPUS = Path(os.environ.get("MEMPLAN_CORPUS", ROOT.parent / "shared/corpus"))

Points = Sequence[tuple[float, float]]


@dataclasses.dataclass
class Targets:
    missed: list[str] = dataclasses.field(default_factory=list)

    def expect(self, holds: bool, target: str) -> None:
        if not holds and target not in self.missed:
            self.missed.append(target)

    def finish(self) -> int:
        """Prints the misses, and gives the exit status."""
        for target in self.missed:
            print(f"missed: {target}")
        return 1 if self.missed else 0


def require_corpus() -> None:
    if not CORPUS.is_dir():
        print(f"skipped: there is no corpus at {CORPUS}")
        sys.exit(0)


def print_row(*cells: str | int | None) -> None:
    words = (f"{cell:,}" if isinstance(cell, int) else cell or "" for cell in cells)
    print(f"| {' | '.join(words)} |", flush=True)


def print_header(*titles: str) -> None:
    print()
    print_row(*titles)
    print_row("---", *["---:"] * (len(titles) - 1))


def plot(name: str, labels: tuple[str, str], lines: Mapping[str, Points], **axes: Any) -> None:
    """Writes BUILD/NAME.png."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 3.6), layout="constrained")
    chart = figure.subplots()
    for label, points in lines.items():
        chart.plot(*zip(*points, strict=True), marker="o", label=label)
    chart.set(xlabel=labels[0], ylabel=labels[1], **axes)
    chart.grid(alpha=0.3)
    chart.legend()
    figure.savefig(BUILD / f"{name}.png")
    print(f"\nThe plot is in {BUILD / name}.png")


def count_child_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def memplan(*words: str | Path) -> str:
    command = [BUILD / "bin/memplan", *words]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode != 0:
        sys.exit(result.stderr)
    return result.stdout


def plan(model: Path, *flags: str) -> dict[str, Any]:
    """The report, with the CPU `seconds` that it took."""
    with tempfile.TemporaryDirectory() as scratch:
        report, start = Path(scratch, "report.json"), count_child_seconds()
        memplan("plan", model, f"--report={report}", *flags)
        figures: dict[str, Any] = json.loads(report.read_text())
        return figures | {"seconds": count_child_seconds() - start}
