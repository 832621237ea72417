import subprocess
from ctypes import POINTER, c_float, cast
from dataclasses import asdict
from itertools import product
from pathlib import Path

import baselines
import vendor
from bundle_cases import CASES
from linalg_text import Program
from model_library import Library, Variant, relative_error


def gemm(_, op_a, op_b, m, n, k, alpha, *operands):
    """C = op(A) op(B), with the arguments of cublasGemmStridedBatchedEx."""
    a, _, lda, step_a, b, _, ldb, step_b, _, c, _, ldc, step_c, count, _, _ = operands
    a, b, c = (cast(address, POINTER(c_float)) for address in (a, b, c))

    def at(op, row, column, leading):
        return column + row * leading if op == vendor.CUBLAS_OP_T else row + column * leading

    for batch, i, j in product(range(count), range(m), range(n)):
        c[batch * step_c + i + j * ldc] = sum(
            a[batch * step_a + at(op_a, i, x, lda)] * b[batch * step_b + at(op_b, x, j, ldb)]
            for x in range(k)
        )


class StandIn:
    def __init__(self, *_):
        pass

    def create(self, _):
        return None

    def call(self, name, *given):
        assert len(given) == len(vendor.SIGNATURES[name].replace(" ", ""))
        if name == "cublasGemmEx":
            gemm(*given[:10], 0, *given[10:13], 0, *given[13:17], 0, 1, *given[17:])
        elif name == "cublasGemmStridedBatchedEx":
            gemm(*given)


baselines.Vendor = StandIn
baselines.measure = lambda enqueue, _: enqueue()
SIZES = {"matmul-f32": (3, 5, 7), "matmul-batched": (2, 3, 5, 7), "matvec": (3, 7)}
cases = {case.name: case for case in CASES}
for name, sizes in SIZES.items():
    program = Program()
    result = cases[name].build(program, *sizes)
    Path("case.mlir").write_text(program.render(result))
    subprocess.run(["memplan", "compile", "case.mlir", "-o", f"{name}.so"], check=True)
    arguments = [asdict(tensor) for tensor in program.arguments]
    variant = Variant.from_json({"name": name, "arguments": arguments, "result": asdict(result)})

    library = Library(Path(f"{name}.so").resolve(), cpu=True)
    bench = baselines.Bench(library, variant, library.bind(variant)[:-1])
    theirs = baselines.BASELINES[cases[name].baseline](bench).result
    error = relative_error(library.download(theirs, variant.result.size), library.evaluate(variant))
    assert error < 1e-5, (name, error)
