"""The start of every export in a folder. Files that are alike make one sample."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import polars as pl

from warehouse.errors import UserError
from warehouse.loading import formats, time_formats, words
from warehouse.loading.cells import as_text, is_blank, look_up
from warehouse.loading.columns import Columns, Header, match_columns
from warehouse.loading.files import Feed, kind_of
from warehouse.loading.formats.sheet import Extent, Sheet
from warehouse.loading.names import key
from warehouse.loading.numbers import both_ways
from warehouse.schema import inputs
from warehouse.settings.source import Source

_PROFILED_CELLS = 100_000


@dataclass(frozen=True)
class Export:
    """A file, or one of its sheets."""

    file: Path
    path: str
    sheet: Sheet

    def feed(self, **settings: Any) -> Feed:
        return Feed(self.file, self.path, Source(path=self.path, **settings))

    def first_rows(self) -> pl.DataFrame:
        """Its first chunk, with the columns named by position, and `line`."""
        names = [*map(str, range(len(self.sheet.header))), "line"]
        with formats.reading(self.feed(table="assets")):
            chunk = next(self.sheet.chunks(Extent()), None)
        if chunk is None:
            return pl.DataFrame(schema=dict.fromkeys(names, pl.String))
        return chunk.cells.select(names)


@dataclass(frozen=True)
class Profile:
    """What a column holds. The shares are of its filled cells, a historian's states aside."""

    name: str
    distinct: pl.Series
    filled: float
    numbers: float
    """Numbers and on/off words."""
    dates: float
    """Written as dates, which a serial or Unix time is not."""
    clocks: float
    is_text: bool
    is_unique: bool
    is_counter: bool


@dataclass(eq=False)
class Sample:
    exports: list[Export]

    @property
    def header(self) -> Header:
        return self.exports[0].sheet.header

    @cached_property
    def rows(self) -> pl.DataFrame:
        """The first rows of the largest file."""
        return max(self.exports, key=lambda export: export.file.stat().st_size).first_rows()

    @cached_property
    def profiles(self) -> list[Profile]:
        rows = self.rows.gather_every(self.rows.height * self.rows.width // _PROFILED_CELLS + 1)
        cells = [as_text(rows[str(at)]) for at in range(len(self.header))]
        known = _kinds(pl.concat(cells).drop_nulls().unique())
        return [_profile(*column, known) for column in zip(self.header, cells, strict=True)]

    def matched(self, table: str, **settings: Any) -> Columns:
        return match_columns(self.exports[0].feed(table=table, **settings), self.header)

    def distinct(self, at: int) -> list[str]:
        return as_text(self.rows[str(at)].unique(maintain_order=True)).drop_nulls().to_list()


def read_samples(
    files: Iterable[tuple[str, Path]], named: Callable[[Export], object], left_out: dict[str, str]
) -> list[Sample]:
    """Exports are alike in format, header and what is `named` by their paths.

    A file that makes no sample goes in `left_out`, with the reason.
    """
    alike: dict[object, list[Export]] = defaultdict(list)
    for path, file in files:
        try:
            for export in _exports(file, path):
                names = tuple(map(key, export.sheet.header))
                alike[kind_of(path), names, named(export)].append(export)
        except UserError as error:
            left_out[path] = str(error).removeprefix(path).lstrip(": ")
    return [Sample(exports) for exports in alike.values()]


def _exports(file: Path, path: str) -> Iterator[Export]:
    if path.lower().endswith((".zip", ".7z", ".tar", ".tar.gz", ".rar")):
        raise UserError("it is an archive. Unpack it.")
    if not kind_of(path):
        raise UserError("it is not CSV, Excel, Parquet or JSON Lines.")
    feed = Feed(file, path, Source(table="assets", path=path))
    sheets = [sheet for sheet in formats.open_sheets(feed, _judge) if any(sheet.header)]
    if not sheets:
        raise UserError("it is empty.")
    return (Export(file, path, sheet) for sheet in sheets)


@cache
def _judge(header: Header) -> Columns:
    """How a row does as the header of whichever table suits it best."""
    feeds = (Feed(Path(), "", Source(table=table.name, path=".")) for table in inputs.TABLES)
    best = max((match_columns(feed, header) for feed in feeds), key=lambda one: len(one.mapped))
    # A title such as `Turbine,T01` has all that a register needs.
    return replace(best, problems=[] if len(best.mapped) > 1 else ["too few known columns"])


def _kinds(texts: pl.Series) -> pl.DataFrame:
    text = pl.col("text")
    is_number = pl.coalesce(both_ways(text)).is_not_null()
    kinds = texts.to_frame("text").with_columns(
        is_state=words.is_outage(text) & ~text.str.to_lowercase().is_in(list(words.ON_OFF)),
        numbers=is_number | text.str.to_lowercase().is_in(list(words.ON_OFF)),
        clocks=text.str.contains(r"(?i)^(1899-12-3\d.)?\d\d?:\d\d(:\d\d([.,]\d+)?)?( ?[ap]m)?$"),
    )
    parsed = time_formats.parse(kinds.filter(~pl.col("numbers") & ~pl.col("clocks"))["text"], False)
    dates = parsed.filter(pl.coalesce("first", "second").is_not_null())["text"]
    return kinds.with_columns(dates=text.is_in(dates.implode()))


def _profile(name: str, cells: pl.Series, known: pl.DataFrame) -> Profile:
    filled = cells.filter(~is_blank(cells))
    kinds = look_up(filled, known).filter(~pl.col("is_state"))
    shares = kinds.select(pl.col("numbers", "dates", "clocks").mean().fill_null(0)).row(
        0, named=True
    )
    steps = filled.cast(pl.Int64, strict=False).diff().slice(1)
    return Profile(
        name,
        filled.unique(),
        len(filled) / max(len(cells), 1),
        **shares,
        is_text=len(kinds) > 0 and shares["numbers"] < 0.5,
        is_unique=filled.n_unique() >= 0.95 * len(cells) > 0,
        is_counter=len(steps) > 20 and not steps.has_nulls() and steps.n_unique() == 1,
    )
