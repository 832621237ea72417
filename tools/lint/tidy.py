"""Runs clang-tidy on the project's C and C++, and remembers by content what has passed.

usage: tidy.py BUILD_FOLDER [SOURCE_FOLDER]...

Parsing MLIR's headers costs far more than checking one of our files, so the sources that one
target keeps in one folder are checked as one translation unit. Their file-local names must
therefore differ. Those that open LLVM's namespace form a unit of their own, as MLIR has a Value
and a Type too.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "memplan-tidy"
TIDY = "clang-tidy-22"
INCLUDE = re.compile(r'^#include ["<](.+)[">]', re.MULTILINE)
FLAG = re.compile(r"-(I|D|W|std=|isystem)")


@dataclass
class Batch:
    """Sources that share a folder and their compiler flags."""

    sources: list[Path]
    flags: tuple[str, ...]

    def own_files(self, build: Path) -> list[Path]:
        """The sources, and every file of ours that they include."""
        found: set[Path] = set()
        pending = list(self.sources)
        while pending:
            file = pending.pop()
            if file in found:
                continue
            found.add(file)
            folders = [file.parent, ROOT / "include", ROOT / "lib", build / "include"]
            for name in INCLUDE.findall(file.read_text()):
                pending += [(at / name).resolve() for at in folders if (at / name).is_file()]
        return sorted(found)

    def key(self, build: Path, version: bytes) -> str:
        digest = hashlib.sha256(version + " ".join(self.flags).replace(str(ROOT), "").encode())
        for file in [ROOT / ".clang-tidy", *self.own_files(build)]:
            digest.update(file.read_bytes())
        return digest.hexdigest()


def parsing_flags(command: str) -> tuple[str, ...]:
    """The flags that decide what a file means, without the precompiled header."""
    words = shlex.split(command.replace("-isystem ", "-isystem"))
    return tuple(word for word in words if FLAG.match(word) and word != "-Winvalid-pch")


def read_commands(build: Path) -> Iterator[tuple[Path, str]]:
    """Each source and the command that compiles it, alone or as part of a unity build."""
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file = Path(entry["file"])
        is_unity = file.parent.name == "Unity"
        for source in INCLUDE.findall(file.read_text()) if is_unity else [file]:
            yield Path(source).resolve(), entry["command"]


def find_batches(build: Path, folders: list[Path]) -> list[Batch]:
    groups: dict[tuple[Path, str, bool, tuple[str, ...]], list[Path]] = defaultdict(list)
    seen: set[Path] = set()
    for source, command in read_commands(build):
        wanted = any(source.is_relative_to(folder) for folder in folders)
        if not wanted or source.is_relative_to(build) or source in seen:
            continue
        seen.add(source)
        target = re.findall(r"CMakeFiles/([^/]+)\.dir/", command)[-1]
        opens_llvm = "using namespace llvm;" in source.read_text()
        groups[source.parent, target, opens_llvm, parsing_flags(command)].append(source)
    batches = [Batch(sorted(sources), key[-1]) for key, sources in groups.items()]
    return sorted(batches, key=lambda batch: -len(batch.sources))


def check(batch: Batch, build: Path, version: bytes) -> bool:
    key = batch.key(build, version)
    if (CACHE / key).exists():
        return True
    unit = build / "tidy" / (key + batch.sources[0].suffix)
    unit.parent.mkdir(exist_ok=True)
    unit.write_text("".join(f'#include "{source}"\n' for source in batch.sources))
    options = [
        "--quiet",
        f"--config-file={ROOT / '.clang-tidy'}",
        f"--header-filter=^{re.escape(str(ROOT))}/(docs|include|lib|test|tools)/",
    ]
    done = subprocess.run(
        [TIDY, *options, str(unit), "--", *batch.flags], capture_output=True, text=True
    )
    if done.returncode != 0:
        print(done.stdout or done.stderr, flush=True)
        return False
    (CACHE / key).touch()
    return True


def main(build_folder: str, *source_folders: str) -> int:
    build = Path(build_folder).resolve()
    batches = find_batches(build, [Path(name).resolve() for name in source_folders] or [ROOT])
    if not batches:
        sys.exit("clang-tidy: no sources found")
    version = subprocess.check_output([TIDY, "--version"])
    CACHE.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(lambda batch: check(batch, build, version), batches))
    print(f"clang-tidy: {sum(passed)} of {len(passed)} folders are clean")
    return 0 if all(passed) else 1


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    sys.exit(main(*sys.argv[1:]))
