"""A result that is read in pieces, as DataRow messages."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pyarrow as pa

from gridvitals.server.errors import TOO_MUCH, SqlError
from gridvitals.server.results import binary, text
from gridvitals.server.results.buffers import contents, joined, packed, sizes
from gridvitals.server.results.types import Column

BATCH_ROWS = 16_384
_MAX_ROW_BYTES = 1 << 30


class Rows(ABC):
    columns: list[Column]

    @abstractmethod
    def read(self, limit: int, formats: list[int]) -> tuple[int, bytes | memoryview]:
        """Up to `limit` more rows, with their count, which is 0 at the end."""

    def interrupt(self) -> None:  # noqa: B027
        """Stop a `read` from another thread."""

    def close(self) -> None:  # noqa: B027
        """Let go of the rest."""

    def is_on_replaced_build(self) -> bool:
        return False


class ArrowRows(Rows):
    def __init__(
        self, columns: list[Column], batches: Iterable[pa.RecordBatch], time_zone: str = "UTC"
    ) -> None:
        self.columns, self._batches, self._time_zone = columns, iter(batches), time_zone
        self._rest: pa.RecordBatch | None = None

    def read(self, limit: int, formats: list[int]) -> tuple[int, bytes | memoryview]:
        while not self._rest:
            self._rest = next(self._batches, None)
            if self._rest is None:
                self.close()
                return 0, b""
        batch, self._rest = self._rest[:limit], self._rest[limit:]
        return len(batch), data_rows(batch, self.columns, formats, self._time_zone)

    def close(self) -> None:
        self._batches, self._rest = iter(()), None


def text_rows(**columns: Sequence[str]) -> Rows:
    return ArrowRows([Column(name) for name in columns], pa.table(columns).to_batches())


def data_rows(
    batch: pa.RecordBatch, columns: list[Column], formats: list[int], time_zone: str
) -> memoryview:
    pieces, totals = [], np.full(len(batch), 6 + 4 * len(columns))
    for values, column, format in zip(batch.columns, columns, formats, strict=True):
        module = binary if format else text
        encode: Callable[..., pa.Array] = module.encode_arrays if column.is_array else module.encode
        try:
            encoded = encode(values, column.type, time_zone)
        except pa.ArrowInvalid:
            raise SqlError("22003", f'a value of "{column.name}" is out of range') from None
        lengths = sizes(encoded)
        totals += lengths.clip(0)
        pieces += [packed((">i4", lengths)), encoded]
    if totals.max() > _MAX_ROW_BYTES:
        raise SqlError(TOO_MUCH, "a row of the result is larger than 1 GB")
    return contents(joined(packed(("S1", b"D"), (">i4", totals), (">i2", len(columns))), *pieces))
