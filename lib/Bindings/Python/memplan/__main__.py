"""The `memplan` command, which here also reads the front ends' files."""

import contextlib
import os
import signal
import sys
import tempfile
from pathlib import Path

import memplan
from memplan import _native
from memplan._convert import FOREIGN_SUFFIXES, is_stablehlo

# The start of a file is enough to tell its dialect.
SNIFFED_BYTES = 1 << 20


def needs_front_end(word: str) -> bool:
    path = Path(word)
    if word.startswith("-") or not path.is_file():
        return False
    with contextlib.suppress(OSError), path.open("rb") as file:
        return path.suffix.lower() in FOREIGN_SUFFIXES or is_stablehlo(file.read(SNIFFED_BYTES))
    return False


def names_file(word: str, path: str) -> bool:
    """Whether an option's value is that file."""
    value = word.partition("=")[2] if word.startswith("-") else word
    return os.path.exists(value) and os.path.samefile(value, path)


def main() -> int:
    words = sys.argv[1:]
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # A file with no name leaves nothing behind, however the command ends.
    with tempfile.TemporaryFile() as converted:
        for index, word in enumerate(words):
            if words[0] == "solve" or words[index - 1] == "-o" or not needs_front_end(word):
                continue
            try:
                if sum(names_file(other, word) for other in words) > 1:
                    raise memplan.Error("bad-usage", f"'{word}' is read, so it cannot be written")
                with tempfile.TemporaryDirectory() as folder:
                    memplan.export(word, path=f"{folder}/model")
                    os.dup2(os.open(f"{folder}/model", os.O_RDONLY), converted.fileno())
            except memplan.Error as error:
                print(f"memplan: error: {error}", file=sys.stderr)
                return 1
            words[index] = f"/proc/self/fd/{converted.fileno()}"
            break
        return _native.main([b"memplan", *map(os.fsencode, words)])


if __name__ == "__main__":
    sys.exit(main())
