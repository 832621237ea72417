"""Runs seeded random programs of one kernel family in the simulator, against the CPU.

usage: shapes.py FAMILY SCRATCH_DIR [COUNT [FIRST_SEED]]
"""

import json
import math
import random
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

# Ones, primes, and multiples of a vector and of a tile.
SIZES = [1, 2, 3, 4, 7, 8, 13, 16, 24, 31, 32, 40, 64, 67, 96, 128, 131]


@dataclass
class Tensor:
    name: str
    shape: list
    element: str

    @property
    def type(self):
        return "tensor<" + "".join(f"{size}x" for size in self.shape) + self.element + ">"


class Program:
    """A function of generic ops. Loops are letters, and subscripts are affine in them."""

    def __init__(self, rng):
        self.rng, self.arguments, self.lines, self.flags = rng, [], [], []

    def define(self, text, shape, element):
        tensor = Tensor(f"%v{len(self.lines)}", list(shape), element)
        self.lines.append(f"{tensor.name} = {text.replace('TYPE', tensor.type)}")
        return tensor

    def argument(self, shape, element="f32"):
        self.arguments.append(Tensor(f"%a{len(self.arguments)}", list(shape), element))
        return self.arguments[-1]

    def operand(self, shape, element="f32"):
        """An argument, or sometimes a slice of one, which is strided and may be misaligned."""
        if "?" in shape or self.rng.random() < 0.75:
            return self.argument(shape, element)
        offsets = [self.rng.choice([0, 1, 4]) for _ in shape]
        whole = self.argument([a + b for a, b in zip(shape, offsets, strict=True)], element)
        text = f"{whole.name}{offsets} {list(shape)} {[1] * len(shape)} : {whole.type} to TYPE"
        return self.define(f"tensor.extract_slice {text}", shape, element)

    def weights(self, shape):
        def nest(sizes):
            if not sizes:
                return f"{self.rng.uniform(-1, 1):.3f}"
            return "[" + ", ".join(nest(sizes[1:]) for _ in range(sizes[0])) + "]"

        return self.define(f"arith.constant dense<{nest(shape)}> : TYPE", shape, "f32")

    def empty(self, shape, element):
        """Every dynamic size is the same."""
        sizes = ""
        if "?" in shape:
            model = next(it for it in self.arguments if "?" in it.shape)
            dim = self.define(f"arith.constant {model.shape.index('?')} : index", [], "")
            size = self.define(f"tensor.dim {model.name}, {dim.name} : {model.type}", [], "")
            sizes = ", ".join([size.name] * shape.count("?"))
        return self.define(f"tensor.empty({sizes}) : TYPE", shape, element)

    def filled(self, shape, element="f32", value="0"):
        literal = value + (".0" if "f" in element else "")
        scalar = self.define(f"arith.constant {literal} : {element}", [], "")
        empty = self.empty(shape, element)
        text = f"ins({scalar.name} : {element}) outs({empty.name} : TYPE) -> TYPE"
        return self.define(f"linalg.fill {text}", shape, element)

    def generic(self, inputs, output, body):
        """Operands are (tensor, subscripts). The body reads %x0, %x1, ... and %out, and sets %r."""
        operands = [*inputs, output]
        loops = sorted(set(re.findall("[a-z]", " ".join(" ".join(it) for _, it in operands))))
        maps = ", ".join(f"affine_map<({','.join(loops)})->({','.join(it)})>" for _, it in operands)
        kinds = ", ".join('"parallel"' if it in output[1] else '"reduction"' for it in loops)
        names, types = (", ".join(getattr(t, it) for t, _ in inputs) for it in ("name", "type"))
        block = "".join(f"%x{i}: {tensor.element}, " for i, (tensor, _) in enumerate(inputs))
        result = output[0]
        return self.define(
            f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}\n"
            f"ins({names} : {types}) outs({result.name} : TYPE) {{\n"
            f"^bb0({block}%out: {result.element}):\n{body}\n"
            f"linalg.yield %r : {result.element} }} -> TYPE",
            result.shape,
            result.element,
        )

    def map(self, inputs, body):
        first, loops = inputs[0]
        return self.generic(inputs, (self.empty(first.shape, first.element), loops), body)

    def maybe_bias(self, tensor, loops):
        if not loops or self.rng.random() < 0.4:
            return tensor
        dim = self.rng.randrange(len(loops))
        bias = self.argument([tensor.shape[dim]], tensor.element)
        body = f"%r = {op('add', tensor.element)} %x0, %x1 : {tensor.element}"
        return self.map([(tensor, loops), (bias, loops[dim])], body)

    def sizes(self, loops, most, choices=SIZES):
        while True:
            sizes = {loop: self.rng.choice(choices) for loop in loops}
            if math.prod(sizes.values()) <= most:
                break
        if self.rng.random() < 0.15:
            loop = self.rng.choice(loops)
            self.flags.append(f"--dynamic-size={sizes[loop]}")
            sizes[loop] = "?"
        return sizes

    def shuffled(self, loops):
        return self.rng.sample(loops, len(loops))

    def text(self, result):
        arguments = ", ".join(f"{it.name}: {it.type}" for it in self.arguments)
        head = f"func.func @main({arguments}) -> {result.type} {{"
        return "\n".join([head, *self.lines, f"return {result.name} : {result.type}", "}\n"])


def op(name, element):
    return f"arith.{name}{'f' if 'f' in element else 'i'}"


def multiply_add(element, total):
    lhs, rhs, text = "%x0", "%x1", ""
    if element != total:
        extend = "arith.extf" if "f" in element else "arith.extsi"
        lhs, rhs = "%w0", "%w1"
        text = "".join(f"%w{i} = {extend} %x{i} : {element} to {total}\n" for i in (0, 1))
    return (
        f"{text}%p = {op('mul', total)} {lhs}, {rhs} : {total}\n"
        f"%r = {op('add', total)} %out, %p : {total}"
    )


def elementwise(p):
    loops = list("abc"[: p.rng.randint(1, 3)])
    sizes = p.sizes(loops, 400_000, [*SIZES, 1031, 300_007])
    element = p.rng.choice(["f32", "f32", "f16", "f64", "i8", "i32"])
    x = p.operand([sizes[it] for it in loops], element)
    some = [it for it in loops if p.rng.random() < 0.6]
    y = p.operand([sizes[it] for it in some], element)
    product = p.map([(x, loops), (y, some)], f"%r = {op('mul', element)} %x0, %x1 : {element}")
    return p.maybe_bias(product, loops)


def transpose(p):
    loops = list("abcd"[: p.rng.randint(2, 4)])
    sizes = p.sizes(loops, 100_000, SIZES[1:])
    element = p.rng.choice(["f32", "f32", "f16", "f64", "i8"])
    order = [*p.shuffled(loops[1:]), "a"]
    x = p.operand([sizes[it] for it in order], element)
    out = p.empty([sizes[it] for it in loops], element)
    body = f"%r = {op('add', element)} %x0, %x0 : {element}"
    return p.maybe_bias(p.generic([(x, order)], (out, loops), body), loops)


def product(p, types):
    element, total = p.rng.choice(types)
    batch = p.rng.choice([[], [], ["b"]])
    sizes = p.sizes(["m", "n", "k"], 3_000_000, [*SIZES[1:], 256, 1031]) | {"b": 3}
    left, right, out = (batch + p.shuffled(list(it)) for it in ("mk", "kn", "mn"))
    inputs = [(p.operand([sizes[i] for i in it], element), it) for it in (left, right)]
    shape = [sizes[it] for it in out]
    start = p.filled(shape, total) if p.rng.random() < 0.7 else p.argument(shape, total)
    return p.maybe_bias(p.generic(inputs, (start, out), multiply_add(element, total)), out)


def contraction(p):
    return product(p, [("f32", "f32")] * 3 + [("f64", "f64"), ("i8", "i32"), ("f32", "f64")])


def tensor_core(p):
    return product(p, [("f16", "f32"), ("bf16", "f32")])


def slide(p, channels, filters):
    """The sizes, and each operand's subscripts, of a two-dimensional window in either layout."""
    sizes = {it: p.rng.choice([1, 2, 5, 8, 13, 33]) for it in "hw"}
    sizes |= {"n": p.rng.choice([1, 2]), "c": p.rng.choice([1, 3, 4, 16, 19])}
    sizes |= {"f": p.rng.choice([2, 8, 35]), "y": p.rng.randint(2, 3), "x": p.rng.randint(1, 4)}
    stride, dilation = p.rng.choice([1, 1, 2]), p.rng.choice([1, 1, 2])
    window = []
    for outer, inner in ("hy", "wx"):
        window.append(f"{outer} * {stride} + {inner} * {dilation}")
        sizes[window[-1]] = (sizes[outer] - 1) * stride + (sizes[inner] - 1) * dilation + 1
    if p.rng.random() < 0.5:
        return (
            sizes,
            ["n", "c", *window],
            [*filters, *channels, *"yx"],
            ["n", *(filters or "c"), *"hw"],
        )
    return sizes, ["n", *window, "c"], [*"yx", *channels, *filters], [*"nhw", *(filters or "c")]


def convolve(p, filters):
    sizes, image, taps, out = slide(p, "c", filters)
    element = p.rng.choice(["f32", "f32", "f16"])
    inputs = [(p.operand([sizes[i] for i in it], element), it) for it in (image, taps)]
    start = p.filled([sizes[it] for it in out])
    return p.maybe_bias(p.generic(inputs, (start, out), multiply_add(element, "f32")), out)


def convolution(p):
    return convolve(p, "f")


def window(p):
    kind = p.rng.choice(["depthwise", "pooling", "filter"])
    if kind == "depthwise":
        return convolve(p, "")
    if kind == "pooling":
        sizes, image, taps, out = slide(p, "", "")
        inputs = [(p.operand([sizes[it] for it in image]), image)]
        inputs.append((p.empty([sizes[it] for it in taps], "f32"), taps))
        start = p.filled([sizes[it] for it in out], value="-9")
        return p.generic(inputs, (start, out), "%r = arith.maximumf %out, %x0 : f32")
    length, count = p.rng.choice([5, 100, 2003]), p.rng.choice([3, 16, 53, 257])
    taps = p.weights([count]) if p.rng.random() < 0.5 else p.operand([count])
    inputs = [(p.operand([length + count - 1]), ["i + k"]), (taps, "k")]
    return p.generic(inputs, (p.filled([length]), "i"), multiply_add("f32", "f32"))


def reduction(p):
    loops = list("abc"[: p.rng.randint(1, 3)])
    sizes = p.sizes(loops, 600_000, [*SIZES[1:], 1024, 4099, 140_000])
    kept = [it for it in loops[: p.rng.choice([-1, 3])] if it != "b" and p.rng.random() < 0.6]
    kept = kept[:-1] if kept == loops else kept
    element, combine = p.rng.choice(
        [("f32", "addf"), ("f32", "maximumf"), ("f64", "addf"), ("i32", "xori"), ("i8", "maxsi")]
    )
    inputs = [(p.operand([sizes[it] for it in loops], element), loops)]
    body = f"%r = arith.{combine} %out, %x0 : {element}"
    if combine == "addf" and p.rng.random() < 0.5:
        summed = [it for it in loops if it not in kept]
        inputs.append((p.operand([sizes[it] for it in summed], element), summed))
        body = multiply_add(element, element)
    start = p.filled([sizes[it] for it in kept], element, "1")
    return p.maybe_bias(p.generic(inputs, (start, kept), body), kept)


def rows(p):
    count, length = p.rng.choice([1, 5, 64, 1100]), p.rng.choice([2, 7, 32, 100, 515])
    x = p.operand([count, length if count > 5 else length * 9])
    top = p.filled([count], value="-9")
    top = p.generic([(x, "ab")], (top, "a"), "%r = arith.maximumf %out, %x0 : f32")
    e = p.map([(x, "ab"), (top, "a")], "%d = arith.subf %x0, %x1 : f32\n%r = math.exp %d : f32")
    total = p.generic([(e, "ab")], (p.filled([count]), "a"), "%r = arith.addf %out, %x0 : f32")
    return p.maybe_bias(p.map([(e, "ab"), (total, "a")], "%r = arith.divf %x0, %x1 : f32"), "ab")


def serial(p):
    sizes = p.sizes(["a", "b"], 20_000, SIZES[1:])
    order = p.shuffled(["a", "b"])
    body = "%h = arith.constant 0.5 : f32\n%d = arith.mulf %out, %h : f32\n"
    body += "%r = arith.addf %d, %x0 : f32"
    x = p.operand([sizes[it] for it in order])
    return p.maybe_bias(p.generic([(x, order)], (p.filled([sizes["a"]]), "a"), body), "a")


def search(p):
    """Nearly a maximum, but a value may replace one that is larger by one: the order counts."""
    sizes = {"a": p.rng.choice([1, 3, 9]), "b": p.rng.choice([64, 255, 256, 1000, 5003])}
    body = "%i = linalg.index 1 : index\n%n = arith.index_cast %i : index to i32\n"
    body += "%one = arith.constant 1 : i32\n%low = arith.andi %n, %one : i32\n"
    body += "%wide = arith.addi %x0, %x0 : i32\n%new = arith.addi %wide, %low : i32\n"
    body += "%bar = arith.subi %out, %one : i32\n%wins = arith.cmpi sge, %new, %bar : i32\n"
    body += "%r = arith.select %wins, %new, %out : i32"
    x = p.operand([sizes["a"], sizes["b"]], "i32")
    return p.generic([(x, "ab")], (p.filled([sizes["a"]], "i32", "-9"), "a"), body)


def find_fault(command, report):
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if done.returncode != 0:
        return done.stdout + done.stderr
    for kernel in json.loads(report.read_text())["kernels"]:
        if kernel["bank_conflicts"]:
            return f"{kernel['name']} has {kernel['bank_conflicts']} bank conflicts"
    return None


def main(family, scratch, count="4", first="0"):
    Path(scratch).mkdir(parents=True, exist_ok=True)
    status = 0
    for seed in range(int(first), int(first) + int(count)):
        program = Program(random.Random(f"{family} {seed}"))
        path = Path(scratch, f"{family}-{seed}.mlir")
        path.write_text(program.text(globals()[family](program)))
        target, report = program.rng.choice(["sm_80", "sm_86", "sm_90"]), path.with_suffix(".json")
        command = ["memplan", "run", str(path), "--device=sim", "--check", f"--target={target}"]
        command += [*program.flags, f"--report={report}"]
        if fault := find_fault(command, report):
            print(" ".join(command), fault, sep="\n")
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
