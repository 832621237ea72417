"""What users run today, timed on a case's inputs: PyTorch with its defaults, or a device copy."""

import importlib
import math
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from model_library import Library, Variant, choose_places

Action = Callable[[], object]
BATCH_SECONDS = 0.05
TYPES = {"f32": "float32", "f16": "float16", "bf16": "bfloat16"}


def measure(enqueue: Action, wait: Action) -> float:
    """Seconds for one call: the median of five batches, queued back to back, after a warm-up."""

    def time_batch(count: int) -> float:
        start = time.perf_counter()
        for _ in range(count):
            enqueue()
        wait()
        return (time.perf_counter() - start) / count

    time_batch(1)
    count = min(math.ceil(BATCH_SECONDS / time_batch(2)), 500)
    return statistics.median(time_batch(count) for _ in range(5))


@dataclass
class Baseline:
    seconds: float
    # Of its result, if that should equal the case's.
    sample: list[float] | None = None
    # Its peak of device memory, beside the arguments and the result.
    temporary_bytes: int | None = None


def time_copy(library: Library, variant: Variant) -> Baseline:
    """Moves as many bytes as the case's arguments and result have: half in, half out."""
    half = sum(array.size for array in [*variant.arguments, variant.result]) // 2
    target, source = library.allocate(half), library.upload(b"\x5a" * half)
    return Baseline(measure(lambda: library.copy(target, source, half), library.wait))


def convolve(torch: Any, image: Any, weights: Any) -> Any:
    if weights.dim() == 3:
        return torch.conv2d(image, weights[:, None], groups=len(weights))
    return torch.conv2d(image, weights)


def convolve_nhwc(torch: Any, image: Any, weights: Any) -> Any:
    return torch.conv2d(image.permute(0, 3, 1, 2), weights.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)


def attend(torch: Any, queries: Any, keys: Any, values: Any, is_causal: bool = False) -> Any:
    batch = queries[None], keys[None], values[None]
    return torch.nn.functional.scaled_dot_product_attention(*batch, is_causal=is_causal)


def run_mlp(torch: Any, x: Any, up: Any, bias: Any, down: Any) -> Any:
    return torch.addmm(x, torch.addmm(bias, x, up).relu_(), down)


def run_block(torch: Any, x: Any, *weights: Any) -> Any:
    queries, keys, values = [torch.einsum("ic,hcd->hid", x, each) for each in weights[:3]]
    heads = attend(torch, queries, keys, values, is_causal=True)[0]
    mixed = torch.einsum("hid,hdc->ic", heads, weights[3])
    return run_mlp(torch, mixed + x, *weights[4:])


MODELS: dict[str, Callable[..., Any]] = {
    "cublas": lambda _, lhs, rhs: lhs @ rhs,
    "cublas-nt": lambda _, lhs, rhs: lhs @ rhs.mT,
    "cudnn": convolve,
    "cudnn-nhwc": convolve_nhwc,
    "sdpa": attend,
    "sdpa-causal": partial(attend, is_causal=True),
    "mlp": run_mlp,
    "block": run_block,
}


def time_pytorch(name: str, variant: Variant, device: str) -> Baseline:
    """`name` is one of MODELS, and may end in `-compiled`."""
    torch = importlib.import_module("torch")
    model = partial(MODELS[name.removesuffix("-compiled")], torch)
    if name.endswith("-compiled"):
        model = torch.compile(model)
    tensors = [
        torch.frombuffer(
            bytearray(array.generate(seed)), dtype=getattr(torch, TYPES[array.element])
        )
        .reshape(array.shape)
        .to(device)
        for seed, array in enumerate(variant.arguments)
    ]
    with torch.no_grad():
        baseline = Baseline(measure(lambda: model(*tensors), getattr(torch, device).synchronize))
        if device == "cuda":
            torch.cuda.reset_peak_memory_stats()
        result = model(*tensors)
        if device == "cuda":
            peak = torch.cuda.max_memory_allocated()
            baseline.temporary_bytes = peak - torch.cuda.memory_allocated()
    baseline.sample = result.flatten()[choose_places(result.numel())].float().tolist()
    return baseline
