"""usage: layers.py PROJECT. Prints each use of one folder of lib/ by another that may not."""

import re
import sys
from pathlib import Path

BASE = {"Range", "Solver", "Support", "Runtime", "Simulator"}
IR = BASE | {"Target", "Dialect"}
PLANNER = IR | {"Analysis", "Transforms", "Backend"}
MAY_USE = {
    "Range": set(),
    "Solver": {"Range"},
    "Support": {"Range", "Dialect"},
    "Runtime": {"Range"},
    "Simulator": {"Range", "Runtime"},
    "Target": BASE,
    "Dialect": BASE | {"Target"},
    "Verify": IR - {"Solver"},
    "Report": IR,
    "Analysis": IR,
    "Transforms": IR | {"Analysis"},
    "Backend": PLANNER,
    "Pipelines": PLANNER | {"Verify", "Report"},
    "Compiler": PLANNER | {"Report", "Pipelines"},
    "CAPI": IR | {"Report", "Pipelines", "Compiler"},
    "Bindings": {"Runtime", "CAPI"},
}

lib = Path(sys.argv[1], "lib")
files = sorted(path for path in lib.glob("*/**/*") if path.suffix in (".h", ".cpp", ".txt"))
owners = {
    name: path.relative_to(lib).parts[0]
    for path in files
    for name in re.findall(r"^add_\w*library\((\w+)", path.read_text(), re.M)
}
for path in files:
    own, text = path.relative_to(lib).parts[0], path.read_text()
    used = set(re.findall(r'#include "(?:memplan/)?(\w+)[/.]', text))
    if path.suffix == ".txt":
        used = {owners.get(name) for name in re.findall(r"\w+", text)}
    for other in sorted((used & MAY_USE.keys()) - MAY_USE[own] - {own}):
        print(f"{path.relative_to(lib)} may not use {other}")
    if own == "Transforms" and "NVVM" in text:
        print(f"{path.relative_to(lib)} may not use NVVM")
