"""Random programs on tensors, whose values NumPy computes as each op is written.

Every number is a small whole one, so results are exact in any order of summing.
"""

import math
import random
from dataclasses import dataclass

import numpy as np

LARGEST_VALUE = 2**20
LARGEST_EXTENT = 12
ELEMENTS = {"f32": np.float32, "i32": np.int32}


@dataclass
class Tensor:
    name: str
    value: np.ndarray
    dynamic: tuple
    element: str

    @property
    def shape(self):
        return self.value.shape

    @property
    def type(self):
        return type_of(self.shape, self.dynamic, self.element)


def type_of(shape, dynamic, element):
    dims = "".join("?x" if flag else f"{n}x" for n, flag in zip(shape, dynamic, strict=True))
    return f"tensor<{dims}{element}>"


def listed(items):
    return ", ".join(map(str, items))


class Unsuitable(Exception):
    """The chosen operands do not suit the chosen op."""


def require(condition):
    if not condition:
        raise Unsuitable


class Builder:
    """Writes ops. Names start with a prefix, so that programs can share a function."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.prefix = f"%p{seed}_"
        self.count = 0
        self.lines = []
        self.arguments = []
        self.element = self.random.choice(list(ELEMENTS))
        self.is_dynamic = seed % 3 != 0

    def name(self):
        self.count += 1
        return f"{self.prefix}{self.count}"

    def emit(self, text):
        name = self.name()
        self.lines.append(f"{name} = {text}")
        return name

    def define(self, text, value, dynamic):
        """TYPE in `text` stands for the result's."""
        value = np.asarray(value).astype(ELEMENTS[self.element])
        require(value.size <= 4096 and value.ndim <= 5)
        require(np.abs(value.astype(np.int64)).max(initial=0) < LARGEST_VALUE)
        result = Tensor("", value, tuple(dynamic), self.element)
        result.name = self.emit(text.replace("TYPE", result.type))
        return result

    def chance(self, probability):
        return self.random.random() < probability

    def argument(self, value, type_text, donated=False):
        name = self.name()
        self.arguments.append((name, type_text + " {memplan.donated}" * donated, value))
        return name

    def fresh(self, shape):
        value = self.numbers(shape)
        if self.chance(0.15):
            if self.chance(0.5):
                value[...] = 2
            text = str(value.tolist()) if value.size else ""
            return self.define(f"arith.constant dense<{text}> : TYPE", value, [False] * value.ndim)
        dynamic = tuple(self.is_dynamic and self.chance(0.5) for _ in shape)
        name = self.argument(value, type_of(shape, dynamic, self.element), self.chance(0.2))
        return Tensor(name, value, dynamic, self.element)

    def numbers(self, shape):
        values = [self.random.randint(-4, 4) for _ in range(math.prod(shape))]
        return np.array(values, ELEMENTS[self.element]).reshape(shape)

    def scalar(self, number):
        text = f"{number}.0" if self.element == "f32" else number
        return self.emit(f"arith.constant {text} : {self.element}")

    def index(self, number):
        return self.emit(f"arith.constant {number} : index")

    def hidden(self, number):
        """An index that is known only at run time, or is a constant that folding finds."""
        if self.chance(0.3):
            return self.index(number)
        return self.argument(np.int64(number), "index")

    def mixed(self, number):
        """The spelling of an offset, a size or a stride, and whether it is dynamic."""
        is_dynamic = self.is_dynamic and self.chance(0.3)
        return (self.hidden(number) if is_dynamic else number), is_dynamic

    def size(self, tensor, dim):
        if not tensor.dynamic[dim]:
            return tensor.shape[dim]
        return self.emit(f"tensor.dim {tensor.name}, {self.index(dim)} : {tensor.type}")

    def empty(self, shape, sizes):
        dynamic = [isinstance(size, str) for size in sizes]
        operands = listed(size for size in sizes if isinstance(size, str))
        return self.define(f"tensor.empty({operands}) : TYPE", np.zeros(shape), dynamic)

    def like(self, tensor, dims=None):
        dims = range(tensor.value.ndim) if dims is None else dims
        return self.empty([tensor.shape[d] for d in dims], [self.size(tensor, d) for d in dims])

    def update(self, op, inputs, output, value, tail=""):
        """An op in destination-passing style. `inputs` are pairs of a name and a type."""
        names, types = zip(*inputs, strict=True)
        text = f"{op} ins({listed(names)} : {listed(types)}) outs({output.name} : TYPE) "
        return self.define(text + (tail or "-> TYPE"), value, output.dynamic)

    def filled(self, output, number):
        value = np.full(output.shape, number)
        return self.update("linalg.fill", [(self.scalar(number), self.element)], output, value)

    def binary(self):
        suffix = "f" if self.element == "f32" else "i"
        largest = "maximumf" if self.element == "f32" else "maxsi"
        return self.random.choice(
            [(f"add{suffix}", np.add), (f"sub{suffix}", np.subtract), (largest, np.maximum)]
        )

    def generic(self, inputs, output, maps, kinds, op, value, operands=("a0", "a1")):
        loops = listed(f"d{loop}" for loop in range(len(kinds)))
        maps = listed(f"affine_map<({loops}) -> ({listed(subscripts)})>" for subscripts in maps)
        kinds = listed(f'"{kind}"' for kind in kinds)
        inner, t = self.name(), self.element
        arguments = listed(f"{inner}a{n}: {t}" for n in range(len(inputs) + 1))
        body = (
            f"{{ ^bb0({arguments}): {inner} = arith.{op} "
            f"{listed(inner + name for name in operands)} : {t} linalg.yield {inner} : {t} }}"
        )
        head = f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}"
        pairs = [(tensor.name, tensor.type) for tensor in inputs]
        return self.update(head, pairs, output, value, body + " -> TYPE")


class Program(Builder):
    def __init__(self, seed):
        super().__init__(seed)
        self.depth = 0
        rank = self.random.randint(1, 4)
        self.tensors = [self.fresh([self.extent() for _ in range(rank)])]
        self.grow(self.random.randint(2, 9))
        self.results = [self.tensors[-1]] + [t for t in self.tensors[1:-1] if self.chance(0.15)]

    def grow(self, count):
        makers = [getattr(self, name) for name in dir(self) if name.startswith("make_")]
        while count:
            state = len(self.lines), len(self.arguments), list(self.tensors), self.depth
            try:
                source = self.tensors[-1] if self.chance(0.7) else self.random.choice(self.tensors)
                made = self.random.choice(makers)(source)
                self.tensors.append(made)
                count -= 1
            except Unsuitable:
                del self.lines[state[0] :], self.arguments[state[1] :]
                self.tensors, self.depth = state[2:]

    def extent(self):
        return self.random.choice([1, 1, 2, 3, 4, 4, 5, 8])

    def shaped(self, shape):
        known = [t for t in self.tensors if t.shape == tuple(shape)]
        return self.random.choice(known) if known and self.chance(0.7) else self.fresh(shape)

    def cast(self, x, dynamic):
        if x.dynamic == tuple(dynamic):
            return x
        return self.define(f"tensor.cast {x.name} : {x.type} to TYPE", x.value, dynamic)

    def subscripts(self, shape, loops):
        """A dimension of one element may be indexed by a constant."""
        pairs = zip(shape, loops, strict=True)
        return [0 if n == 1 and self.chance(0.6) else f"d{loop}" for n, loop in pairs]

    def make_cast(self, x):
        require(self.is_dynamic)
        return self.cast(x, [self.chance(0.5) for _ in x.shape])

    def make_elementwise(self, x):
        rank = x.value.ndim
        y = self.shaped([1 if self.chance(0.2) else n for n in x.shape])
        second = [0 if n == 1 else f"d{loop}" for loop, n in enumerate(y.shape)]
        output = self.like(x) if self.chance(0.6) else self.shaped(x.shape)
        maps = [self.subscripts(x.shape, range(rank)), second, [f"d{d}" for d in range(rank)]]
        op, function = self.binary()
        value = function(x.value, y.value)
        return self.generic([x, y], output, maps, ["parallel"] * rank, op, value)

    def make_arith(self, x):
        y = self.cast(self.shaped(x.shape), x.dynamic)
        op, function = self.binary()
        text = f"arith.{op} {x.name}, {y.name} : TYPE"
        return self.define(text, function(x.value, y.value), x.dynamic)

    def make_tosa(self, x):
        require(x.value.ndim)
        if self.chance(0.5):
            axis = self.random.randrange(x.value.ndim)
            op, function = self.random.choice([("sum", np.sum), ("max", np.max)])
            dynamic = [flag and dim != axis for dim, flag in enumerate(x.dynamic)]
            text = f"tosa.reduce_{op} {x.name} {{axis = {axis} : i32}} : ({x.type}) -> TYPE"
            return self.define(text, function(x.value, axis, keepdims=True), dynamic)
        y = self.shaped([1 if self.chance(0.3) else n for n in x.shape])
        dims = zip(x.dynamic, y.dynamic, x.shape, y.shape, strict=True)
        dynamic = [(a or b) and (a or n == 1) and (b or m == 1) for a, b, n, m in dims]
        text = f"tosa.add {x.name}, {y.name} : ({x.type}, {y.type}) -> TYPE"
        return self.define(text, x.value + y.value, dynamic)

    def make_map(self, x):
        output = self.cast(self.shaped(x.shape), x.dynamic)
        (op, function), n, t = self.binary(), self.name(), self.element
        body = (
            f"({n}a: {t}, {n}b: {t}) {{ {n} = arith.{op} {n}a, {n}b : {t} linalg.yield {n} : {t} }}"
        )
        value = function(x.value, output.value)
        return self.update("linalg.map", [(x.name, x.type)], output, value, body)

    def make_reduce(self, x):
        rank = x.value.ndim
        summed = [dim for dim in range(rank) if self.chance(0.4)]
        kept = [dim for dim in range(rank) if dim not in summed]
        require(summed)
        output = self.filled(self.like(x, kept), 1)
        if self.chance(0.3):
            output = self.shaped(output.shape)
        maps = [[f"d{d}" for d in range(rank)], self.subscripts(output.shape, kept)]
        kinds = ["reduction" if dim in summed else "parallel" for dim in range(rank)]
        op = "addf" if self.element == "f32" else "addi"
        return self.generic([x], output, maps, kinds, op, x.value.sum(tuple(summed)) + output.value)

    def make_transpose(self, x):
        require(x.value.ndim > 1)
        order = self.random.sample(range(x.value.ndim), x.value.ndim)
        value, tail = x.value.transpose(order), f"permutation = {order}"
        return self.update("linalg.transpose", [(x.name, x.type)], self.like(x, order), value, tail)

    def make_broadcast(self, x):
        dim, extent = self.random.randint(0, x.value.ndim), self.extent()
        value = np.repeat(np.expand_dims(x.value, dim), extent, dim)
        sizes = [self.size(x, d) for d in range(x.value.ndim)]
        sizes.insert(dim, self.mixed(extent)[0])
        output, tail = self.empty(value.shape, sizes), f"dimensions = [{dim}]"
        return self.update("linalg.broadcast", [(x.name, x.type)], output, value, tail)

    def make_product(self, x):
        require(x.value.ndim in (2, 3))
        y = self.shaped([*x.shape[:-2], x.shape[-1], self.extent()])
        value = x.value.astype(np.int64) @ y.value.astype(np.int64)
        require(np.abs(x.value).max() * float(np.abs(y.value).max()) * x.shape[-1] < LARGEST_VALUE)
        sizes = [self.size(x, d) for d in range(x.value.ndim - 1)] + [
            self.size(y, y.value.ndim - 1)
        ]
        output = self.filled(self.empty(value.shape, sizes), 0)
        op = "linalg.matmul" if x.value.ndim == 2 else "linalg.batch_matmul"
        return self.update(op, [(x.name, x.type), (y.name, y.type)], output, value)

    def make_convolution(self, x):
        require(x.value.ndim == 3 and x.shape[1] > 1 and np.abs(x.value).max() < 1000)
        taps, stride = self.random.randint(1, min(3, x.shape[1])), self.random.randint(1, 2)
        w = self.cast(self.fresh([taps, x.shape[2], self.extent()]), [False] * 3)
        windows = np.lib.stride_tricks.sliding_window_view(x.value, taps, 1)[:, ::stride]
        value = np.einsum("nwck,kcf->nwf", windows, w.value)
        output = self.filled(self.empty(value.shape, [self.size(x, 0), *value.shape[1:]]), 0)
        op = f"linalg.conv_1d_nwc_wcf {{strides = dense<{stride}> : tensor<1xi64>}}"
        return self.update(op, [(x.name, x.type), (w.name, w.type)], output, value)

    def window(self, x):
        """A slice's text, its NumPy form, which sizes are dynamic, and the dimensions kept."""
        slices, parts, dynamic = [], [[], [], []], []
        for extent in x.shape:
            step = self.random.choice([1, 1, 1, 2, 3])
            first = self.random.randrange(extent) if self.chance(0.5) else 0
            most = (extent - first - 1) // step + 1
            size = most if self.chance(0.5) else self.random.randint(1, most)
            slices.append(slice(first, first + (size - 1) * step + 1, step))
            spelt = [self.mixed(number) for number in (first, size, step)]
            for part, (text, _) in zip(parts, spelt, strict=True):
                part.append(text)
            dynamic.append(spelt[1][1])
        kept = [dim for dim, size in enumerate(parts[1]) if size != 1 or self.chance(0.5)]
        text = " ".join(f"[{listed(part)}]" for part in parts)
        return text, tuple(slices), [dynamic[dim] for dim in kept], kept

    def extract(self, x, window):
        text, slices, dynamic, kept = window
        value = x.value[slices]
        value = value.reshape([value.shape[dim] for dim in kept])
        text = f"tensor.extract_slice {x.name}{text} : {x.type} to TYPE"
        return self.define(text, value, dynamic)

    def make_slice(self, x):
        require(x.value.ndim)
        return self.extract(x, self.window(x))

    def make_insert(self, x):
        require(x.value.ndim)
        window = text, slices, dynamic, kept = self.window(x)
        if self.chance(0.5):
            part = self.make_elementwise(self.extract(x, window))
        else:
            part = self.shaped([x.value[slices].shape[dim] for dim in kept])
        part, value = self.cast(part, dynamic), x.value.copy()
        value[slices] = part.value.reshape(value[slices].shape)
        text = f"tensor.insert_slice {part.name} into {x.name}{text} : {part.type} into TYPE"
        return self.define(text, value, x.dynamic)

    def make_element(self, x):
        require(x.value.ndim)
        source, target = (tuple(self.random.randrange(n) for n in x.shape) for _ in range(2))
        number = self.emit(f"tensor.extract {x.name}[{listed(map(self.index, source))}] : {x.type}")
        value = x.value.copy()
        value[target] = x.value[source]
        text = f"tensor.insert {number} into {x.name}[{listed(map(self.hidden, target))}] : TYPE"
        return self.define(text, value, x.dynamic)

    def make_pad(self, x):
        require(x.value.ndim)
        low, high = ([self.random.choice([0, 0, 1, 2, -1]) for _ in x.shape] for _ in range(2))
        value = np.pad(x.value, 2, constant_values=3)
        ends = zip(low, high, x.shape, strict=True)
        value = value[tuple(slice(2 - a, 2 + n + b) for a, b, n in ends)]
        require(value.size and max(value.shape) <= LARGEST_EXTENT)
        low, high = [self.mixed(a) for a in low], [self.mixed(b) for b in high]
        dynamic = [a[1] or b[1] or flag for a, b, flag in zip(low, high, x.dynamic, strict=True)]
        number, indices = self.scalar(3), listed(f"{self.name()}: index" for _ in x.shape)
        text = (
            f"tensor.pad {x.name} low[{listed(a for a, _ in low)}] "
            f"high[{listed(b for b, _ in high)}] {{ ^bb0({indices}): "
            f"tensor.yield {number} : {self.element} }} : {x.type} to TYPE"
        )
        return self.define(text, value, dynamic)

    def make_concat(self, x):
        require(x.value.ndim)
        dim = self.random.randrange(x.value.ndim)
        y = self.cast(self.shaped(x.shape), x.dynamic)
        text = f"tensor.concat dim({dim}) {x.name}, {y.name} : ({x.type}, {y.type}) -> TYPE"
        return self.define(text, np.concatenate([x.value, y.value], dim), x.dynamic)

    def groups(self, rank, dim):
        return [[d] for d in range(dim)] + [[dim, dim + 1]] + [[d] for d in range(dim + 2, rank)]

    def make_collapse(self, x):
        require(x.value.ndim > 1)
        groups = self.groups(x.value.ndim, self.random.randrange(x.value.ndim - 1))
        shape = [math.prod(x.shape[d] for d in group) for group in groups]
        dynamic = [any(x.dynamic[d] for d in group) for group in groups]
        text = f"tensor.collapse_shape {x.name} {groups} : {x.type} into TYPE"
        return self.define(text, x.value.reshape(shape), dynamic)

    def factors(self, number):
        first = self.random.choice([d for d in range(1, number + 1) if number % d == 0])
        return [first, number // first]

    def make_expand(self, x):
        require(x.value.ndim)
        dim = self.random.randrange(x.value.ndim)
        parts = spelt = self.factors(x.shape[dim])
        if x.dynamic[dim]:
            flags = self.random.choice([(True, True), (True, False), (False, True)])
            spelt = [self.hidden(n) if flag else n for n, flag in zip(parts, flags, strict=True)]
        sizes = [self.size(x, d) for d in range(x.value.ndim)]
        sizes[dim : dim + 1] = spelt
        value = x.value.reshape([*x.shape[:dim], *parts, *x.shape[dim + 1 :]])
        text = (
            f"tensor.expand_shape {x.name} {self.groups(value.ndim, dim)} "
            f"output_shape [{listed(sizes)}] : {x.type} into TYPE"
        )
        return self.define(text, value, [isinstance(size, str) for size in sizes])

    def make_reshape(self, x):
        shape = self.factors(x.value.size)
        sizes = listed(self.hidden(n) if self.is_dynamic else self.index(n) for n in shape)
        sizes = self.emit(f"tensor.from_elements {sizes} : tensor<2xindex>")
        text = f"tensor.reshape {x.name}({sizes}) : ({x.type}, tensor<2xindex>) -> TYPE"
        dynamic = [self.is_dynamic and self.chance(0.5) for _ in shape]
        return self.define(text, x.value.reshape(shape), dynamic)

    def make_pack_and_unpack(self, x):
        require(x.value.ndim in (2, 3) and not any(x.dynamic))
        tiles = [self.random.choice([1, 2, 4]) for _ in range(2)]
        padding = [(0, -n % t) for n, t in zip(x.shape, [*tiles, 1], strict=False)]
        value = np.pad(x.value, padding, constant_values=1)
        value = value.reshape(-1, tiles[0], value.shape[1] // tiles[1], tiles[1], *x.shape[2:])
        value = np.moveaxis(value, (1, 3), (-2, -1))
        form = f"inner_dims_pos = [0, 1] inner_tiles = {tiles}"
        one, output = self.scalar(1), self.empty(value.shape, value.shape)
        text = f"linalg.pack {x.name} padding_value({one} : {self.element}) {form} into "
        packed = self.define(f"{text}{output.name} : {x.type} -> TYPE", value, output.dynamic)
        if self.chance(0.4):
            return packed
        text = (
            f"linalg.unpack {packed.name} {form} into {self.like(x).name} : {packed.type} -> TYPE"
        )
        return self.define(text, x.value, x.dynamic)

    def step(self, x):
        """Writes a few ops that keep the type of `x`. Gives the result, and the same as NumPy."""
        steps, y = [], x
        for _ in range(self.random.randint(1, 2)):
            other = self.cast(self.shaped(x.shape), x.dynamic)
            (op, function), rank = self.binary(), x.value.ndim
            order = list(range(rank))
            if rank > 1 and x.shape[0] == x.shape[1] and self.chance(0.5):
                order[:2] = 1, 0
            loops = [f"d{d}" for d in range(rank)]
            output = self.random.choice([y, other, None]) or self.like(y)
            maps = [[loops[d] for d in order], loops, loops]
            steps.append((function, order, other.value))
            y = self.generic([y, other], output, maps, ["parallel"] * rank, op, y.value)

        def apply(value):
            for function, order, operand in steps:
                value = function(value.transpose(order), operand)
            return value

        return y, apply

    def region(self, write):
        """The text of what `write` emits, and what it returns."""
        outer, self.lines = self.lines, []
        try:
            made = write()
            return "\n".join(self.lines), made
        finally:
            self.lines = outer

    def make_for(self, x):
        trips = self.random.randint(0, 3)
        other = self.cast(self.shaped(x.shape), x.dynamic)
        a, b = (Tensor(self.name(), t.value, t.dynamic, t.element) for t in (x, other))
        body, (y, apply) = self.region(lambda: self.step(a))
        swaps = self.chance(0.5)
        yielded = f"{b.name}, {y.name}" if swaps else f"{y.name}, {a.name}"
        first, second = x.value, other.value
        for _ in range(trips):
            first, second = (second, apply(first)) if swaps else (apply(first), first)
        bounds = f"{self.index(0)} to {self.hidden(trips)} step {self.index(1)}"
        loop, types = self.name(), f"{x.type}, {x.type}"
        self.lines.append(
            f"{loop}:2 = scf.for {self.name()} = {bounds} iter_args({a.name} = {x.name}, "
            f"{b.name} = {other.name}) -> ({types}) {{\n{body}\nscf.yield {yielded} : {types} }}"
        )
        require(max(np.abs(first).max(), np.abs(second).max()) < LARGEST_VALUE)
        self.tensors.append(Tensor(f"{loop}#1", second, x.dynamic, x.element))
        return Tensor(f"{loop}#0", first, x.dynamic, x.element)

    def make_while(self, x):
        trips, value = self.random.randint(0, 3), x.value
        a = Tensor(self.name(), x.value, x.dynamic, x.element)
        body, (y, apply) = self.region(lambda: self.step(a))
        for _ in range(trips):
            value = apply(value)
        require(np.abs(value).max() < LARGEST_VALUE)
        zero, one, end, n = self.index(0), self.index(1), self.hidden(trips), self.name()
        types = f"{x.type}, index"
        self.lines.append(
            f"{n}:2 = scf.while ({n}t = {x.name}, {n}i = {zero}) : ({types}) -> ({types}) {{\n"
            f"{n}c = arith.cmpi slt, {n}i, {end} : index\n"
            f"scf.condition({n}c) {n}t, {n}i : {types} }} do {{\n"
            f"^bb0({a.name}: {x.type}, {n}j: index):\n{body}\n"
            f"{n}k = arith.addi {n}j, {one} : index\nscf.yield {y.name}, {n}k : {types} }}"
        )
        return Tensor(f"{n}#0", value, x.dynamic, x.element)

    def make_if(self, x):
        require(self.depth < 2)
        taken = self.random.randint(0, 1)
        condition = self.emit(f"arith.cmpi eq, {self.hidden(taken)}, {self.index(0)} : index")

        def branch():
            outer = list(self.tensors)
            self.depth += 1
            self.grow(self.random.randint(0, 3))
            y = self.cast(self.shaped(x.shape), x.dynamic)
            self.tensors, self.depth = outer, self.depth - 1
            self.lines.append(f"scf.yield {y.name} : {x.type}")
            return y

        (first, a), (second, b) = self.region(branch), self.region(branch)
        text = f"scf.if {condition} -> TYPE {{\n{first}\n}} else {{\n{second}\n}}"
        return self.define(text, (a, b)[taken].value, x.dynamic)

    def make_long_chain(self, x):
        require(self.chance(0.15))
        for _ in range(self.random.randint(9, 26)):
            self.tensors.append(x)
            x = self.random.choice([self.make_map, self.make_element, self.make_insert])(x)
        return x


def join(programs):
    """One function that does what each of the programs does."""
    arguments = listed(f"{name}: {text}" for p in programs for name, text, _ in p.arguments)
    results = [result for program in programs for result in program.results]
    types = listed(result.type for result in results)
    body = "\n".join(line for program in programs for line in program.lines)
    return (
        f"func.func @main({arguments}) -> ({types}) {{\n{body}\n"
        f"return {listed(result.name for result in results)} : {types}\n}}\n"
    )
