"""Checks or times one case, in a process of its own, since a fault ruins a CUDA context.

usage: worker.py check CHIP CASE
       worker.py time CHIP CASE LIBRARY
       worker.py baseline CHIP CASE BASELINE

Prints one line of JSON.
"""

import array
import json
import os
import sys
from pathlib import Path
from typing import Any

from baselines import measure, time_copy, time_pytorch
from model_library import Library, Variant, relative_error

HERE = Path(__file__).resolve().parent


def compare(variant: Variant, sample: list[float]) -> float:
    return relative_error(sample, array.array("f", (HERE / "expected" / variant.name).read_bytes()))


def check(chip: str, case: dict[str, Any]) -> dict[str, Any]:
    errors = []
    for variant in map(Variant.from_json, case["checked"]):
        library = Library(HERE / chip / f"{variant.name}.so")
        errors.append(compare(variant, library.evaluate(variant)))
    return {"error": max(errors), "device": library.get_device_name()}


def time(chip: str, case: dict[str, Any], name: str) -> dict[str, Any]:
    variant = Variant.from_json(case["timed"])
    library = Library(HERE / chip / f"{name}.so")
    error = compare(variant, library.evaluate(variant))
    return {"error": error, "seconds": measure(library.run, library.wait)}


def baseline(chip: str, case: dict[str, Any], name: str) -> dict[str, Any]:
    variant = Variant.from_json(case["timed"])
    if name == "copy":
        timed = time_copy(Library(HERE / chip / f"{variant.name}.so"), variant)
    else:
        timed = time_pytorch(name, variant, "cpu" if "MEMPLAN_DRIVER" in os.environ else "cuda")
    error = compare(variant, timed.sample) if timed.sample else 0
    return {"error": error, "seconds": timed.seconds, "bytes": timed.temporary_bytes}


def main(action: str, chip: str, name: str, *rest: str) -> None:
    cases = json.loads((HERE / "manifest.json").read_text())["cases"]
    case = next(case for case in cases if case["name"] == name)
    if action == "check":
        print(json.dumps(check(chip, case)))
    else:
        print(json.dumps({"time": time, "baseline": baseline}[action](chip, case, *rest)))


if __name__ == "__main__":
    if len(sys.argv) not in (4, 5):
        sys.exit(__doc__)
    try:
        main(*sys.argv[1:])
    except RuntimeError as error:
        sys.exit(str(error))
