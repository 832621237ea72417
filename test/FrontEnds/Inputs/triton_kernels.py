"""Compiles kernels with Triton, which needs no GPU, and runs them in the simulator."""

import re
import struct
import subprocess
import sys
import unittest
from pathlib import Path

import numpy as np
import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget


@triton.jit
def product(a, b, c, depth: tl.constexpr, turned: tl.constexpr):
    rows = tl.program_id(0) * 128 + tl.arange(0, 128)
    columns, steps = tl.arange(0, 128), tl.arange(0, 64)
    sums = tl.zeros((128, 128), tl.float32)
    for first in range(0, depth, 64):
        left = tl.load(a + rows[:, None] * depth + first + steps[None, :])
        if turned:
            right = tl.load(b + columns[None, :] * depth + first + steps[:, None])
        else:
            right = tl.load(b + (first + steps[:, None]) * 128 + columns[None, :])
        sums = tl.dot(left, right, sums)
    tl.store(c + rows[:, None] * 128 + columns[None, :], sums.to(c.dtype.element_ty))


@triton.jit
def attention(q, k, v, o, length: tl.constexpr):
    square = tl.arange(0, 64)[:, None] * 64 + tl.arange(0, 64)[None, :]
    own = tl.program_id(0) * 4096 + square
    queries = tl.load(q + own)
    largest, total = tl.full((64,), -1024.0, tl.float32), tl.zeros((64,), tl.float32)
    sums = tl.zeros((64, 64), tl.float32)
    for first in range(0, length * 64, 4096):
        scores = tl.dot(queries, tl.trans(tl.load(k + first + square)))
        newest = tl.maximum(largest, tl.max(scores, 1))
        weights, factor = tl.exp(scores - newest[:, None]), tl.exp(largest - newest)
        total, largest = total * factor + tl.sum(weights, 1), newest
        sums = tl.dot(weights.to(tl.float16), tl.load(v + first + square), sums * factor[:, None])
    tl.store(o + own, (sums / total[:, None]).to(tl.float16))


def to_hex(match):
    """Triton's LLVM is newer, and spells floats in ways that ours does not read."""
    text = match[0]
    single = bytes.fromhex(text[3:]) if text[0] == "f" else struct.pack(">f", float(text))
    return "0x" + struct.pack(">d", *struct.unpack(">f", single)).hex()


class Kernel:
    def __init__(self, function, inputs, expected, **constants):
        self.name, self.inputs, self.expected = function.__name__, inputs, expected
        self.element = f"f{8 * inputs[0].itemsize}"
        names = function.arg_names[: len(inputs) + 1]
        types = dict.fromkeys(names, f"*fp{self.element[1:]}") | dict.fromkeys(
            constants, "constexpr"
        )
        aligned = {(index,): [["tt.divisibility", 16]] for index in range(len(names))}
        source = triton.compiler.ASTSource(function, types, constants, aligned)
        built = triton.compile(source, GPUTarget("cuda", 90, 32), {"num_stages": 3})
        self.code = 'target triple = "nvptx64-nvidia-cuda"\n'
        self.code += re.sub(r"-?\d\.\d+e[-+]\d+|f0x\w{8}\b", to_hex, built.asm["llir"])
        self.shared = built.metadata.shared

    def write_host(self):
        arrays = *self.inputs, self.expected
        types = [f"memref<{it.shape[0]}x{it.shape[1]}x{self.element}>" for it in arrays]
        values = [f"%a{index}: {kind}" for index, kind in enumerate(types)]
        # Triton adds two pointers to scratch that these kernels do not use.
        passed = [*values, "%x: memref<1xi8>", "%y: memref<1xi8>"]
        declared = (f'{it} {{memplan.access = "readwrite"}}' for it in passed)
        Path("host.mlir").write_text(f"""module attributes {{gpu.container_module}} {{
          gpu.module @triton {{
            gpu.func @{self.name}({", ".join(declared)}) kernel
                attributes {{memplan.source = "kernel.ll"}} {{ gpu.return }}
          }}
          func.func @main({", ".join(values[:-1])}) -> {types[-1]} {{
            %c1 = arith.constant 1 : index
            %c2 = arith.constant 2 : index
            %c128 = arith.constant 128 : index
            %shared = arith.constant {self.shared} : i32
            %x = memref.alloc() : memref<1xi8>
            %y = memref.alloc() : memref<1xi8>
            %a{len(self.inputs)} = memref.alloc() : {types[-1]}
            gpu.launch_func @triton::@{self.name} blocks in (%c2, %c1, %c1)
                threads in (%c128, %c1, %c1) dynamic_shared_memory_size %shared
                args({", ".join(passed)})
            return %a{len(self.inputs)} : {types[-1]}
          }}
        }}""")

    def run(self, pattern="", replacement=""):
        """`right`, `wrong`, or the error."""
        code = re.sub(pattern, replacement, self.code)
        assert "wgmma.mma_async" in code and (code != self.code) == bool(pattern)
        Path("kernel.ll").write_text(code)
        self.write_host()
        command = ["memplan", "run", "host.mlir", "--device=sim", "--target=sm_90a"]
        for index, array in enumerate(self.inputs):
            np.save(f"{index}.npy", array)
            command.append(f"--input={index}.npy")
        done = subprocess.run([*command, "--output=y.npy"], capture_output=True, text=True)
        if done.returncode:
            return done.stderr
        error = np.linalg.norm(np.load("y.npy") - self.expected) / np.linalg.norm(self.expected)
        return "right" if error < 2e-3 else "wrong"


def draw(rows, columns, kind=np.float16):
    return np.random.default_rng([rows, columns]).uniform(-1, 1, (rows, columns)).astype(kind)


class Triton(unittest.TestCase):
    def test_products(self):
        for kind, turned in ((np.float16, False), (np.float16, True), (np.float32, True)):
            a, b = draw(256, 320, kind), draw(320, 128, kind)
            inputs = a, b.T.copy() if turned else b
            kernel = Kernel(product, inputs, a.astype(float) @ b, depth=320, turned=turned)
            self.assertEqual(kernel.run(), "right")

    def test_mutants_of_a_product(self):
        a, b = draw(256, 320), draw(320, 128)
        kernel = Kernel(product, (a, b), a.astype(float) @ b, depth=320, turned=False)
        for pattern, replacement, outcome in (
            ("1, 1, 0, 1;", "1, -1, 0, 1;", "wrong"),
            ("1, 1, 0, 1;", "1, 1, 0, 0;", "wrong|error"),
            (r".*call.*wgmma\.fence.*", "", "missing-barrier"),
            (r".*call.*wgmma\.commit_group.*", "", "missing-(wait|barrier)"),
            (r"wgmma\.wait_group\.sync\.aligned \d", "wgmma.wait_group.sync.aligned 7", "missing-"),
            (r".*call.*cp\.async\.wait\.group.*", "", "missing-wait"),
        ):
            self.assertRegex(kernel.run(pattern, replacement), outcome, pattern)

    def test_attention(self):
        q, k, v = draw(128, 64), draw(192, 64), draw(193, 64)[1:]
        weights = np.exp(q.astype(float) @ k.T)
        kernel = Kernel(attention, (q, k, v), weights / weights.sum(1)[:, None] @ v, length=192)
        self.assertEqual(kernel.run(), "right")
        swapped = r"\}, \{(\$\d+),(\$\d+),(\$\d+),", r"}, {\1,\3,\2,"
        self.assertEqual(kernel.run(*swapped), "wrong")


sys.exit(unittest.main())
