"""Programs whose shape tempts a planner into quadratic time. Each takes a count of ops."""

TENSOR, MEMREF = "tensor<64xf32>", "memref<64xf32>"


def write_function(signature: str, *lines: str) -> str:
    return "\n".join([f"func.func @main{signature} {{", *lines, "}"])


def in_place(count: int, chains: int = 10) -> str:
    add = f"linalg.add ins(%v{{0}}, %v{{1}} : {TENSOR}, {TENSOR}) outs(%v{{0}} : {TENSOR})"
    return write_function(
        f"(%x: {TENSOR}) -> {TENSOR}",
        *(f"%v{i} = math.absf %x : {TENSOR}" for i in range(chains)),
        *(f"%v{i + chains} = {add.format(i, i + 1)} -> {TENSOR}" for i in range(count)),
        f"return %v{count + chains - 1} : {TENSOR}",
    )


def insertions(count: int) -> str:
    whole, row = f"tensor<{count}x8xf32>", "tensor<1x8xf32>"
    return write_function(
        f"(%x: {whole}) -> {whole}",
        f"%v0 = tensor.empty() : {whole}",
        *(
            f"%s{i} = tensor.extract_slice %x[{count - 1 - i}, 0] [1, 8] [1, 1] : {whole} to {row} "
            f"%v{i + 1} = tensor.insert_slice %s{i} into %v{i}[{i}, 0] [1, 8] [1, 1] "
            f": {row} into {whole}"
            for i in range(count)
        ),
        f"return %v{count} : {whole}",
    )


def loops(count: int) -> str:
    return write_function(
        f"(%v0: {TENSOR}, %low: index, %high: index, %step: index) -> {TENSOR}",
        *(
            f"%v{i + 1} = scf.for %i = %low to %high step %step iter_args(%a = %v{i}) -> {TENSOR} "
            f"{{ %b = math.absf %a : {TENSOR} scf.yield %b : {TENSOR} }}"
            for i in range(count)
        ),
        f"return %v{count} : {TENSOR}",
    )


def branches(count: int) -> str:
    return write_function(
        f"(%v0: {TENSOR}, %c: i1) -> {TENSOR}",
        *(
            f"%v{i + 1} = scf.if %c -> {TENSOR} {{ %b = math.absf %v{i} : {TENSOR} "
            f"scf.yield %b : {TENSOR} }} else {{ scf.yield %v{i} : {TENSOR} }}"
            for i in range(count)
        ),
        f"return %v{count} : {TENSOR}",
    )


def selects(count: int) -> str:
    return write_function(
        f"(%v0: {MEMREF}, %c: i1, %out: {MEMREF})",
        *(
            f"%a{i} = memref.alloc() : {MEMREF} "
            f"linalg.exp ins(%v{i} : {MEMREF}) outs(%a{i} : {MEMREF}) "
            f"%v{i + 1} = arith.select %c, %a{i}, %v{i} : {MEMREF}"
            for i in range(count)
        ),
        f"memref.copy %v{count}, %out : {MEMREF} to {MEMREF}",
        "return",
    )


def concatenation(count: int) -> str:
    whole, parts = f"tensor<{64 * count}xf32>", ", ".join(f"%v{i}" for i in range(count))
    return write_function(
        f"(%x: {TENSOR}) -> {whole}",
        *(f"%v{i} = math.absf %x : {TENSOR}" for i in range(count)),
        f"%r = tensor.concat dim(0) {parts} : ({', '.join([TENSOR] * count)}) -> {whole}",
        f"return %r : {whole}",
    )


def forks(count: int) -> str:
    return write_function(
        f"(%x: {MEMREF})",
        *(
            f"%a{i} = memref.alloc() : {MEMREF} %t{i} = async.execute "
            f"{{ linalg.exp ins(%x : {MEMREF}) outs(%a{i} : {MEMREF}) async.yield }}"
            for i in range(count)
        ),
        f"%all = async.execute [{', '.join(f'%t{i}' for i in range(count))}] {{ async.yield }}",
        "async.await %all : !async.token",
        *(
            f"linalg.add ins(%x, %a{i} : {MEMREF}, {MEMREF}) outs(%x : {MEMREF})"
            for i in range(count)
        ),
        "return",
    )


SHAPES = {
    "tensor ops in place": in_place,
    "`insert_slice`": insertions,
    "`scf.for` on tensors": loops,
    "`scf.if` on tensors": branches,
    "selects of memrefs": selects,
    "a wide concatenation": concatenation,
    "asynchronous forks": forks,
}
