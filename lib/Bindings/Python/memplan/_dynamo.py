"""The back end of `torch.compile(model, backend="memplan")`."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch
from functorch.compile import make_boxed_func
from torch._dynamo.backends.common import aot_autograd

import memplan


def is_tensor(value: Any) -> bool:
    return isinstance(value, torch.Tensor)


class Specialized(torch.nn.Module):
    """A graph at one call's shapes and numbers, which takes and returns only its tensors."""

    def __init__(self, graph: Any, arguments: Sequence[Any], options: dict[str, Any]) -> None:
        super().__init__()
        self.graph = graph
        self.numbers = {index: it for index, it in enumerate(arguments) if not is_tensor(it)}
        with torch._subclasses.FakeTensorMode(allow_non_fake_inputs=True):
            self.others = [it if not is_tensor(it) else ... for it in graph(*arguments)]
        tensors = [it.detach() for it in arguments if is_tensor(it)]
        self.compiled = memplan.compile(self, tensors, **options)

    def forward(self, *tensors: Any) -> list[Any]:
        arguments = list(tensors)
        for index, number in self.numbers.items():
            arguments.insert(index, number)
        return [it for it in self.graph(*arguments) if is_tensor(it)]

    def run(self, arguments: Sequence[Any]) -> list[Any]:
        made = self.compiled(*(it.contiguous() for it in arguments if is_tensor(it)))
        results = iter(made if isinstance(made, tuple) else (made,))
        return [torch.as_tensor(next(results)) if it is ... else it for it in self.others]


def backend(graph: Any, example_inputs: Sequence[Any], options: Any = None) -> Any:
    """Compiles the forward and the backward graph, each once for every set of shapes."""

    def compile_lazily(part: Any, _: Any) -> Callable[..., Any]:
        versions: dict[tuple[Any, ...], Specialized] = {}

        def run(*arguments: Any) -> list[Any]:
            key = tuple(it.shape if is_tensor(it) else it for it in arguments)
            if key not in versions:
                on_gpu = any(it.is_cuda for it in arguments if is_tensor(it))
                chosen = {"device": "cuda" if on_gpu else "cpu"} | (options or {})
                # Autograd's modes belong to this thread, and would disturb an export.
                with ThreadPoolExecutor(1) as other:
                    versions[key] = other.submit(Specialized, part, arguments, chosen).result()
            return versions[key].run(arguments)

        boxed: Callable[..., Any] = make_boxed_func(torch.compiler.disable(run))
        return boxed

    return aot_autograd(fw_compiler=compile_lazily)(graph, example_inputs)
