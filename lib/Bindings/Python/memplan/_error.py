"""What goes wrong, and what to install."""

import contextlib
from collections.abc import Iterator


class Error(Exception):
    """A diagnostic. `kind` is such as "deployment-capacity-exceeded"."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(kind, message)
        self.kind = kind

    def __str__(self) -> str:
        return f"[{self.kind}] {self.args[1]}"


@contextlib.contextmanager
def converting(extra: str) -> Iterator[None]:
    """Makes an `Error` of whatever a front end's converter raises."""
    try:
        yield
    except Error:
        raise
    except ModuleNotFoundError as error:
        raise Error(
            "missing-extra", f"this model needs {error.name}: pip install 'memplan[{extra}]'"
        ) from error
    except Exception as error:
        # torch-mlir goes on to say how its own developers would reproduce it.
        message = str(error).partition("For Torch-MLIR developers")[0].strip()
        raise Error("unsupported", f"cannot convert the model: {message[:4000]}") from error
