#!/usr/bin/env python3
"""Measures what gradients need in memory, and what less of it costs.

First the corpus's gradients beside XLA's temporaries, and then a transformer's on one thread,
beside PyTorch with and without a checkpoint at each layer. Exits 1 if a target is missed.
"""

import itertools
import sys
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from harness import CORPUS, Targets, plan, plot, print_header, print_row
from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils.checkpoint import checkpoint

import memplan

# The temporaries that XLA reports for the CPU, in JAX 0.10.2.
XLA = {"transformer_small_grad": 19_143_680, "transformer_grad": 10_569_695_232}
LAYERS, TOKENS, WIDTH, HEADS = 8, 1024, 256, 4


def bench_corpus(targets: Targets) -> None:
    print_header("model", "plan", "XLA", "workspace", "of XLA", "more multiply-adds", "seconds")
    cases = [(name, f"--shrink={level}") for name in XLA for level in ("free", "max")]
    for name, flag in [*cases, ("transformer_grad", "--capacity=512MiB")]:
        report = plan(CORPUS / f"training/{name}.mlir", flag)
        ours = report["workspace_bytes"]
        extra = report["extra_multiply_adds"] / report["multiply_adds"]
        figures = f"{ours / XLA[name]:.3f}", f"{extra:.1%}", f"{report['seconds']:.1f}"
        print_row(name, f"`{flag}`", XLA[name], ours, *figures)
        most_bytes, most_extra = {
            "--shrink=free": (0.8 * XLA[name], 0),
            "--shrink=max": (1 << 30, 0.2),
        }.get(flag, (512 << 20, 0.35))
        holds = ours <= most_bytes and extra <= most_extra and report["seconds"] < 30
        targets.expect(holds, f"{name} with {flag}")


def run_layer(x: Any, qkv: Any, out: Any, up: Any, down: Any) -> Any:
    norm = partial(torch.nn.functional.layer_norm, normalized_shape=[WIDTH])
    q, k, v = (it.view(TOKENS, HEADS, -1).transpose(0, 1) for it in (norm(x) @ qkv).chunk(3, -1))
    shares = (q @ k.mT / q.shape[-1] ** 0.5).softmax(-1)
    x = x + (shares @ v).transpose(0, 1).flatten(1) @ out
    return x + torch.nn.functional.gelu(norm(x) @ up) @ down


def compute_loss(weights: list[Any], x: Any, layer: Callable[..., Any] = run_layer) -> Any:
    for first in range(0, len(weights), 4):
        x = layer(x, *weights[first : first + 4])
    return x.square().mean()


def measure_peak(work: Callable[[], Any]) -> int:
    """The most bytes that PyTorch holds at once, but for the results, as in a workspace."""
    with torch.profiler.profile(profile_memory=True) as profile:
        results = work()
    events = [it for it in profile.profiler.kineto_results.events() if it.name() == "[memory]"]
    changes = (it.nbytes() for it in sorted(events, key=lambda it: it.start_ns()))
    return int(max(itertools.accumulate(changes)) - sum(it.nbytes for it in results))


def bench_time(targets: Targets) -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    shapes = [(1, 3), (1, 1), (1, 4), (4, 1)] * LAYERS
    weights = [torch.randn(a * WIDTH, b * WIDTH) / (a * WIDTH) ** 0.5 for a, b in shapes]
    x = torch.randn(TOKENS, WIDTH)
    lines: dict[str, list[tuple[float, float]]] = {}
    print_header("gradient", "MiB", "ms")

    def record(line: str, detail: str, size: int, work: Callable[[], Any]) -> None:
        time = 1e3 * min(timeit.repeat(work, number=1, repeat=4))
        print_row(line + detail, f"{size / 2**20:.1f}", f"{time:.0f}")
        lines.setdefault(line, []).append((size / 2**20, time))

    def run_eagerly(layer: Callable[..., Any]) -> Any:
        leaves = [it.detach().requires_grad_() for it in weights]
        return torch.autograd.grad(compute_loss(leaves, x, layer), leaves)

    checkpointed = partial(checkpoint, run_layer, use_reentrant=False)
    for line, layer in (("PyTorch", run_layer), ("PyTorch, checkpoints", checkpointed)):
        record(line, "", measure_peak(partial(run_eagerly, layer)), partial(run_eagerly, layer))

    expected = run_eagerly(run_layer)
    traced = make_fx(torch.func.grad(lambda weights, x: compute_loss(weights, x)))(weights, x)
    gradient = torch.export.export(traced, (weights, x))
    for option, value in [("shrink", it) for it in ("none", "free", "max")] + [
        ("capacity", f"{size}MiB") for size in (96, 32)
    ]:
        run = memplan.compile(gradient, target="cpu", threads=1, **{option: value})
        assert run.plan
        record("MemPlan", f", {option}={value}", run.plan.workspace_bytes, partial(run, weights, x))
        for ours, theirs in zip(run(weights, x), expected, strict=True):
            targets.expect((ours - theirs).norm() < 1e-4 * theirs.norm(), f"gradients at {value}")
    title = f"{LAYERS} layers, {TOKENS:,} tokens"
    curves = {line: sorted(points) for line, points in lines.items()}
    plot("training", ("MiB", "ms"), curves, title=title, xlim=(0, None), ylim=(0, None))


def main() -> int:
    targets = Targets()
    if CORPUS.is_dir():
        bench_corpus(targets)
    bench_time(targets)
    return targets.finish()


if __name__ == "__main__":
    sys.exit(main())
