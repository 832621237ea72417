"""PyTorch's modules, by torch.export and torch-mlir."""

from collections.abc import Mapping
from typing import Any

import torch
from torch.export.graph_signature import InputKind, OutputKind
from torch_mlir import fx, ir
from torch_mlir.compiler_utils import TorchMlirCompilerError
from torch_mlir.dialects import torch as torch_dialect
from torch_mlir.extras.fx_importer import FxImporter

from memplan import _decompositions, _torch_faults
from memplan._binding import Linker, Port, Stored
from memplan._error import Error
from memplan._model import flatten
from memplan._program import Program

MUTATIONS = (OutputKind.BUFFER_MUTATION, OutputKind.PARAMETER_MUTATION)


class Tensors:
    """The parameters, buffers and constants of all entries, each once."""

    def __init__(self) -> None:
        self.known: dict[tuple[Any, ...], Stored] = {}
        self.names: set[str] = set()

    def get(self, program: Any, name: str) -> Stored:
        tables = program.state_dict if name in program.state_dict else program.constants
        tensor = tables[name].detach()
        key = (tensor.data_ptr(), tensor.dtype, tensor.shape, tensor.stride())
        if key not in self.known:
            while name in self.names:
                name += "_"
            self.names.add(name)
            data = tensor.cpu().contiguous().reshape(-1).view(torch.uint8).numpy()
            self.known[key] = Stored(name, data)
        return self.known[key]


def export(model: Any, inputs: Any, dynamic_shapes: Any) -> Any:
    if isinstance(model, torch.nn.Module):
        if inputs is None:
            raise Error("bad-usage", "a torch.nn.Module needs example inputs")
        named = dict(inputs) if isinstance(inputs, Mapping) else {}
        given = () if named else tuple(inputs) if isinstance(inputs, list | tuple) else (inputs,)
        model = torch.export.export(model, given, named, dynamic_shapes=dynamic_shapes)
    return _decompositions.decompose(model)


def find_bound(size: Any) -> int | None:
    if isinstance(size, int):
        return size
    upper = size.node.shape_env.bound_sympy(size.node.expr).upper
    return int(upper) if upper.is_Integer else None


def describe_port(name: str | None, value: Any) -> Port:
    if value.dtype == torch.complex32:
        raise Error("unsupported", "complex32 can be neither an input nor a result")
    port = Port(name, value.dtype in (torch.uint8, torch.uint16, torch.uint32, torch.uint64))
    if name and not all(isinstance(size, int) for size in value.shape):
        bounds = [bound for size in value.shape if (bound := find_bound(size)) is not None]
        port.bounds = bounds if len(bounds) == value.dim() else None
    return port


def bind_inputs(program: Any, graph: Any, tensors: Tensors) -> list[Stored | Port]:
    """Drops the inputs that are no tensors, which the export has taken for constants."""
    roles: list[Stored | Port] = []
    placeholders = graph.find_nodes(op="placeholder")
    for node, spec in zip(placeholders, program.graph_signature.input_specs, strict=True):
        value = node.meta.get("val")
        if not isinstance(value, torch.Tensor):
            if node.users:
                raise Error("unsupported", f"the input '{node.name}' must be a tensor")
            graph.erase_node(node)
        elif spec.kind == InputKind.USER_INPUT:
            roles.append(describe_port(node.name, value))
        else:
            roles.append(tensors.get(program, spec.target))
    return roles


def bind_outputs(program: Any, graph: Any, tensors: Tensors) -> list[Stored | Port]:
    roles: list[Stored | Port] = []
    output = graph.output_node()
    kept = []
    for node, spec in zip(output.args[0], program.graph_signature.output_specs, strict=True):
        if spec.kind == OutputKind.USER_INPUT_MUTATION:
            raise Error("unsupported", f"the module writes its input '{spec.target}'; use a buffer")
        if node is None:
            continue
        if not isinstance(value := getattr(node, "meta", {}).get("val"), torch.Tensor):
            raise Error("unsupported", f"the module must return tensors, and not {node!r}")
        kept.append(node)
        is_state = spec.kind in MUTATIONS
        roles.append(tensors.get(program, spec.target) if is_state else describe_port(None, value))
    output.args = (tuple(kept),)
    return roles


def sort_dicts(program: Any, graph: Any, roles: list[Stored | Port]) -> None:
    """Puts the inputs in the order in which a call flattens them."""
    nodes = graph.find_nodes(op="placeholder")
    names = [spec.arg.name for spec in program.graph_signature.input_specs if not spec.target]
    given, named = torch.utils._pytree.tree_unflatten(names, program.call_spec.in_spec)
    rank = {name: place for place, name in enumerate(flatten([given, list(named.values())]))}
    pairs = sorted(zip(nodes, roles, strict=True), key=lambda pair: rank.get(pair[0].name, -1))
    for (earlier, _), (later, _) in zip(pairs, pairs[1:], strict=False):
        earlier.append(later)
    roles[:] = [role for _, role in pairs]


def lower(module: Any) -> Any:
    """torch-mlir prints which op it refuses, and leaves that out of its exception."""
    context = ir.Context()
    context.enable_multithreading(False)
    torch_dialect.register_dialect(context)
    errors: dict[str, None] = {}

    def keep(diagnostic: Any) -> bool:
        if diagnostic.severity == ir.DiagnosticSeverity.ERROR:
            errors[f"{diagnostic.location}: {diagnostic.message}"] = None
        return True

    with context.attach_diagnostic_handler(keep):
        try:
            importer = FxImporter(context=context)
            return fx.stateless_fx_import(module, "linalg-on-tensors", fx_importer=importer)
        except TorchMlirCompilerError as error:
            reason = "\n".join(errors) or str(error)
            raise Error("unsupported", f"torch-mlir refuses the model: {reason[:4000]}") from error


def convert(
    models: Mapping[str, Any], inputs: Mapping[str, Any], dynamic_shapes: Mapping[str, Any]
) -> Program:
    programs = {
        name: export(model, inputs.get(name), dynamic_shapes.get(name))
        for name, model in models.items()
    }
    tensors, linker = Tensors(), Linker()
    for program in programs.values():
        for spec in program.graph_signature.output_specs:
            if spec.kind in MUTATIONS:
                tensors.get(program, spec.target).is_mutable = True
    for name, program in programs.items():
        module = program.graph_module
        arguments = bind_inputs(program, module.graph, tensors)
        results = bind_outputs(program, module.graph, tensors)
        sort_dicts(program, module.graph, arguments)
        _torch_faults.fold_uniform(module.graph)
        _torch_faults.drop_empty(module.graph)
        linker.add(name, lower(module), arguments, results)
    return linker.finish("<torch>")
