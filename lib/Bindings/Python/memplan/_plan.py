"""A plan's figures and its page."""

import html
import json
import os
from pathlib import Path
from typing import Any

from memplan import _native
from memplan._error import Error


class Plan:
    """Each key of the JSON report is an attribute, and `report` holds them all."""

    workspace_bytes: int
    live_bound_bytes: int
    weights_bytes: int
    state_bytes: int
    optimal: bool

    def __init__(self, native: _native.Report) -> None:
        self._native = native
        self.report: dict[str, Any] = json.loads(native.json())

    def __getattr__(self, key: str) -> Any:
        try:
            return vars(self)["report"][key]
        except KeyError:
            raise AttributeError(key) from None

    @property
    def offsets(self) -> list[int]:
        """Those of the workspace's buffers; after `solve`, in the order that they were given."""
        return [buffer["offset"] for pool in self.report["pools"][:1] for buffer in pool["buffers"]]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the report as .json, or its page as .html."""
        printers = {".json": self._native.json, ".html": self._native.html}
        if (suffix := Path(path).suffix.lower()) not in printers:
            raise Error("bad-usage", f"'{path}' must end in .json or .html")
        Path(path).write_bytes(printers[suffix]())

    def __repr__(self) -> str:
        return self._native.text().decode(errors="replace")

    def _repr_html_(self) -> str:
        page = html.escape(self._native.html().decode(errors="replace"))
        return (
            f'<iframe sandbox="allow-scripts" width="100%" height="800" srcdoc="{page}"></iframe>'
        )
