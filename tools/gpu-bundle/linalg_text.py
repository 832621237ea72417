"""Writes small linalg programs in index notation."""

import re
from dataclasses import dataclass, field

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Tensor:
    name: str
    shape: Shape
    element: str = "f32"
    # For an integer argument: its values lie below this.
    limit: int = 0
    # For an argument: where kernels must read it from, if not where MemPlan chooses.
    memory: str = ""
    # For a float argument: the largest magnitude of its values.
    scale: float = 1

    @property
    def type(self) -> str:
        return "tensor<" + "x".join([*map(str, self.shape), self.element]) + ">"


@dataclass
class Program:
    """One function, @main, with one f32 result."""

    arguments: list[Tensor] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)

    def argument(
        self, *shape: int, element: str = "f32", limit: int = 0, memory: str = "", scale: float = 1
    ) -> Tensor:
        name = f"%arg{len(self.arguments)}"
        self.arguments.append(Tensor(name, shape, element, limit, memory, scale))
        return self.arguments[-1]

    def emit(self, operation: str, shape: Shape) -> Tensor:
        """Appends an op, in which $T stands for the type of its result."""
        result = Tensor(f"%v{len(self.lines)}", shape)
        self.lines.append(f"{result.name} = {operation.replace('$T', result.type)}")
        return result

    def empty(self, *shape: int) -> Tensor:
        return self.emit("tensor.empty() : $T", shape)

    def filled(self, shape: Shape, value: str) -> Tensor:
        empty = self.empty(*shape)
        scalar = self.emit(f"arith.constant {value} : f32", ())
        return self.emit(
            f"linalg.fill ins({scalar.name} : f32) outs({empty.name} : $T) -> $T", shape
        )

    def apply(
        self, notation: str, inputs: list[Tensor], body: str, init: str = "0.0", shape: Shape = ()
    ) -> Tensor:
        """A linalg.generic, such as "m k, k n -> m n" or "i+k, k -> i".

        The body's statements are separated by semicolons, are f32 unless they say otherwise,
        read %in0, %in1, ... and %out, and define %r. A reduction starts from `init`. The
        result's `shape` is needed where no input has each of its indices by itself.
        """
        *input_maps, output_map = (part.split() for part in re.split(",|->", notation))
        loops = list(dict.fromkeys(output_map + re.findall("[a-z]", notation)))
        sizes = {
            index: size
            for indices, tensor in zip(input_maps, inputs, strict=True)
            for index, size in zip(indices, tensor.shape, strict=True)
        }
        shape = shape or tuple(sizes[index] for index in output_map)
        output = self.filled(shape, init) if len(loops) > len(shape) else self.empty(*shape)

        maps = (
            f"affine_map<({', '.join(loops)}) -> ({', '.join(indices)})>"
            for indices in [*input_maps, output_map]
        )
        kinds = ('"parallel"' if loop in output_map else '"reduction"' for loop in loops)
        parameters = (f"%in{number}: {tensor.element}" for number, tensor in enumerate(inputs))
        statements = (text if ":" in text else f"{text} : f32" for text in body.split("; "))
        return self.emit(
            f"linalg.generic {{indexing_maps = [{', '.join(maps)}], "
            f"iterator_types = [{', '.join(kinds)}]}} "
            f"ins({', '.join(tensor.name for tensor in inputs)} : "
            f"{', '.join(tensor.type for tensor in inputs)}) outs({output.name} : $T) {{\n"
            f"^bb0({', '.join(parameters)}, %out: f32):\n"
            + "\n".join(statements)
            + "\nlinalg.yield %r : f32\n} -> $T",
            shape,
        )

    def contract(self, notation: str, lhs: Tensor, rhs: Tensor, shape: Shape = ()) -> Tensor:
        """A sum of products, in f32."""
        body, factors = "", ["%in0", "%in1"]
        for side, tensor in enumerate([lhs, rhs]):
            if tensor.element != "f32":
                body += f"%wide{side} = arith.extf %in{side} : {tensor.element} to f32; "
                factors[side] = f"%wide{side}"
        body += f"%p = arith.mulf {', '.join(factors)}; %r = arith.addf %out, %p"
        return self.apply(notation, [lhs, rhs], body, shape=shape)

    def render(self, result: Tensor) -> str:
        parameters = ", ".join(
            f"{tensor.name}: {tensor.type}"
            + (tensor.memory and f' {{memplan.memory = "{tensor.memory}"}}')
            for tensor in self.arguments
        )
        body = "\n".join([*self.lines, f"return {result.name} : {result.type}"])
        return f"func.func @main({parameters}) -> {result.type} {{\n{body}\n}}\n"
