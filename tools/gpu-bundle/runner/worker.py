"""Checks or times one case, in a process of its own, since a fault ruins a CUDA context.

usage: worker.py check|time CHIP CASE

Prints one line of JSON.
"""

import json
import os
import sys
from pathlib import Path
from typing import Any

from baselines import BASELINES, Bench, measure
from model_library import Library, Variant, relative_error
from vendor import UnavailableError

HERE = Path(__file__).resolve().parent
# How much of a large result is compared with the baseline's, at each end.
SAMPLE_BYTES = 1 << 18


def check(chip: str, case: dict[str, Any]) -> dict[str, Any]:
    errors = []
    for variant in map(Variant.from_json, case["checked"]):
        library = Library(HERE / chip / f"{variant.name}.so")
        expected = (HERE / "expected" / variant.name).read_bytes()
        errors.append(relative_error(library.evaluate(variant), expected))
    return {"error": max(errors), "device": library.get_device_name()}


def time(chip: str, case: dict[str, Any]) -> dict[str, Any]:
    variant = Variant.from_json(case["timed"])
    library = Library(HERE / chip / f"{variant.name}.so")
    *arguments, result = library.bind(variant)
    report: dict[str, Any] = {"seconds": measure(library.run, library.wait)}
    if "MEMPLAN_DRIVER" in os.environ and case["baseline"] != "copy":
        return report | {"baseline": "needs a GPU"}
    try:
        baseline = BASELINES[case["baseline"]](Bench(library, variant, arguments))
    except UnavailableError as error:
        return report | {"baseline": str(error)}

    report |= {"baseline": baseline.name, "baseline_seconds": baseline.seconds}
    if baseline.result:
        both = (library.download(each, variant.result.size) for each in (result, baseline.result))
        report["difference"] = relative_error(
            *(data[:SAMPLE_BYTES] + data[-SAMPLE_BYTES:] for data in both)
        )
    return report


def main(action: str, chip: str, name: str) -> None:
    cases = json.loads((HERE / "manifest.json").read_text())["cases"]
    case = next(case for case in cases if case["name"] == name)
    print(json.dumps({"check": check, "time": time}[action](chip, case)))


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    try:
        main(*sys.argv[1:])
    except RuntimeError as error:
        sys.exit(str(error))
