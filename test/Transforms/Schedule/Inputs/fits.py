"""usage: fits.py KEY MOST MODEL [OPTION]... Fails if that figure of the plan is above MOST."""

import json
import subprocess
import sys
import tempfile

key, most, *words = sys.argv[1:]
with tempfile.NamedTemporaryFile(suffix=".json") as file:
    subprocess.run(["memplan", "plan", *words, f"--report={file.name}"], check=True)
    with open(file.name) as written:
        report = json.load(written)
assert report[key] <= int(most), report[key]
assert not report["unplanned"] and report["extra_multiply_adds"] == 0
