"""Solves a CSV with omnimalloc on one thread, and answers in the form of `memplan solve`."""

import argparse
import resource
from pathlib import Path

import omnimalloc
from omnimalloc.allocators.supermalloc import SupermallocAllocator
from omnimalloc.io import load_allocation

# Its search can otherwise take all of a machine's memory, and overrun its timeout by minutes.
MAX_BYTES = 2 << 30
MAX_SECONDS = 40


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problem", type=Path)
    parser.add_argument("allocator", choices=("omni", "supermalloc"))
    parser.add_argument("timeout", type=float)
    parser.add_argument("-o", type=Path, required=True)
    arguments = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_AS, (MAX_BYTES, MAX_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (MAX_SECONDS, MAX_SECONDS))
    omnimalloc.set_max_threads(1)

    allocator = arguments.allocator
    if allocator == "supermalloc":
        allocator = SupermallocAllocator(timeout=arguments.timeout)
    try:
        placed = omnimalloc.allocate(load_allocation(arguments.problem).allocations, allocator)
    except MemoryError:
        raise SystemExit(1) from None
    rows = [f"{buffer.id},{buffer.offset}\n" for buffer in placed]
    arguments.o.write_text("id,offset\n" + "".join(rows))
    peak = max(buffer.offset + buffer.size for buffer in placed)
    print(f"workspace {peak} B")


if __name__ == "__main__":
    main()
