"""Works a JSON report's figures out again from its buffers, and fails if any differs."""

import json
import sys
from pathlib import Path

plan = json.loads(Path(sys.argv[1]).read_text())
shared = {}
for pool in plan["pools"]:
    timed = [buffer for buffer in pool["buffers"] if buffer["live"]]
    assert pool["peak"] == max(buffer["offset"] + buffer["reserved"] for buffer in timed)
    assert pool["peak"] == pool["live_bound"] + sum(pool["excess"].values())
    for step, load in pool["load"]:
        covered = set()
        for buffer in timed:
            if any(begin <= step < end for begin, end in buffer["live"]):
                covered.update(range(buffer["offset"], buffer["offset"] + buffer["reserved"]))
        assert load == len(covered), (pool["function"], step)
    assert pool["live_bound"] == max(load for _, load in pool["load"])
    shared[pool["function"]] = pool["peak"]

assert plan["workspace_bytes"] == plan["pools"][0]["peak"]
for kernel in plan["kernels"]:
    assert kernel["shared_bytes"] == shared.get(kernel["name"], 0)
