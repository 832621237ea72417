"""Writes a folder that checks and times MemPlan's kernels on a CUDA machine.

The folder needs Python 3.10 and a CUDA driver, and neither MLIR nor a network:
    python3 FOLDER/run.py
"""

import argparse
import array
import json
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
sys.path.append(str(HERE / "runner"))

from bundle_cases import CASES, Case  # noqa: E402
from linalg_text import Program, Shape  # noqa: E402
from model_library import Library, Variant  # noqa: E402

MAX_BYTES = 55_000_000
# The rows and columns that tuning tries. Those that the compiler has no tiling for are left out.
TILES = [(128, 256), (256, 128), (128, 128), (128, 64), (64, 128), (64, 64)]
# Each example's source, compiler and model.
EXAMPLES = [
    ("zero_copy.c", ["cc", "-std=c99"], "vector_add"),
    ("own_kernel.cpp", ["c++", "-std=c++17", f"-I{ROOT / 'include'}"], "add_then_scale"),
]


def execute(*command: str | Path) -> None:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{done.stderr}")


class Builder:
    def __init__(self, options: argparse.Namespace, folder: Path, scratch: Path) -> None:
        self.options = options
        self.folder = folder
        self.scratch = scratch

    def compile(self, source: Path, library: Path, chip: str, *flags: str) -> dict[str, Any]:
        """Returns the report."""
        report = self.scratch / f"{library.stem}.json"
        flags += ("--shrink=none" if chip == "cpu" else f"--bitcode={self.options.simulator}",)
        command = ["compile", str(source), f"--target={chip}", f"--report={report}", *flags]
        execute(self.options.memplan, *command, "-o", library)
        execute("strip", library)
        return dict(json.loads(report.read_text()))

    def add_library(self, variant: Variant, name: str, chip: str, *flags: str) -> dict[str, Any]:
        library = self.folder / chip / f"{name}.so"
        report = self.compile(
            self.folder / "sources" / f"{variant.name}.mlir", library, chip, *flags
        )
        library.with_suffix(".h").unlink()
        return report

    def add_candidates(self, variant: Variant, chip: str, report: dict[str, Any]) -> list[Any]:
        """The other tiles of a case that is one product, each in a library."""
        products = [it for it in report["kernels"] if it["name"].startswith("contraction")]
        if len(products) != 1 or chip != self.options.chips[-1]:
            return []
        kernel = {"kernel": products[0]["name"], "element": variant.arguments[0].element}
        candidates = []
        for rows, columns in TILES:
            tile, name = (
                kernel | {"rows": rows, "columns": columns},
                f"{variant.name}-{rows}x{columns}",
            )
            if products[0]["tile"].startswith(f"{rows}x{columns}x"):
                continue
            table = self.scratch / f"{name}.tuning.json"
            table.write_text(json.dumps({"chip": chip, "tiles": [tile]}))
            kernels = self.add_library(variant, name, chip, f"--tuning={table}")["kernels"]
            if any(it["tile"].startswith(f"{rows}x{columns}x") for it in kernels):
                candidates.append({"library": name, "tile": tile})
            else:
                (self.folder / chip / f"{name}.so").unlink()
        return candidates

    def add_variant(self, case: Case, sizes: Shape) -> tuple[Variant, dict[str, Any]]:
        """Also gives each chip's report."""
        program = Program()
        result = case.build(program, *sizes)
        variant = Variant.from_json(
            {
                "name": f"{case.name}-{'x'.join(map(str, sizes))}",
                "arguments": [asdict(tensor) for tensor in program.arguments],
                "result": asdict(result),
            }
        )
        source = self.folder / "sources" / f"{variant.name}.mlir"
        source.write_text(program.render(result))
        reference = self.scratch / f"{variant.name}.so"
        self.compile(source, reference, "cpu")
        expected = array.array("f", Library(reference, cpu=True).evaluate(variant))
        (self.folder / "expected" / variant.name).write_bytes(expected)
        chips = self.options.chips
        return variant, {chip: self.add_library(variant, variant.name, chip) for chip in chips}

    def add_case(self, case: Case) -> dict[str, Any]:
        checked = [self.add_variant(case, sizes) for sizes in case.checked]
        # The simulator could not finish the large shape.
        timed, reports = (
            checked[0] if self.options.simulator else self.add_variant(case, case.timed)
        )
        tunes = case.name in self.options.tune
        return {
            "name": case.name,
            "baselines": case.baselines.split(),
            "checked": [asdict(variant) for variant, _ in checked],
            "timed": asdict(timed),
            "workspace": {chip: report["workspace_bytes"] for chip, report in reports.items()},
            "candidates": {
                chip: self.add_candidates(timed, chip, report) if tunes else []
                for chip, report in reports.items()
            },
        }

    def add_example(self, source: str, compiler: list[str], model: str) -> str:
        examples = ROOT / "docs/examples/runtime"
        name = Path(source).stem
        for chip in self.options.chips:
            folder = self.folder / chip
            self.compile(examples / f"{model}.mlir", folder / f"{model}.so", chip)
            link = [f"-L{folder}", f"-l:{model}.so", "-Wl,-rpath,$ORIGIN"]
            execute(*compiler, f"-I{folder}", examples / source, *link, "-o", folder / name)
        return name

    def build(self) -> None:
        shutil.copytree(HERE / "runner", self.folder, ignore=shutil.ignore_patterns("__pycache__"))
        for name in ["sources", "expected", *self.options.chips]:
            (self.folder / name).mkdir()
        cases = [case for case in CASES if case.name in self.options.only]
        with ThreadPoolExecutor(self.options.jobs) as pool:
            manifest = {
                "chips": self.options.chips,
                "cases": list(pool.map(self.add_case, cases)),
                "examples": [self.add_example(*example) for example in EXAMPLES],
            }
        (self.folder / "manifest.json").write_text(json.dumps(manifest, indent=1))


def parse_options() -> argparse.Namespace:
    names = [case.name for case in CASES]
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("-o", "--output", type=Path, default=ROOT / "build/gpu-bundle")
    add("--memplan", default=ROOT / "build/bin/memplan", help="the compiler")
    add("--chips", nargs="+", default=["sm_90a"], metavar="CHIP")
    add("--only", nargs="+", choices=names, default=names, metavar="CASE")
    add("--tune", nargs="*", choices=names, default=names, metavar="CASE")
    add("--simulator", action="store_true", help="keep bitcode, and time only small shapes")
    add("--jobs", type=int, default=os.cpu_count())
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    output = options.output.resolve()
    is_bundle = all((output / name).is_file() for name in ("manifest.json", "model_library.py"))
    if output.exists() and not is_bundle:
        raise RuntimeError(f"{output} exists, and is not a bundle")

    output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=output.parent) as scratch:
        draft = Path(scratch, "bundle")
        Builder(options, draft, Path(scratch)).build()
        size = sum(file.stat().st_size for file in draft.rglob("*") if file.is_file())
        if size > MAX_BYTES:
            raise RuntimeError(f"the bundle has {size} bytes, over {MAX_BYTES}; name fewer chips")
        if is_bundle:
            shutil.rmtree(output)
        draft.rename(output)
    print(f"wrote {output} ({size / 1e6:.1f} MB); on a CUDA machine: python3 {output.name}/run.py")


if __name__ == "__main__":
    try:
        main()
    except (OSError, RuntimeError) as error:
        sys.exit(f"error: {error}")
