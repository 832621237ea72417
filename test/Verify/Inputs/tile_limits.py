"""Finds the smallest shared pool that a program tiles in, and tries each limit on both sides."""

import bisect
import re
import subprocess
import sys
from pathlib import Path


def place(rules, options=""):
    program = Path(sys.argv[1]).read_text().replace("RULES", rules)
    command = ["memplan-opt", f"--memplan-place=target=sm_80 shrink=none {options}"]
    done = subprocess.run(command, input=program, capture_output=True, text=True)
    return re.search(r"error: (.*)", done.stderr)[1] if done.returncode else "accepted"


def fits(lines):
    return place(f"capacity {lines * 64}") == "accepted"


size = 64 * bisect.bisect_left(range(256), True, key=fits)
roomy = f"capacity {size + 64}"
for describe in [
    lambda past: (f"{roomy} base {0 - past}",),
    lambda past: (f"{roomy} granule {1 - past}",),
    lambda past: (f"{roomy} base {2**63 - 16 - size + past}",),
    lambda past: (f"{roomy} format #memplan.address_format<max = {size - past}>",),
    lambda past: (f"capacity {size - past}",),
    lambda past: (roomy, f"capacity={16384 - past}"),
]:
    print(f"{place(*describe(0))}, then {place(*describe(1))}")
