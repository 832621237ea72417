"""Runs a compiled model through its C API, on seeded inputs."""

import ctypes
import math
import random
import struct
from collections.abc import Sequence
from ctypes import byref, c_char_p, c_size_t, c_void_p
from dataclasses import dataclass
from pathlib import Path
from typing import Any

DEVICE_MEMORY, PAGEABLE_MEMORY = 0, 2
# Inputs repeat after this many elements. A prime, so that rows differ.
PERIOD = 65521
SAMPLE_SIZE = 1 << 13


@dataclass(frozen=True)
class Array:
    shape: list[int]
    element: str
    limit: int
    scale: float

    @property
    def size(self) -> int:
        return math.prod(self.shape) * (2 if self.element.endswith("16") else 4)

    def generate(self, seed: int) -> bytes:
        """Floats of a magnitude up to the scale, or integers below the limit."""
        count = min(math.prod(self.shape), PERIOD)
        # Only random() is sure to give the same values in every Python.
        draw = random.Random(seed).random
        if self.element == "i32":
            period = struct.pack(f"{count}i", *(int(draw() * self.limit) for _ in range(count)))
        else:
            code = "e" if self.element == "f16" else "f"
            numbers = ((draw() * 2 - 1) * self.scale for _ in range(count))
            period = struct.pack(f"{count}{code}", *numbers)
        if self.element == "bf16":
            period = memoryview(period).cast("H")[1::2].tobytes()
        return (period * -(-self.size // len(period)))[: self.size]


@dataclass(frozen=True)
class Variant:
    """A case at one set of sizes."""

    name: str
    arguments: list[Array]
    result: Array

    @staticmethod
    def from_json(entry: dict[str, Any]) -> "Variant":
        *arguments, result = (
            Array(list(array["shape"]), array["element"], array["limit"], array["scale"])
            for array in [*entry["arguments"], entry["result"]]
        )
        return Variant(entry["name"], arguments, result)


def choose_places(count: int) -> list[int]:
    """The elements of a result that are compared: all of a small one."""
    if count <= 8 * SAMPLE_SIZE:
        return list(range(count))
    draw = random.Random(0).random
    return [0, count - 1, *(int(draw() * count) for _ in range(SAMPLE_SIZE))]


def take_sample(result: bytes) -> list[float]:
    numbers = memoryview(result).cast("f")
    return [numbers[place] for place in choose_places(len(numbers))]


def relative_error(got: Sequence[float], wanted: Sequence[float]) -> float:
    """The largest difference, over the largest expected value."""
    differences = [abs(x - y) for x, y in zip(got, wanted, strict=True)]
    if any(map(math.isnan, differences)):
        return math.inf
    return max(differences) / max(map(abs, wanted))


class Library:
    """One context of one model. Its handles last as long as the process."""

    def __init__(self, path: Path, cpu: bool = False) -> None:
        self.api = ctypes.CDLL(str(path))
        self.api.memplanErrorMessage.restype = c_char_p
        self.api.memplanDeviceName.restype = c_char_p
        if cpu:
            self.device = self.create("DeviceOpenCpu")
        else:
            self.device = self.create("DeviceOpenCuda", 0, None)
        model = self.create("ModelLoad", self.device, self.api.memplanProgram, None)
        self.context = self.create("ContextCreate", model, None)

    def get_pointer(self, name: str, *arguments: object) -> c_void_p:
        function = getattr(self.api, "memplan" + name)
        function.restype = c_void_p
        return c_void_p(function(*arguments))

    def call(self, name: str, *arguments: object) -> None:
        if error := self.get_pointer(name, *arguments):
            raise RuntimeError(self.api.memplanErrorMessage(error).decode())

    def create(self, name: str, *arguments: object) -> c_void_p:
        handle = c_void_p()
        self.call(name, *arguments, byref(handle))
        return handle

    def get_device_name(self) -> str:
        return str(self.api.memplanDeviceName(self.device).decode())

    def allocate(self, size: int, memory: int = DEVICE_MEMORY) -> c_void_p:
        return self.create("BufferAllocate", self.device, memory, c_size_t(size), c_size_t(512))

    def get_address(self, buffer: c_void_p) -> c_void_p:
        return self.get_pointer("BufferDeviceAddress", buffer)

    def copy(self, target: c_void_p, source: c_void_p, size: int) -> None:
        self.call("ContextCopy", self.context, target, source, c_size_t(size))

    def upload(self, data: bytes) -> c_void_p:
        host, buffer = self.allocate(len(data), PAGEABLE_MEMORY), self.allocate(len(data))
        ctypes.memmove(self.get_pointer("BufferHostData", host), data, len(data))
        self.copy(buffer, host, len(data))
        self.get_pointer("BufferDestroy", host)
        return buffer

    def download(self, buffer: c_void_p, size: int) -> bytes:
        host = self.allocate(size, PAGEABLE_MEMORY)
        self.copy(host, buffer, size)
        self.wait()
        data = ctypes.string_at(self.get_pointer("BufferHostData", host), size)
        self.get_pointer("BufferDestroy", host)
        return data

    def bind(self, variant: Variant) -> c_void_p:
        """Returns the result's buffer, which starts as NaNs."""
        buffers = [
            self.upload(array.generate(seed)) for seed, array in enumerate(variant.arguments)
        ]
        for index, buffer in enumerate(buffers):
            self.call(
                "ContextBindArgument", self.context, c_size_t(index), buffer, None, c_size_t(0)
            )
        result = self.upload(b"\xff" * variant.result.size)
        self.call("ContextBindResult", self.context, c_size_t(0), result)
        return result

    def run(self) -> None:
        self.call("ContextRun", self.context, None, c_size_t(0), None)

    def wait(self) -> None:
        self.call("ContextWait", self.context)

    def evaluate(self, variant: Variant) -> list[float]:
        """A sample of the result."""
        result = self.bind(variant)
        # The second run starts from what the first left in the workspace.
        self.run()
        self.run()
        return take_sample(self.download(result, variant.result.size))
