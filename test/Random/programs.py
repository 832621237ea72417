"""Random programs whose result depends on every buffer keeping its contents.

A program adds weighted loads to a global checksum. It never reads what it has not written, and
has no data race: while work runs beside it, only buffers made since that work began are written.
"""

import itertools
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

MAX_DEPTH = 3
PRELUDE = """
memref.global "private" @sum : memref<i32> = dense<0>
memref.global "private" @zero : memref<index> = dense<0>
"""


@dataclass(frozen=True)
class Buffer:
    name: str
    length: int
    # No allocation that it may be was made before this count.
    age: int
    strided: bool = False

    @property
    def type(self):
        layout = ", strided<[1], offset: ?>" if self.strided else ""
        return f"memref<{self.length}xi32{layout}>"


@dataclass
class Scope:
    """What the block being written can use."""

    buffers: list = field(default_factory=list)
    # Index values that differ between trips, or that the compiler cannot know.
    indices: list = field(default_factory=list)
    frozen_below: int = 0
    depth: int = 0
    blank: list = field(default_factory=list)
    watched: list = field(default_factory=list)
    tokens: list = field(default_factory=list)

    def nested(self, **changes):
        inner = replace(self, buffers=list(self.buffers), indices=list(self.indices))
        return replace(inner, depth=self.depth + 1, blank=[], tokens=[], watched=[], **changes)

    def receive(self, buffers):
        self.buffers += buffers
        self.watched += buffers

    def writable(self):
        return [buffer for buffer in self.buffers if buffer.age >= self.frozen_below]


class Writer:
    """Writes the public function @name, which returns its checksum, and its callees."""

    def __init__(self, rng, name, concurrency):
        self.rng, self.name, self.concurrency = rng, name, concurrency
        self.counter = itertools.count(1)
        self.lines, self.functions, self.callees = [], [], []

    def fresh(self):
        return f"%v{next(self.counter)}"

    def emit(self, line):
        self.lines.append(line)

    def value(self, op):
        name = self.fresh()
        self.emit(f"{name} = {op}")
        return name

    @contextmanager
    def region(self, opening, closing="}"):
        self.emit(opening + " {")
        yield
        self.emit(closing)

    def index(self, number):
        return self.value(f"arith.constant {number} : index")

    def number(self, scope):
        constant = self.value(f"arith.constant {self.rng.randrange(1, 10**6)} : i32")
        varying = self.value(f"arith.index_cast {self.rng.choice(scope.indices)} : index to i32")
        return self.value(f"arith.addi {constant}, {varying} : i32")

    def condition(self, scope):
        test = self.rng.choice(["eq", "ne", "ule"])
        index = self.rng.choice(scope.indices)
        return self.value(
            f"arith.cmpi {test}, {index}, {self.index(self.rng.randrange(2))} : index"
        )

    def allocate(self, scope, length=None):
        length = length or self.rng.choice([4, 4, 8])
        buffer = Buffer(self.fresh(), length, next(self.counter))
        chance = self.rng.random()
        if chance < 0.08:
            # A size that is only known to be at most `length`.
            more = self.value(f"arith.addi {scope.indices[0]}, {self.index(length)} : index")
            size = self.value(f"arith.minui {more}, {self.index(length)} : index")
            dynamic = self.value(f"memref.alloc({size}) : memref<?xi32>")
            self.emit(f"{buffer.name} = memref.cast {dynamic} : memref<?xi32> to {buffer.type}")
            return buffer
        marks = ' {memplan.unplanned = "by request"}' if chance < 0.13 else ""
        marks = " {alignment = 32}" if chance > 0.9 else marks
        self.emit(f"{buffer.name} = memref.alloc(){marks} : {buffer.type}")
        return buffer

    def fill(self, scope, buffer):
        self.emit(
            f"linalg.fill ins({self.number(scope)} : i32) outs({buffer.name} : {buffer.type})"
        )

    def new_buffer(self, scope, length=None):
        buffer = self.allocate(scope, length)
        self.fill(scope, buffer)
        scope.buffers.append(buffer)
        return buffer

    def pick(self, scope, like=None):
        """A readable buffer; with `like`, one of its type that is no older."""
        found = scope.buffers
        if like:
            found = [old for old in found if old.length == like.length and old.age >= like.age]
            found = [old for old in found if like.strided or not old.strided]
        # Recent buffers are likelier, so that old ones die.
        found = found[-self.rng.choice([1, 2, 3, 100]) :]
        buffer = self.rng.choice(found) if found else self.new_buffer(scope, like and like.length)
        if not like or buffer.type == like.type:
            return buffer
        name = self.value(f"memref.cast {buffer.name} : {buffer.type} to {like.type}")
        return replace(buffer, name=name, strided=True)

    def pick_writable(self, scope):
        found = scope.writable()
        return self.rng.choice(found[-4:]) if found else self.new_buffer(scope)

    def add_to_sum(self, buffer):
        for position in (0, self.rng.randrange(1, buffer.length)):
            loaded = self.value(
                f"memref.load {buffer.name}[{self.index(position)}] : {buffer.type}"
            )
            weight = self.value(f"arith.constant {self.rng.randrange(1, 999, 2)} : i32")
            term = self.value(f"arith.muli {loaded}, {weight} : i32")
            self.value(f"memref.atomic_rmw addi {term}, %sum[] : (i32, memref<i32>) -> i32")

    def block(self, scope):
        for _ in range(self.rng.randint(2, 9 if scope.depth == 0 else 4)):
            self.statement(scope)
        # What came in, or came out of a branch, is read after much else has been written.
        for buffer in scope.watched:
            if self.rng.random() < 0.6:
                self.add_to_sum(buffer)
        while scope.tokens:
            self.wait(scope)

    def statement(self, scope):
        kinds = [self.new_buffer] * 3 + [self.read] * 3 + [self.write, self.compute] * 2
        kinds += [self.view, self.select, self.allocate_blank, self.fill_blank, self.wait]
        if scope.depth < MAX_DEPTH:
            kinds += [self.branch, self.switch, self.loop, self.loop, self.while_loop, self.call]
            kinds += [self.parallel, self.execute, self.execute] if self.concurrency else []
        self.rng.choice(kinds)(scope)

    def read(self, scope):
        self.add_to_sum(self.pick(scope))

    def write(self, scope):
        buffer = self.pick_writable(scope)
        if self.rng.random() < 0.4:
            return self.fill(scope, buffer)
        position = self.index(self.rng.randrange(buffer.length))
        self.emit(f"memref.store {self.number(scope)}, {buffer.name}[{position}] : {buffer.type}")

    def compute(self, scope):
        source = self.pick(scope)
        target = self.allocate(scope, source.length)
        if self.rng.random() < 0.3:
            self.emit(f"memref.copy {source.name}, {target.name} : {source.type} to {target.type}")
        else:
            other = self.pick(scope, replace(source, age=0))
            inputs = f"{source.name}, {other.name} : {source.type}, {other.type}"
            self.emit(f"linalg.add ins({inputs}) outs({target.name} : {target.type})")
        scope.buffers.append(target)

    def view(self, scope):
        source = self.pick(scope)
        view = Buffer(self.fresh(), 4, source.age, strided=True)
        start = self.index(self.rng.randint(0, source.length - 4))
        types = f"{source.type} to {view.type}"
        self.emit(f"{view.name} = memref.subview {source.name}[{start}] [4] [1] : {types}")
        scope.buffers.append(view)

    def select(self, scope):
        first = self.pick(scope)
        others = replace(scope, buffers=[old for old in scope.buffers if old != first])
        second, condition = self.pick(others, first), self.condition(scope)
        name = self.value(f"arith.select {condition}, {first.name}, {second.name} : {first.type}")
        scope.receive([replace(first, name=name)])

    def allocate_blank(self, scope):
        scope.blank.append(self.allocate(scope))

    def fill_blank(self, scope):
        """First writes a buffer well after its allocation, perhaps on a loop's first trip."""
        if not scope.blank:
            return
        buffer = scope.blank.pop(0)
        if self.rng.random() < 0.5:
            self.fill(scope, buffer)
        else:
            trip, zero = self.fresh(), self.index(0)
            with self.region(f"scf.for {trip} = {zero} to {self.index(2)} step {self.index(1)}"):
                inner = scope.nested()
                self.add_to_sum(self.new_buffer(inner))
                is_first = self.value(f"arith.cmpi eq, {trip}, {zero} : index")
                with self.region(f"scf.if {is_first}"):
                    self.fill(inner, buffer)
                self.add_to_sum(buffer)
        scope.buffers.append(buffer)

    def results(self):
        """The buffers that an op with regions will give."""
        age = self.rng.choice([0, next(self.counter)])
        shapes = [(self.rng.choice([4, 8]), self.rng.random() < 0.3) for _ in range(3)]
        count = self.rng.randint(0, 3)
        return [Buffer(self.fresh(), length, age, strided) for length, strided in shapes[:count]]

    def yield_like(self, scope, results, op="scf.yield"):
        names = [self.pick(scope, result).name for result in results]
        self.emit(f"{op} {', '.join(names)} : {types_of(results)}" if results else op)

    def body(self, scope, results):
        self.block(scope)
        self.yield_like(scope, results)

    def branch(self, scope):
        results = self.results()
        opening = f"{define(results)}scf.if {self.condition(scope)}{arrow(results)}"
        with self.region(opening, "} else {"):
            self.body(scope.nested(), results)
        self.body(scope.nested(), results)
        self.emit("}")
        scope.receive(results)

    def switch(self, scope):
        results = self.results()
        types = f" -> {types_of(results)}" if results else ""
        self.emit(f"{define(results)}scf.index_switch {self.rng.choice(scope.indices)}{types}")
        for label in ("case 0", "case 1", "default"):
            with self.region(label):
                self.body(scope.nested(), results)
        scope.receive(results)

    def carried(self, scope):
        """A loop's results, its block arguments, and the text that gives them first values."""
        results = self.results()
        arguments = [replace(result, name=self.fresh()) for result in results]
        pairs = [f"{argument.name} = {self.pick(scope, argument).name}" for argument in arguments]
        return results, arguments, pairs

    def loop(self, scope):
        results, arguments, pairs = self.carried(scope)
        trip, trips = self.fresh(), self.rng.choice([0, 1, 3, 3, 3, 4])
        dialect = self.rng.choice(["scf", "scf", "affine"])
        steps = f"0 to {trips}"
        if dialect == "scf":
            steps = f"{self.index(0)} to {self.index(trips)} step {self.index(1)}"
        carry = f" iter_args({', '.join(pairs)}){arrow(results)}" if results else ""
        with self.region(f"{define(results)}{dialect}.for {trip} = {steps}{carry}"):
            inner = scope.nested()
            inner.receive(arguments)
            inner.indices += [trip] * 3
            if arguments and self.rng.random() < 0.5:
                self.new_buffer(inner, arguments[0].length)
            self.block(inner)
            self.yield_like(inner, results, f"{dialect}.yield")
        scope.receive(results)

    def while_loop(self, scope):
        results, arguments, pairs = self.carried(scope)
        passed = [replace(result, name=self.fresh()) for result in results]
        trip, again, last = self.fresh(), self.fresh(), self.fresh()
        types = ", ".join(["index", *(result.type for result in results)])
        names = ", ".join([last, *(result.name for result in results)])
        starts = ", ".join([f"{trip} = {self.index(0)}", *pairs])
        with self.region(f"{names} = scf.while ({starts}) : ({types}) -> ({types})", "} do {"):
            inner = scope.nested()
            inner.receive(arguments)
            self.block(inner)
            more = self.value(f"arith.cmpi ult, {trip}, {self.index(2)} : index")
            values = ", ".join([trip, *(self.pick(inner, result).name for result in results)])
            self.emit(f"scf.condition({more}) {values} : {types}")
        self.emit(f"^bb0({', '.join([f'{again}: index', *declare(passed)])}):")
        inner = scope.nested()
        inner.receive(passed)
        inner.indices.append(again)
        self.block(inner)
        following = self.value(f"arith.addi {again}, {self.index(1)} : index")
        values = ", ".join([following, *(self.pick(inner, result).name for result in results)])
        self.emit(f"scf.yield {values} : {types}")
        self.emit("}")
        scope.receive(results)

    def parallel(self, scope):
        trip = self.fresh()
        steps = f"({self.index(1)}) to ({self.index(4)}) step ({self.index(2)})"
        with self.region(f"scf.parallel ({trip}) = {steps}"):
            inner = scope.nested(frozen_below=next(self.counter))
            inner.indices.append(trip)
            self.block(inner)

    def execute(self, scope):
        token = self.fresh()
        after = [name for name, _ in scope.tokens if self.rng.random() < 0.5]
        scope.tokens.append((token, scope.frozen_below))
        scope.frozen_below = next(self.counter)
        dependencies = f" [{', '.join(after)}]" if after else ""
        with self.region(f"{token} = async.execute{dependencies}"):
            self.block(scope.nested())
            self.emit("async.yield")

    def wait(self, scope):
        if not scope.tokens:
            return
        thawed = min(frozen for _, frozen in scope.tokens)
        token, _ = scope.tokens.pop(self.rng.randrange(len(scope.tokens)))
        self.emit(f"async.await {token} : !async.token")
        scope.tokens = [(name, thawed) for name, _ in scope.tokens]
        if not scope.tokens:
            scope.frozen_below = thawed

    @contextmanager
    def function(self, heading, scope):
        outer, self.lines = self.lines, []
        with self.region(heading):
            self.emit("%sum = memref.get_global @sum : memref<i32>")
            self.emit("%zero = memref.get_global @zero : memref<index>")
            scope.indices.append(self.value("memref.load %zero[] : memref<index>"))
            yield
        self.functions += self.lines
        self.lines = outer

    def new_callee(self, depth):
        """Writes a function that may return its arguments and, half the time, write them."""
        arguments = [replace(buffer, age=0) for buffer in self.results()]
        results = [replace(buffer, age=0) for buffer in self.results()[: self.rng.randrange(2)]]
        name, writes = f"@{self.name}_{next(self.counter)}", self.rng.random() < 0.5
        scope = Scope(list(arguments), frozen_below=0 if writes else 1, depth=depth + 1)
        visibility = "" if not results and self.rng.random() < 0.15 else "private "
        heading = f"func.func {visibility}{name}({', '.join(declare(arguments))}){arrow(results)}"
        with self.function(heading, scope):
            self.block(scope)
            self.yield_like(scope, results, "return")
        self.callees.append((name, arguments, results, writes))

    def call(self, scope):
        if not self.callees or self.rng.random() < 0.5:
            self.new_callee(scope.depth)
        name, arguments, returned, writes = self.rng.choice(self.callees[-2:])
        least = scope.frozen_below if writes else 0
        values = [self.pick(scope, replace(argument, age=least)).name for argument in arguments]
        results = [replace(result, name=self.fresh()) for result in returned]
        types = f"({types_of(arguments)}) -> ({types_of(results)})"
        self.emit(f"{define(results)}func.call {name}({', '.join(values)}) : {types}")
        scope.receive(results)

    def program(self):
        scope = Scope()
        with self.function(f"func.func @{self.name}() -> i32", scope):
            self.block(scope)
            for _ in range(2):
                self.read(scope)
            self.emit(f"return {self.value('memref.load %sum[] : memref<i32>')} : i32")
        return "\n".join(self.functions)


def types_of(buffers):
    return ", ".join(buffer.type for buffer in buffers)


def declare(buffers):
    return [f"{buffer.name}: {buffer.type}" for buffer in buffers]


def define(results):
    return f"{', '.join(result.name for result in results)} = " if results else ""


def arrow(results):
    return f" -> ({types_of(results)})" if results else ""
