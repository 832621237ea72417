#!/usr/bin/env python3
"""Measures the bytes that a plan moves between DRAM and a scratchpad, beside Vela's.

Prints Markdown tables. Exits 1 if a target is missed.
"""

import csv
import json
import math
import sys
import tempfile
from pathlib import Path
from typing import Any

from harness import CORPUS, Targets, plan, plot, print_header, print_row, require_corpus

# Vela 5.2's own estimates for MobileNetV2, by KiB of SRAM: Ethos-U85-256, dedicated SRAM.
VELA = {64: 22_128_568, 128: 13_246_968, 256: 7_242_072, 384: 6_138_168, 512: 6_619_768}
SIDE = 2048
MOST_SECONDS = 60


def plan_for_sram(model: Path, kibibytes: int, *flags: str) -> dict[str, Any]:
    sram = {"name": "sram", "space": 1, "granule": 16, "capacity": f"{kibibytes}KiB"}
    chip = {
        "pools": [{"name": "dram", "granule": 16}, sram],
        "compute": ["sram"],
        "dma": {"bytes_per_cycle": 8, "latency": 100},
    }
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        json.dump(chip, file)
        file.flush()
        return plan(model, f"--target={file.name}", *flags)


def bench_mobilenet(targets: Targets) -> None:
    print_header("SRAM, KiB", "Vela", "MemPlan", "of Vela", "of the least")
    moved: dict[int, int] = {}
    for size, theirs in VELA.items():
        report = plan_for_sram(CORPUS / "tiny/mnv2_int8.mlirbc", size)
        ours, least = report["transferred_bytes"], report["least_transferred_bytes"]
        print_row(size, theirs, ours, f"{ours / theirs:.2f}", f"{ours / least:.2f}")
        targets.expect(size > 256 or 2 * ours <= theirs, f"half of Vela's bytes at {size} KiB")
        targets.expect(report["extra_multiply_adds"] == 0, "no extra multiply-adds")
        targets.expect(ours <= min(moved.values(), default=ours), "a larger SRAM moves no more")
        moved[size] = ours
    lines = {"Vela": VELA, "MemPlan": moved}
    plot(
        "scratchpad",
        ("SRAM, KiB", "MB to and from DRAM"),
        {name: [(size, it / 1e6) for size, it in line.items()] for name, line in lines.items()},
        title="MobileNetV2, int8",
        ylim=(0, None),
    )


def bench_product(targets: Targets) -> None:
    kind = f"memref<{SIDE}x{SIDE}xf32>"
    with tempfile.NamedTemporaryFile("w", suffix=".mlir") as file:
        file.write(f"func.func @main(%a: {kind}, %b: {kind}, %c: {kind}) {{\n")
        file.write(f"linalg.matmul ins(%a, %b : {kind}, {kind}) outs(%c : {kind})\nreturn\n}}\n")
        file.flush()
        elements = plan_for_sram(Path(file.name), 256)["transferred_bytes"] // 4
    bound = round(2 * SIDE**3 / math.sqrt((256 << 10) / 4))
    print_header("product", "lower bound, elements", "moved", "ratio")
    print_row(f"{SIDE}^3, f32, in 256 KiB", bound, elements, f"{elements / bound:.2f}")
    targets.expect(elements <= 1.5 * bound, "1.5 times the product's lower bound")


def bench_corpus(targets: Targets) -> None:
    with (CORPUS / "models/targets.tsv").open(newline="") as file:
        entries = {row["model"]: row["entry"] for row in csv.DictReader(file, delimiter="\t")}
    print_header("model", "moved, 256 KiB", "seconds", "moved, 4 MiB", "seconds")
    for folder in ("models", "tiny", "long"):
        for model in sorted((CORPUS / folder).glob("*.mlir*")):
            if "dyn" in model.stem:
                continue
            flags = [f"--entry={entries[model.stem]}"] if model.stem in entries else []
            cells: list[str | int] = []
            for size in (256, 4096):
                report = plan_for_sram(model, size, *flags)
                cells += [report["transferred_bytes"], f"{report['seconds']:.1f}"]
                targets.expect(report["seconds"] < MOST_SECONDS, f"{model.stem} within a minute")
            print_row(model.stem, *cells)


def main() -> int:
    require_corpus()
    targets = Targets()
    for bench in (bench_mobilenet, bench_product, bench_corpus):
        bench(targets)
    return targets.finish()


if __name__ == "__main__":
    sys.exit(main())
