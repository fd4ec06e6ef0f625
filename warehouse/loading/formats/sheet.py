"""What every format gives: a header and chunks of cells."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from warehouse.loading.columns import Columns, Header
from warehouse.loading.names import key

CHUNK_BYTES = 16_000_000
HEADER_ROWS = 100
"""How far down a header is looked for."""

_TITLE = r'[#"\s]*([^:=,;\t]+)[:=,;\t][:,;"\s]*(.*[^,;"\s])'

Judge = Callable[[Header], Columns]


@dataclass
class Chunk:
    cells: pl.DataFrame
    """The file's columns, named by position from "0", and `line`."""
    broken: list[tuple[int, str, str]] = field(default_factory=list)
    """Line, text and reason of the rows that could not be split into cells."""


@dataclass(frozen=True)
class Extent:
    """The part of a text file to read."""

    start: int = 0
    """The bytes that were loaded before the file grew."""
    is_cut: bool = False
    """A last line with no line end is known to be cut off."""


@dataclass
class Sheet:
    header: Header
    chunks: Callable[[Extent], Iterator[Chunk]]
    name: str | None = None
    delimiter: str | None = None
    encoding: str | None = None
    preamble: Sequence[str] = ()
    opening: str = ""

    @property
    def titles(self) -> dict[str, str]:
        """What title rows such as `# Turbine: T1` say, and the sheet's name, by `key`."""
        found = (re.match(_TITLE, line) for line in reversed(self.preamble))
        titles = {key(title[1]): title[2] for title in found if title}
        return titles | ({"sheet": self.name} if self.name else {})


def to_chunk(columns: Iterable[Any], lines: np.ndarray) -> Chunk:
    """`columns` are Arrow's or Polars'."""
    named = {str(at): pl.Series(column) for at, column in enumerate(columns)}
    return Chunk(pl.DataFrame(named | {"line": pl.Series(lines, dtype=pl.Int32)}))


def to_header(cells: Iterable[str | None]) -> Header:
    """Names without a comment mark, stray spaces or the unnamed columns at the end."""
    names = [" ".join(unicodedata.normalize("NFC", cell or "").split()) for cell in cells]
    while names and not names[-1]:
        names.pop()
    return tuple(
        re.sub(r"^[\ufeff#]+ ?(?=.)", "", n) if not at else n for at, n in enumerate(names)
    )


def find_header(rows: Sequence[Sequence[str | None]], judge: Judge) -> tuple[tuple[int, ...], int]:
    """How well the best of these first rows does as a header, and its position.

    That is the first that has the table's columns and is as wide as the rows below it, which a
    line such as `Date,2024-03-01` in a preamble is not.
    """
    widths = [sum(map(bool, row)) for row in rows]
    best: tuple[tuple[int, ...], int] = ((0, 0, 0, 0), 0)
    for at, row in enumerate(rows):
        if not widths[at]:
            continue
        columns = judge(to_header(row))
        below = sorted([width for width in widths[at + 1 : at + 21] if width] or [0])
        is_wide_enough = len(row) >= below[len(below) // 2]
        fits = not columns.problems and bool(columns.mapped)
        is_named = not any(re.match(r"\d+[-/.:]\d+[-/.:]\d", cell or "") for cell in row)
        score = (fits and is_wide_enough and is_named, len(columns.mapped), is_named, widths[at])
        if score > best[0]:
            best = (score, at)
        if score[0]:
            break
    return best
