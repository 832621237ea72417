#!/usr/bin/env python3
"""Measures what the Python package costs: the time of a call, and the memory of compiling.

Prints a Markdown table. Exits 1 if a target is missed.
"""

import resource
import sys
import timeit

import timm
import torch
from harness import Targets, print_header, print_row

import memplan

CALLS = 20_000


def get_peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss << 10


def main() -> int:
    targets = Targets()
    print_header("what", "figure")
    x = torch.ones(4)
    run = memplan.compile(torch.nn.ReLU(), (x,), target="cpu", threads=1)
    for kind, given in (("a NumPy array", x.numpy()), ("a PyTorch tensor", x)):
        least = (
            min(timeit.repeat("run(given)", number=CALLS, globals={"run": run, "given": given}))
            / CALLS
        )
        print_row(f"a whole call of a tiny model, on {kind}", f"{least * 1e6:.1f} µs")
        targets.expect(least < 20e-6, "a call in 20 microseconds")

    model, image = timm.create_model("resnet50").eval(), torch.randn(1, 3, 224, 224)
    weights = sum(it.nbytes for it in model.parameters())
    torch.export.export(model, (image,))
    held = get_peak_bytes()
    memplan.compile(model, (image,), target="cpu")
    share = (get_peak_bytes() - held) / weights
    print_row("compiling ResNet-50, beyond what PyTorch holds", f"{share:.1f} times its weights")
    targets.expect(share < 3, "compiling in three times the weights")
    return targets.finish()


if __name__ == "__main__":
    sys.exit(main())
