"""What every front end gives."""

from dataclasses import dataclass, field
from typing import Any

from memplan import _native


@dataclass
class Program:
    """MLIR, and beside it the bytes of its resources, so that weights are never text."""

    name: str
    text: bytes
    resources: dict[str, Any] = field(default_factory=dict)
    entries: list[str] = field(default_factory=list)

    def parse(self) -> _native.Source:
        source = _native.Source(self.name, self.text)
        for key, data in self.resources.items():
            source.set_resource(key, data)
        return source
