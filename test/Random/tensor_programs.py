"""Random programs of structured ops on buffers, for the shrinking techniques.

Each move writes something that one technique looks for, or a near miss: a source that changes
before its copy is read, a shifted or transposed update, a pad whose interior is read early,
arguments that overlap. Arithmetic is on i32, so every order of summation gives the same result.
"""

import itertools
import math
from dataclasses import dataclass


def row_major(shape):
    return tuple(math.prod(shape[dim + 1 :]) for dim in range(len(shape)))


def listed(items):
    return ", ".join(map(str, items))


@dataclass(frozen=True)
class View:
    name: str
    shape: tuple
    strides: tuple
    offset: int
    root: str
    element: str = "i32"

    @property
    def type(self):
        plain = self.offset == 0 and self.strides == row_major(self.shape)
        layout = "" if plain else f", strided<[{listed(self.strides)}], offset: {self.offset}>"
        return f"memref<{'x'.join([*map(str, self.shape), self.element])}{layout}>"

    @property
    def dims(self):
        return [f"d{dim}" for dim in range(len(self.shape))]


class Writer:
    """Writes @NAME(in, out, donated), and @run_NAME, which calls it and sums what it wrote."""

    def __init__(self, rng, name):
        self.rng, self.name = rng, name
        self.numbers = itertools.count()
        self.lines, self.pool = [], []
        self.shape = (
            rng.choice([4, 6, 8, 12, 24]),
            rng.choice([2, 4, 6, 8]),
            rng.choice([1, 2, 4]),
        )
        self.depth = 0

    # Building blocks

    def fresh(self):
        return f"%v{next(self.numbers)}"

    def define(self, text):
        name = self.fresh()
        self.lines.append(f"{name} = {text}")
        return name

    def chance(self, probability):
        return self.rng.random() < probability

    def constant(self):
        return self.define(f"arith.constant {self.rng.randrange(2, 99)} : i32")

    def whole(self, name, shape, element="i32"):
        return View(name, tuple(shape), row_major(shape), 0, name, element)

    def alloc(self, shape, element="i32"):
        type = self.whole("", shape, element).type
        return self.whole(self.define(f"memref.alloc() : {type}"), shape, element)

    def pick(self, shape=None):
        """Mostly a recent value, so that chains form."""
        fits = [view for view in self.pool if shape in (None, view.shape)]
        if not fits:
            return self.iota(shape)
        view = fits[-1] if self.chance(0.6) else self.rng.choice(fits)
        if self.chance(0.5) and len(self.pool) > 3:
            self.pool.remove(view)
        return view

    def target(self, shape, *sources):
        """A buffer to overwrite: a new one, or one that holds an earlier value."""
        roots = {"%in", "%out", *(source.root for source in sources)}
        used = [view for view in self.pool if view.shape == tuple(shape) and view.root not in roots]
        return self.rng.choice(used) if used and self.chance(0.3) else self.alloc(shape)

    def keep(self, view):
        self.pool = [other for other in self.pool if other != view] + [view]

    def slice(self, view, offsets, sizes, steps=None):
        steps = steps or [1] * len(sizes)
        strides = tuple(stride * step for stride, step in zip(view.strides, steps, strict=True))
        offset = view.offset + sum(o * s for o, s in zip(offsets, view.strides, strict=True))
        type = View("", tuple(sizes), strides, offset, "").type
        where = "".join(f"[{listed(part)}]" for part in (offsets, sizes, steps))
        name = self.define(f"memref.subview {view.name}{where} : {view.type} to {type}")
        return View(name, tuple(sizes), strides, offset, view.root)

    def generic(self, inputs, output, body, reductions=0):
        """Operands are (view, subscripts). The body sees %a0, %a1... and %old, and defines %new."""
        operands = [*inputs, output]
        text = " ".join(subscript for _, subscripts in operands for subscript in subscripts)
        count = next(n for n in itertools.count() if f"d{n}" not in text)
        loops = listed(f"d{loop}" for loop in range(count))
        maps = listed(f"affine_map<({loops}) -> ({listed(subs)})>" for _, subs in operands)
        kinds = listed(['"parallel"'] * (count - reductions) + ['"reduction"'] * reductions)
        views = [view for view, _ in inputs]
        ins = f"ins({listed(v.name for v in views)} : {listed(v.type for v in views)})"
        arguments = [f"%a{number}: {view.element}" for number, view in enumerate(views)]
        result = output[0]
        self.lines += [
            f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}",
            f"{ins if views else ''} outs({result.name} : {result.type}) {{",
            f"^bb0({listed([*arguments, f'%old: {result.element}'])}):",
            *body,
            f"linalg.yield {'%new' if body else '%a0'} : {result.element} }}",
        ]

    def mix(self, count, rank=0):
        """A body that depends on every input, in order, and sometimes on an index."""
        terms = [f"%a{number}" for number in range(count)]
        body, last = [], self.constant()
        if rank and (not terms or self.chance(0.2)):
            for dim in range(rank):
                body += [f"%i{dim} = linalg.index {dim} : index"]
                body += [f"%j{dim} = arith.index_cast %i{dim} : index to i32"]
                terms.append(f"%j{dim}")
        for number, term in enumerate(terms):
            body += [f"%m{number} = arith.muli {last}, %prime : i32"]
            body += [f"%s{number} = arith.addi %m{number}, {term} : i32"]
            last = f"%s{number}"
        return [*body, f"%new = arith.xori {last}, %prime : i32"]

    def iota(self, shape):
        view = self.alloc(shape)
        self.generic([], (view, view.dims), self.mix(0, len(shape)))
        return view

    def fill(self, view):
        self.lines.append(
            f"linalg.fill ins({self.constant()} : i32) outs({view.name} : {view.type})"
        )
        return view

    def copy(self, source, target):
        self.lines.append(
            f"memref.copy {source.name}, {target.name} : {source.type} to {target.type}"
        )

    def accumulate(self, inputs, output, reductions):
        body = ["%p = arith.muli %a0, %a1 : i32", "%new = arith.addi %old, %p : i32"]
        self.generic(inputs, output, body, reductions)

    def digest(self, view):
        """Adds every element to @sum, weighted by its position."""
        indices = [self.fresh() for _ in view.shape]
        for index, extent in zip(indices, view.shape, strict=True):
            self.lines.append(f"affine.for {index} = 0 to {extent} {{")
        element = self.define(f"memref.load {view.name}[{listed(indices)}] : {view.type}")
        old = self.define("memref.load %sum[] : memref<i32>")
        scaled = self.define(f"arith.muli {old}, %prime : i32")
        new = self.define(f"arith.addi {scaled}, {element} : i32")
        self.lines += [f"memref.store {new}, %sum[] : memref<i32>", "}" * len(indices)]

    # Moves

    def elementwise(self):
        first = self.pick()
        inputs = [(first, first.dims)]
        for _ in range(self.rng.randrange(3)):
            if self.chance(0.3):
                dim = self.rng.randrange(len(first.shape))
                inputs.append((self.pick((first.shape[dim],)), [f"d{dim}"]))
            else:
                inputs.append((self.pick(first.shape), first.dims))
        result = self.target(first.shape, *(view for view, _ in inputs))
        others = {view.root for view, _ in inputs[1:]}
        if self.chance(0.3) and first.root not in {"%in", *others}:
            result = first
        self.generic(inputs, (result, result.dims), self.mix(len(inputs), len(first.shape)))
        self.keep(result)

    def update(self):
        """Changes a buffer, or part of one, that others may have copied or may be a view of."""
        view = self.rng.choice(self.pool)
        if self.chance(0.5):
            view = self.some_of(view)
        if self.chance(0.3):
            self.fill(view)
        else:
            self.generic(
                [], (view, view.dims), [f"%new = arith.addi %old, {self.constant()} : i32"]
            )

    def some_of(self, view):
        steps = [self.rng.choice([1, 1, 1, 2]) for _ in view.shape]
        offsets = [self.rng.choice([0, 0, extent // 2, extent // 3]) for extent in view.shape]
        room = [(n - o - 1) // s + 1 for n, o, s in zip(view.shape, offsets, steps, strict=True)]
        sizes = [self.rng.choice([size, size, (size + 1) // 2]) for size in room]
        return self.slice(view, offsets, sizes, steps)

    def subview(self):
        self.keep(self.some_of(self.pick()))

    def reshape(self):
        view = self.pick()
        if view.offset or view.strides != row_major(view.shape):
            return
        rest, shape = math.prod(view.shape), []
        flat = self.whole("", (rest,))
        for _ in range(self.rng.randrange(1, 3)):
            shape.append(self.rng.choice([n for n in range(1, rest + 1) if rest % n == 0]))
            rest //= shape[-1]
        shape.append(rest)
        name, type = view.name, self.whole("", shape).type
        if len(view.shape) > 1:
            group = listed(range(len(view.shape)))
            name = self.define(
                f"memref.collapse_shape {name} [[{group}]] : {view.type} into {flat.type}"
            )
        group = f"[[{listed(range(len(shape)))}]] output_shape [{listed(shape)}]"
        name = self.define(f"memref.expand_shape {name} {group} : {flat.type} into {type}")
        self.keep(View(name, tuple(shape), row_major(shape), 0, view.root))

    def transpose(self):
        view = self.pick()
        order = self.rng.sample(range(len(view.shape)), len(view.shape))
        result = self.target([view.shape[dim] for dim in order], view)
        body = self.mix(1) if self.chance(0.3) else []
        self.generic([(view, view.dims)], (result, [f"d{dim}" for dim in order]), body)
        self.keep(result)

    def broadcast(self):
        shape = self.pick().shape
        dim = self.rng.randrange(len(shape))
        row = self.pick((shape[dim],))
        result = self.target(shape, row)
        self.generic([(row, [f"d{dim}"])], (result, result.dims), [])
        self.keep(result)

    def upsample(self):
        view = self.pick()
        result = self.target([view.shape[0] * 2, *view.shape[1:]], view)
        first = self.rng.choice(["d0 floordiv 2", f"d0 mod {view.shape[0]}"])
        body = self.mix(1, len(view.shape)) if self.chance(0.3) else []
        self.generic([(view, [first, *view.dims[1:]])], (result, result.dims), body)
        self.keep(result)

    def bypass(self):
        """A cheap value that is wanted before and after some other work."""
        saved = self.iota(self.pick().shape)
        self.digest(saved)
        self.rng.choice([self.contract, self.convolve, self.concatenate])()
        self.observe()
        self.digest(saved)

    def duplicate(self):
        view = self.pick()
        result = self.target(view.shape, view)
        self.copy(view, result)
        self.keep(result)

    def zeros(self):
        self.keep(self.fill(self.target(self.pick().shape)))

    def pad(self, view=None):
        view = view or self.pick()
        low = [self.rng.randrange(2) for _ in view.shape]
        shape = [n + o + self.rng.randrange(2) for n, o in zip(view.shape, low, strict=True)]
        result = self.fill(self.target(shape, view))
        if self.chance(0.1):
            self.digest(result)
        self.copy(view, self.slice(result, low, view.shape))
        self.keep(result)

    def concatenate(self):
        first = self.pick()
        second = self.pick(first.shape)
        dim = self.rng.randrange(len(first.shape))
        # The parts sometimes overlap by a row.
        start = first.shape[dim] - self.chance(0.2)
        result = self.alloc([n + start * (i == dim) for i, n in enumerate(first.shape)])
        for part, offset in ((first, 0), (second, start)):
            offsets = [offset * (i == dim) for i in range(len(first.shape))]
            self.copy(part, self.slice(result, offsets, first.shape))
        self.keep(result)

    def contract(self):
        view = self.pick()
        rank, columns = len(view.shape), self.rng.choice([2, 4, 16])
        weights = self.pick((view.shape[-1], columns))
        result = self.fill(self.target([*view.shape[:-1], columns], view, weights))
        inputs = [(view, [*view.dims[:-1], f"d{rank}"]), (weights, [f"d{rank}", view.dims[-1]])]
        self.accumulate(inputs, (result, result.dims), 1)
        self.keep(result)

    def convolve(self):
        if self.chance(0.7):
            self.pad()
        view = self.pick()
        rank, taps, step = len(view.shape), min(3, view.shape[0]), self.rng.choice([1, 1, 2])
        weights = self.pick((taps,))
        rows = (view.shape[0] - taps) // step + 1
        result = self.fill(self.target([rows, *view.shape[1:]], view, weights))
        window = [f"d0 * {step} + d{rank}", *view.dims[1:]]
        self.accumulate([(view, window), (weights, [f"d{rank}"])], (result, result.dims), 1)
        self.keep(result)

    def reduce(self):
        view = self.pick()
        if len(view.shape) > 1:
            kept = self.rng.sample(view.dims, len(view.dims))
            result = self.fill(self.alloc([view.shape[kept.index(dim)] for dim in view.dims[:-1]]))
            self.accumulate([(view, kept), (view, kept)], (result, result.dims), 1)
            self.keep(result)

    def convert(self):
        view = self.pick()
        element, there, back = self.rng.choice(
            [("i16", "trunci", "extsi"), ("f32", "bitcast", "bitcast")]
        )
        middle, result = self.alloc(view.shape, element), self.alloc(view.shape)
        for source, target, cast in ((view, middle, there), (middle, result, back)):
            body = [f"%new = arith.{cast} %a0 : {source.element} to {target.element}"]
            self.generic([(source, view.dims)], (target, view.dims), body)
        self.keep(result)

    def gather(self):
        """Also reads the input's first element, from inside the body."""
        view = self.pick()
        result = self.alloc(view.shape)
        load = (
            f"%first = memref.load {view.name}[{listed(['%zero'] * len(view.shape))}] : {view.type}"
        )
        body = [load, "%new = arith.addi %a0, %first : i32"]
        self.generic([(view, view.dims)], (result, view.dims), body)
        self.keep(result)

    def store_loop(self):
        """Overwrites a buffer with loops, or all but its last row."""
        view = self.rng.choice(self.pool)
        indices, value = [self.fresh() for _ in view.shape], self.constant()
        for dim, (index, extent) in enumerate(zip(indices, view.shape, strict=True)):
            self.lines.append(
                f"affine.for {index} = 0 to {extent - (dim == 0 and self.chance(0.5))} {{"
            )
        store = f"affine.store {value}, {view.name}[{listed(indices)}] : {view.type}"
        self.lines += [store, "}" * len(indices)]

    def alias(self):
        first = self.pick()
        others = [view for view in self.pool if view.type == first.type]
        if others and self.chance(0.5):
            second = self.rng.choice(others)
            chosen = self.define(f"arith.select %flag, {first.name}, {second.name} : {first.type}")
            # It may be any buffer, so it is only read, and at once.
            self.digest(View(chosen, first.shape, first.strides, first.offset, chosen))

    def observe(self):
        self.digest(self.pick())

    def output(self):
        view = self.pick(self.shape)
        out = self.whole("%out", self.shape)
        if view.root != "%in":
            self.generic(
                [(view, view.dims)], (out, out.dims), self.mix(1) if self.chance(0.5) else []
            )

    def region(self):
        if self.depth == 2:
            return
        outer = list(self.pool)
        loop = f"affine.for {self.fresh()} = 0 to 2 {{"
        self.lines.append(loop if self.chance(0.7) else "scf.if %flag {")
        self.depth += 1
        self.moves(self.rng.randrange(2, 6))
        self.digest(self.pool[-1])
        self.depth -= 1
        self.lines.append("}")
        self.pool = outer

    def moves(self, count):
        common = [self.elementwise] * 4 + [self.transpose, self.contract, self.convolve] * 2
        common += [self.pad, self.concatenate, self.reshape, self.subview, self.broadcast]
        common += [self.duplicate, self.reduce, self.zeros, self.convert, self.upsample]
        rare = [self.update] * 3 + [self.gather, self.store_loop, self.alias, self.observe]
        rare += [self.output, self.region, self.bypass]
        for _ in range(count):
            self.rng.choice(rare if self.chance(self.disorder) else common)()
            self.pool = [view for view in self.pool if math.prod(view.shape) < 4000] or [
                self.iota(self.shape)
            ]

    def preamble(self):
        self.lines += [
            "%prime = arith.constant 1000003 : i32",
            "%zero = arith.constant 0 : index",
            "%sum = memref.get_global @sum : memref<i32>",
        ]

    def program(self):
        type = self.whole("", self.shape).type
        self.disorder = self.rng.choice([0, 0.15, 0.4])
        self.lines.append(
            f"func.func @{self.name}(%in: {type}, %out: {type}, "
            f"%given: {type} {{memplan.donated}}, %flag: i1) {{"
        )
        self.preamble()
        self.pool = [self.whole(name, self.shape) for name in self.rng.sample(["%in", "%given"], 2)]
        self.moves(self.rng.randrange(4, 16))
        for view in self.pool[-self.rng.choice([1, 1, 2, 3]) :]:
            self.digest(view)
        self.lines += ["return }", f"func.func @run_{self.name}() -> i32 {{"]
        self.preamble()
        first, given = self.iota(self.shape), self.iota(self.shape)
        out = first if self.chance(0.5) else self.iota(self.shape)
        flag = self.define(f"arith.constant {self.rng.choice(['true', 'false'])}")
        arguments = listed([first.name, out.name, given.name, flag])
        self.lines.append(f"func.call @{self.name}({arguments}) : ({listed([type] * 3)}, i1) -> ()")
        self.digest(first)
        self.digest(out)
        self.lines += ["%result = memref.load %sum[] : memref<i32>", "return %result : i32 }"]
        return "\n".join(self.lines)
