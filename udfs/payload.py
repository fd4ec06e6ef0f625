"""A trained model as bytes: JSON and plain arrays, so that opening one runs no code."""

import io
import json
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np


@dataclass(frozen=True)
class Payload:
    meta: dict[str, Any] = field(default_factory=dict)
    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    parts: dict[str, "Payload"] = field(default_factory=dict)
    """The payloads of the models that this one is made of."""

    def to_bytes(self) -> bytes:
        """The same model gives the same bytes."""
        entries: dict[str, Any] = {f"array/{name}": array for name, array in self.arrays.items()}
        entries["meta"] = np.frombuffer(json.dumps(self.meta).encode(), np.uint8)
        for name, part in self.parts.items():
            entries[f"part/{name}"] = np.frombuffer(part.to_bytes(), np.uint8)
        buffer = io.BytesIO()
        np.savez(buffer, allow_pickle=False, **entries)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        with np.load(io.BytesIO(data), allow_pickle=False) as archive:
            payload = cls(json.loads(archive["meta"].tobytes()))
            for entry in archive.files:
                kind, _, name = entry.partition("/")
                if kind == "array":
                    payload.arrays[name] = archive[entry]
                elif kind == "part":
                    payload.parts[name] = cls.from_bytes(archive[entry].tobytes())
        return payload
