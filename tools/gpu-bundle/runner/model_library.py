"""Runs a compiled model through its C API, on seeded inputs."""

import ctypes
import math
import random
import struct
from ctypes import byref, c_char_p, c_size_t, c_void_p
from dataclasses import dataclass
from pathlib import Path
from typing import Any

DEVICE_MEMORY, PAGEABLE_MEMORY = 0, 2
# Inputs repeat after this many elements. A prime, so that rows differ.
PERIOD = 65521


@dataclass(frozen=True)
class Array:
    shape: list[int]
    element: str
    limit: int

    @property
    def size(self) -> int:
        return math.prod(self.shape) * (2 if self.element.endswith("16") else 4)

    def generate(self, seed: int) -> bytes:
        """Floats in [-1, 1), or integers below the limit."""
        count = min(math.prod(self.shape), PERIOD)
        # Only random() is sure to give the same values in every Python.
        draw = random.Random(seed).random
        if self.element == "i32":
            period = struct.pack(f"{count}i", *(int(draw() * self.limit) for _ in range(count)))
        else:
            code = "e" if self.element == "f16" else "f"
            period = struct.pack(f"{count}{code}", *(draw() * 2 - 1 for _ in range(count)))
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
            Array(list(array["shape"]), array["element"], array["limit"])
            for array in [*entry["arguments"], entry["result"]]
        )
        return Variant(entry["name"], arguments, result)


def relative_error(actual: bytes, expected: bytes) -> float:
    """The largest difference between two f32 arrays, over the largest expected value."""
    got, wanted = memoryview(actual).cast("f"), memoryview(expected).cast("f")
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

    def bind(self, variant: Variant) -> list[c_void_p]:
        """Returns the arguments' buffers, then the result's, which starts as NaNs."""
        buffers = [
            self.upload(array.generate(seed)) for seed, array in enumerate(variant.arguments)
        ]
        for index, buffer in enumerate(buffers):
            self.call(
                "ContextBindArgument", self.context, c_size_t(index), buffer, None, c_size_t(0)
            )
        result = self.upload(b"\xff" * variant.result.size)
        self.call("ContextBindResult", self.context, c_size_t(0), result)
        return [*buffers, result]

    def run(self) -> None:
        self.call("ContextRun", self.context, None, c_size_t(0), None)

    def wait(self) -> None:
        self.call("ContextWait", self.context)

    def evaluate(self, variant: Variant) -> bytes:
        result = self.bind(variant)[-1]
        # The second run starts from what the first left in the workspace.
        self.run()
        self.run()
        return self.download(result, variant.result.size)
