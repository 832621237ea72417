"""Random networks of windows and of attention, in the tightest capacities that they fit."""

import argparse
import json
import math
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
from against_numpy import DEVICES, find_fault
from numpy_programs import ELEMENTS, Builder, Tensor, join, listed, type_of

LIMIT = 5


class Network(Builder):
    def __init__(self, seed):
        super().__init__(seed)
        self.suffix = self.element[0]
        self.results = [self.images() if seed % 2 else self.tokens()]

    def define(self, text, value, dynamic):
        result = Tensor("", np.asarray(value, ELEMENTS[self.element]), tuple(dynamic), self.element)
        result.name = self.emit(text.replace("TYPE", result.type))
        return result

    def given(self, shape, dynamic):
        value = self.numbers(shape)
        name = self.argument(value, type_of(shape, dynamic, self.element))
        return Tensor(name, value, tuple(dynamic), self.element)

    def weights(self, *shape):
        if self.chance(0.3):
            return self.given(shape, [False] * len(shape))
        value = self.numbers(shape)
        text = f"arith.constant dense<{value.tolist()}> : TYPE"
        return self.define(text, value, [False] * len(shape))

    def apply(self, spec, inputs, body, value, start=None, sizes=None):
        """A generic op. `spec` is as for einsum, and a subscript may be a sum in brackets."""
        *sources, made = [re.findall(r"\[.*?\]|\w", part) for part in re.split(",|->", spec)]
        loops = list(dict.fromkeys(made + re.findall("[a-z]", spec)))
        known = dict(sizes or {})
        for source, tensor in zip(sources, inputs, strict=True):
            known.update({s: self.size(tensor, d) for d, s in enumerate(source) if s not in known})
        output = self.empty(value.shape, [known[loop] for loop in made])
        if start is not None:
            fill = f"linalg.fill ins({self.scalar(start)} : {self.element})"
            text = f"{fill} outs({output.name} : TYPE) -> TYPE"
            output = self.define(text, value, output.dynamic)
        maps = listed(
            f"affine_map<({listed(loops)}) -> ({listed(s.strip('[]') for s in subscripts)})>"
            for subscripts in [*sources, made]
        )
        kinds = listed('"parallel"' if loop in made else '"reduction"' for loop in loops)
        n = self.name()
        arguments = listed(f"{n}{name}: {self.element}" for name in [*"abc"[: len(inputs)], "o"])
        lines = [line.replace("%", n).replace("@", "%") for line in body]
        code = "\n".join(line if ":" in line else f"{line} : {self.element}" for line in lines)
        return self.define(
            f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}\n"
            f"ins({listed(t.name for t in inputs)} : {listed(t.type for t in inputs)}) "
            f"outs({output.name} : TYPE) {{\n^bb0({arguments}):\n{code}\n"
            f"linalg.yield {n}r : {self.element} }} -> TYPE",
            value,
            output.dynamic,
        )

    def op(self, name):
        if name in ("min", "max"):
            return f"arith.{name}{'imumf' if self.suffix == 'f' else 'si'}"
        return f"arith.{name}{self.suffix}"

    def same(self, x):
        return "ijklm"[: x.value.ndim]

    def clamp(self, x):
        low, high = (self.scalar(n).replace("%", "@") for n in (-LIMIT, LIMIT))
        body = [f"%t = {self.op('min')} %a, {high}", f"%r = {self.op('max')} %t, {low}"]
        return self.apply(f"{self.same(x)}->{self.same(x)}", [x], body, x.value.clip(-LIMIT, LIMIT))

    def add(self, x, y):
        spec = "{0},{0}->{0}".format(self.same(x))
        return self.apply(spec, [x, y], [f"%r = {self.op('add')} %a, %b"], x.value + y.value)

    def product(self, spec, x, y, value=None, sizes=None):
        body = [f"%t = {self.op('mul')} %a, %b", f"%r = {self.op('add')} %o, %t"]
        value = np.einsum(spec, x.value, y.value) if value is None else value
        return self.apply(spec, [x, y], body, value, 0, sizes)

    def reduce(self, spec, x, name):
        source, made = spec.split("->")
        axes = tuple(dim for dim, loop in enumerate(source) if loop not in made)
        value = (np.sum if name == "add" else np.max)(x.value, axes)
        start = 0 if name == "add" else -(2**20)
        return self.apply(spec, [x], [f"%r = {self.op(name)} %o, %a"], value, start)

    def pad(self, x, low, high):
        n = self.name()
        indices = listed(f"{n}i{dim}: index" for dim in range(4))
        text = (
            f"tensor.pad {x.name} low[0, {low}, {low}, 0] high[0, {high}, {high}, 0] {{\n"
            f"^bb0({indices}): tensor.yield {self.scalar(1)} : {self.element} }} : {x.type} to TYPE"
        )
        edges = [(0, 0), (low, high), (low, high), (0, 0)]
        return self.define(text, np.pad(x.value, edges, constant_values=1), x.dynamic)

    def convolve(self, x, channels, stride, padded=True):
        """Depthwise, if it is given no channels."""
        taps, gap = self.random.choice([(1, 1), (2, 1), (3, 1), (3, 1), (3, 2), (5, 1)])
        reach = (taps - 1) * gap
        if reach and (padded or min(x.shape[1:3]) <= reach):
            x = self.pad(x, reach // 2, reach - reach // 2)
        windows = np.lib.stride_tricks.sliding_window_view(x.value, (reach + 1,) * 2, (1, 2))
        windows = windows[:, ::stride, ::stride, :, ::gap, ::gap]
        sizes = {"y": windows.shape[1], "x": windows.shape[2]}
        read = f"n[y*{stride}+p*{gap}][x*{stride}+q*{gap}]c"
        w = self.weights(*[channels] * bool(channels), taps, taps, x.shape[3])
        rest = "fpqc->nyxf" if channels else "pqc->nyxc"
        value = np.einsum(f"nyxcpq,{rest}", windows, w.value)
        return self.clamp(self.product(f"{read},{rest}", x, w, value, sizes))

    def images(self):
        pick = self.random.randint
        shape = [pick(1, 2), pick(9, 30), pick(4, 12), pick(1, 5)]
        x = self.given(shape, [self.is_dynamic, False, False, False])
        for _ in range(pick(2, 5)):
            stride, channels = self.random.choice([1, 1, 2, 3]), self.random.choice([0, 3, 8, 17])
            if self.chance(0.4):
                branch = self.convolve(self.convolve(x, channels, 1), x.shape[3], 1)
                x = self.add(x, branch)
            else:
                x = self.convolve(x, channels, stride, padded=self.chance(0.7))
        return self.reduce("nyxc->nc", x, "add") if self.chance(0.5) else x

    def split_heads(self, x, *parts):
        sizes = listed([1, self.size(x, 1), *parts])
        groups = f"[[0], [1], [{listed(range(2, 2 + len(parts)))}]]"
        text = f"tensor.expand_shape {x.name} {groups} output_shape [{sizes}] : {x.type} into TYPE"
        value = x.value.reshape(*x.shape[:2], *parts)
        return self.define(text, value, x.dynamic[:2] + (False,) * len(parts))

    def mask(self, scores):
        body = [
            "%q = linalg.index 3 : index",
            "%k = linalg.index 4 : index",
            "%t = arith.cmpi ule, %k, %q : index",
            f"%r = arith.select %t, %a, {self.scalar(-99).replace('%', '@')}",
        ]
        causal = np.tri(scores.shape[-1], dtype=bool)
        return self.apply("nghqk->nghqk", [scores], body, np.where(causal, scores.value, -99))

    def attend(self, x):
        groups, heads, width = (self.random.randint(1, most) for most in (3, 3, 9))

        def project(*parts):
            w = self.weights(x.shape[2], math.prod(parts))
            return self.split_heads(self.clamp(self.product("ntc,cd->ntd", x, w)), *parts)

        q, k, v = project(groups, heads, width), project(groups, width), project(groups, width)
        scores = self.product("nqghd,nkgd->nghqk", q, k)
        scores = self.mask(scores) if self.chance(0.5) else scores
        top = self.reduce("nghqk->nghq", scores, "max")
        body, value = [f"%r = {self.op('sub')} %a, %b"], scores.value - top.value[..., None]
        shares = self.clamp(self.apply("nghqk,nghq->nghqk", [scores, top], body, value))
        mixed = self.clamp(self.product("nghqk,nkgd->nqghd", shares, v))
        w = self.weights(groups, heads, width, x.shape[2])
        return self.product("nqghd,ghdc->nqc", mixed, w)

    def feed(self, x):
        hidden = self.random.randint(8, 70)
        y = self.clamp(self.product("ntc,hc->nth", x, self.weights(hidden, x.shape[2])))
        return self.product("nth,hc->ntc", y, self.weights(hidden, x.shape[2]))

    def tokens(self):
        shape = [1, self.random.choice([1, 7, 33, 64, 150, 263]), self.random.randint(2, 20)]
        x = self.given(shape, [False, self.is_dynamic, False])
        for _ in range(self.random.randint(1, 3)):
            x = self.clamp(self.add(x, self.random.choice([self.attend, self.feed])(x)))
        if self.is_dynamic or self.chance(0.5):
            return x
        where = f"[0, {shape[1] - 1}, 0] [1, 1, {shape[2]}] [1, 1, 1]"
        text = f"tensor.extract_slice {x.name}{where} : {x.type} to TYPE"
        return self.define(text, x.value[:, -1:], x.dynamic)


def plan(path, flags):
    command = ["memplan", "plan", str(path), *(f for f in flags if not f.startswith("--device"))]
    return subprocess.run(command, capture_output=True, text=True)


def choose_flags(network, path, device):
    """Halfway to the smallest workspace, or all the way. An open size has neither."""
    flags = [*DEVICES[device], *["--io=workspace"] * network.chance(0.3)]
    flags += [f"--threads={network.random.randint(1, 3)}"]
    if network.is_dynamic and network.chance(0.5):
        return flags
    bound = max(network.arguments[0][2].shape[:2]) + network.random.randint(0, 9)
    flags.append(f"--dynamic-bound={bound}")
    least = re.search(r"(\d+) bytes is the smallest", plan(path, [*flags, "--capacity=1"]).stderr)
    if least:
        flags.append(f"--capacity={int(least[1]) * network.random.choice([1, 1, 2, 3])}")
    return flags


def write_target(network, path):
    """One to four pools, with odd granules, and a DMA engine that may be narrow."""
    pick = network.random.choice
    computes = network.chance(0.75)
    pools = [{"name": "dram", "granule": pick([1, 16, 24]), "format": {"bits": pick([24, 32])}}]
    for number in range(network.random.randint(int(computes), 3)):
        size = network.random.randint(300, 30_000)
        pools.append({"name": f"sram{number}", "capacity": size, "granule": pick([1, 8, 12, 64])})
        pools[-1] |= {"space": pick([0, 1, 2])} if computes else {"cost": number}
    limits = [{}, {}, {"max_bytes": pick([16, 32, 200])}, {"max_rank": pick([1, 2])}]
    limits += [{"max_stride": 100}, {"max_bytes": 64, "max_rank": 2}]
    target = {"pools": pools, "dma": {"latency": pick([0, 50])} | pick(limits)}
    if computes:
        target |= {"compute": [it["name"] for it in pools[1:]], "tile_multiple": pick([1, 2, 4])}
        for pool, number in zip(pools[1:], network.random.sample(range(3), 3), strict=False):
            if network.chance(0.3):
                names = "matmul", "batch_matmul", "conv_2d_nhwc_hwcf", "generic"
                pool["operands"] = {f"linalg.{name}": [number] for name in names}
    path.write_text(json.dumps(target))
    return ["--device=cpu", f"--target={path.resolve()}"]


def find_miscount(path, flags):
    printed = subprocess.run(
        ["memplan", "run", path, *flags], capture_output=True, text=True
    ).stdout
    planned = re.search(r"transferred .* (\d+) B", printed)
    if planned and f"transfers: {planned[1]} B" not in printed:
        return "the transfers that ran are not those of the report"
    return None


def find_fault_at_sizes(path, flags):
    """The plan depends on the bound, and not on the size that it then runs at."""
    for size in (1, 2, 7, 65):
        words = [*flags, "--dynamic-bound=65", f"--dynamic-size={size}", "--check"]
        done = subprocess.run(["memplan", "run", path, *words], capture_output=True, text=True)
        if done.returncode:
            return f"at size {size}: {done.stderr[:300]}"
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=12)
    parser.add_argument("--device", choices=DEVICES, default="cpu")
    parser.add_argument("--flag", action="append", default=[], help="one more for memplan run")
    parser.add_argument("--targets", action="store_true", help="plan each for a random chip")
    parser.add_argument("--sizes", action="store_true", help="run dynamic ones at several sizes")
    options = parser.parse_args()

    failures = streamed = 0
    for seed in range(options.first, options.first + options.count):
        network, path = Network(seed), Path(f"network-{seed}.mlir")
        path.write_text(join([network]))
        if options.targets:
            flags = write_target(network, path.with_suffix(".json"))
        else:
            flags = choose_flags(network, path, options.device)
        streamed += "trips" in plan(path, flags).stdout
        if options.flag:
            flags = [flag for flag in flags if not flag.startswith("--capacity")] + options.flag
        fault = find_fault([network], flags)
        if options.targets:
            fault = fault or find_miscount(path, flags)
        if options.sizes and network.is_dynamic:
            fault = fault or find_fault_at_sizes(path, [*DEVICES[options.device], *options.flag])
        if fault:
            print(f"{path} {' '.join(flags)}: {fault}", flush=True)
            failures += 1
        else:
            path.unlink()
    print(f"{options.count} networks, {streamed} in tiles, {failures} failed")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
