"""Typed rows that wait to be stored, handed back period by period whatever their order was."""

from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

import numpy as np
import polars as pl
import pyarrow as pa

from warehouse.loading.periods import HOUR_MICROSECONDS, periods
from warehouse.schema.table import Table

MEMORY_BYTES = 200_000_000
"""Rows past this wait on disk."""
BATCH_CELLS = 20_000_000
"""About how much of a table that is no series is handed back at a time."""


@dataclass(frozen=True)
class Piece:
    rows: pl.DataFrame
    tags: tuple[str, ...] = ()
    """In a wide piece, the tags, in order, of the value columns "0", "1", …"""


@dataclass(frozen=True)
class _Held:
    """A piece of a series in the order of its hours, with the offset at which each begins."""

    rows: pl.DataFrame | Path
    tags: tuple[str, ...]
    hours: np.ndarray
    offsets: np.ndarray
    counts: np.ndarray

    def between(self, start: int, end: int) -> pl.DataFrame | None:
        first, last = self.offsets[np.searchsorted(self.hours, [start, end])].tolist()
        return None if first == last else _sliced(self.rows, slice(first, last))


def _sliced(kept: pl.DataFrame | Path, wanted: slice) -> pl.DataFrame:
    if isinstance(kept, pl.DataFrame):
        return kept[wanted]
    with pa.memory_map(str(kept)) as file:
        return pl.DataFrame(pa.ipc.open_file(file).read_all()[wanted])


class Staging:
    def __init__(self, table: Table, scratch: Path) -> None:
        self._table, self._scratch = table, scratch
        self._held: list[_Held] = []
        self._whole: list[pl.DataFrame | Path] = []
        self._spans: list[pl.DataFrame] = []
        self._bytes = 0
        self._writer = ThreadPoolExecutor(1)
        self._writing: Future[None] | None = None

    def add(self, piece: Piece) -> None:
        rows = piece.rows
        if rows.is_empty():
            return
        if self._table.has("ts"):
            span = rows.group_by("file_id").agg(first=pl.min("ts"), last=pl.max("ts"))
            self._spans.append(span)
        if not self._table.is_series:
            self._whole.append(self._kept(rows))
            return
        if self._table.name == "readings":
            rows = rows.with_columns(pl.col(pl.String).cast(pl.Categorical))
        hour = rows["ts"].to_physical().to_numpy() // HOUR_MICROSECONDS
        if (hour[1:] < hour[:-1]).any():
            since = hour - hour.min()
            order = np.argsort(since.astype(np.min_scalar_type(since.max())), kind="stable")
            rows, hour = rows[order], hour[order]
        starts = np.flatnonzero(np.diff(hour, prepend=hour[0] - 1))
        offsets = np.append(starts, len(rows))
        filled = sum(rows[str(at)].count() for at in range(len(piece.tags))) or len(rows)
        counts = np.diff(offsets) * (filled / len(rows))
        self._held.append(_Held(self._kept(rows), piece.tags, hour[starts], offsets, counts))

    def _kept(self, rows: pl.DataFrame) -> pl.DataFrame | Path:
        self._bytes += int(rows.estimated_size())
        if self._bytes <= MEMORY_BYTES:
            return rows
        path = self._scratch / f"{uuid4().hex}.arrow"
        self._finish_writing()
        self._writing = self._writer.submit(
            rows.rechunk().write_ipc, path, compat_level=pl.CompatLevel.oldest()
        )
        return path

    def _finish_writing(self) -> None:
        if self._writing:
            self._writing.result()

    def go_back(self, mark: tuple[int, int, int]) -> None:
        del self._held[mark[0] :], self._whole[mark[1] :], self._spans[mark[2] :]

    def mark(self) -> tuple[int, int, int]:
        """A point to which `go_back` returns."""
        return len(self._held), len(self._whole), len(self._spans)

    def spans(self) -> pl.DataFrame | None:
        """Each file's `first` and `last` time."""
        if not self._spans:
            return None
        return pl.concat(self._spans).group_by("file_id").agg(pl.min("first"), pl.max("last"))

    def by_period(self) -> Iterator[list[Piece]]:
        """One period of a series at a time, in one piece per layout; another table in batches."""
        self._finish_writing()
        batch: list[Piece] = []
        for left, kept in zip(range(len(self._whole), 0, -1), self._whole, strict=True):
            batch.append(Piece(_sliced(kept, slice(None))))
            if left == 1 or sum(p.rows.height * p.rows.width for p in batch) >= BATCH_CELLS:
                yield batch
                batch = []
        if not self._held:
            return
        hours, index = np.unique(np.concatenate([h.hours for h in self._held]), return_inverse=True)
        counts = np.bincount(index, np.concatenate([held.counts for held in self._held]))
        for start, end in periods(hours, counts):
            layouts = defaultdict(list)
            for held in self._held:
                if (rows := held.between(start, end)) is not None:
                    layouts[held.tags].append(rows)
            yield [Piece(pl.concat(frames), tags) for tags, frames in layouts.items()]
