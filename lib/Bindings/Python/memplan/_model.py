"""A compiled model, and calls of it."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from memplan import _native
from memplan._error import Error
from memplan._plan import Plan

DLPACK_CUDA = 2


def flatten(values: Iterable[Any]) -> Iterator[Any]:
    """The leaves of nested tuples, lists and dicts. A dict's are in the order of its keys."""
    for value in values:
        if isinstance(value, dict):
            yield from flatten(value[key] for key in sorted(value))
        elif isinstance(value, list | tuple):
            yield from flatten(value)
        elif value is not None:
            yield value


def to_dtype(name: str) -> Any:
    """NumPy has no bfloat16, so those are given as their bits."""
    return np.dtype("uint16" if name == "bfloat16" else name)


def to_scalar(number: Any, name: str, dtype: str) -> Any:
    try:
        if dtype != "bfloat16" and np.result_type(number, dtype) == dtype:
            return np.asarray(number, dtype)
    except OverflowError:
        pass
    raise Error("type-mismatch", f"'{name}' must be {dtype}, which cannot hold {number!r}")


def wrap_result(result: Any, dtype: str, framework: str) -> Any:
    """Gives a result the kind of array that the arguments had."""
    is_ours = isinstance(result, np.ndarray)
    if framework == "torch":
        torch = sys.modules["torch"]
        tensor = torch.from_numpy(result) if is_ours else torch.from_dlpack(result)
        return tensor.view(torch.bfloat16) if dtype == "bfloat16" else tensor
    if framework == "jaxlib":
        jnp = sys.modules["jax"].numpy
        return jnp.asarray(result.view(jnp.dtype(dtype))) if is_ours else jnp.from_dlpack(result)
    return result


class Entry:
    """One function of a model. `arguments` and `results` hold names, types and shapes."""

    def __init__(self, context: _native.Context, number: int) -> None:
        self._context, self._number = context, number
        self._stream = context.stream()
        self.name, self.arguments, self.results = context.entries()[number]

    def _gather(self, given: tuple[Any, ...], named: dict[str, Any]) -> list[Any]:
        arrays = list(flatten(given))
        names = [name for name, _, _ in self.arguments]
        if named and sorted(named) == sorted(names[len(arrays) :]):
            return arrays + [named[name] for name in names[len(arrays) :]]
        if named or len(arrays) != len(names):
            found = ", ".join([f"{len(arrays)} arrays", *named])
            raise Error("bad-usage", f"'{self.name}' takes ({', '.join(names)}), and got {found}")
        return arrays

    def __call__(self, /, *given: Any, **named: Any) -> Any:
        """Gives one array, or a tuple of them."""
        arrays, framework, on_device = self._gather(given, named), "", False
        for index, array in enumerate(arrays):
            if isinstance(array, np.ndarray):
                # The type that ml_dtypes adds crosses only as its bits.
                if array.dtype.kind == "V" and array.dtype.name == self.arguments[index][1]:
                    arrays[index] = array.view(np.uint16)
                continue
            if isinstance(array, np.generic):
                arrays[index] = np.asarray(array)
            elif isinstance(array, int | float):
                arrays[index] = to_scalar(array, *self.arguments[index][:2])
            else:
                framework = type(array).__module__.partition(".")[0]
                if getattr(array, "requires_grad", False):
                    arrays[index] = array = array.detach()
                if self._stream and hasattr(array, "__dlpack_device__"):
                    if array.__dlpack_device__()[0] != DLPACK_CUDA:
                        continue
                    # This makes our stream wait for the caller's.
                    arrays[index], on_device = array.__dlpack__(stream=self._stream), True
        results = self._context.call(self._number, arrays, on_device)
        if framework:
            results = [
                wrap_result(result, dtype, framework)
                for result, (_, dtype, _) in zip(results, self.results, strict=True)
            ]
        return results[0] if len(results) == 1 else tuple(results)

    def workspace_bytes(self, *sizes: int) -> int:
        """The workspace for one size of each of the arguments' dynamic dimensions."""
        return self._context.workspace_bytes(self.name, sizes)


class Model:
    """Calling it runs its first entry, and `model["decode"]` is another. All share its state."""

    def __init__(self, executable: _native.Executable, threads: int, plan: Plan | None) -> None:
        self._executable = executable
        self._context = _native.Context(executable, threads)
        #: None for a model that was loaded from a library.
        self.plan = plan
        count = len(self._context.entries())
        entries = [Entry(self._context, number) for number in range(count)]
        self._first = entries[0]
        self.entries: Mapping[str, Entry] = {entry.name: entry for entry in entries}

    def __call__(self, /, *given: Any, **named: Any) -> Any:
        return self._first(*given, **named)

    def __getitem__(self, name: str) -> Entry:
        if name not in self.entries:
            raise Error("bad-usage", f"the model has no entry '{name}', only {list(self.entries)}")
        return self.entries[name]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a shared library and its C header, as `memplan compile` does."""
        self._executable.save(os.fspath(path))

    def read_state(self) -> dict[str, Any]:
        """A copy of each variable, by its name."""
        state = {}
        for name, dtype, shape in self._context.variables():
            state[name] = np.empty(shape, to_dtype(dtype))
            self._context.read_state(name, state[name].reshape(-1).view(np.uint8))
        return state

    def write_state(self, state: Mapping[str, Any]) -> None:
        """Sets the variables that are named, or none of them."""
        known = {name: (to_dtype(dtype), shape) for name, dtype, shape in self._context.variables()}
        arrays = {name: np.asarray(value, order="C") for name, value in state.items()}
        for name, array in arrays.items():
            if name not in known:
                raise Error("bad-usage", f"the model has no variable '{name}'")
            if (array.dtype, list(array.shape)) != known[name]:
                wanted = "{}{}".format(*known[name])
                raise Error("type-mismatch", f"'{name}' must be {wanted}")
        for name, array in arrays.items():
            self._context.write_state(name, array.reshape(-1).view(np.uint8))

    def reset_state(self) -> None:
        """Gives every variable its first value again."""
        self._context.reset_state()
