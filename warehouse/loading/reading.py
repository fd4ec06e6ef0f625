"""Reading the files that arrived. Those that are alike are converted together, for speed."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
import polars as pl

from warehouse.build import Build
from warehouse.errors import UserError, suggestion
from warehouse.loading import formats
from warehouse.loading.ahead import ahead
from warehouse.loading.columns import Columns, match_columns
from warehouse.loading.convert import convert
from warehouse.loading.dialect import Dialect
from warehouse.loading.formats import sheet as sheets
from warehouse.loading.formats.sheet import Extent, Judge, Sheet
from warehouse.loading.names import key
from warehouse.loading.plan import APPENDED, ASSET_IN_NAME, Arrival, zone_of
from warehouse.loading.quality import OPC
from warehouse.loading.records import Record
from warehouse.loading.spellings import Spellings, recent_readings
from warehouse.loading.staging import Staging
from warehouse.loading.tally import Tally
from warehouse.quoting import literal
from warehouse.settings.source import PLACEHOLDER

_REJECT_TYPES = {"file_id": pl.Int32, "line": pl.Int32, "text": pl.String, "reason": pl.String}


@dataclass(frozen=True)
class Unit:
    """A file, or one of its sheets."""

    file_id: int
    arrival: Arrival
    sheet: Sheet
    columns: Columns

    def __str__(self) -> str:
        return self.arrival.feed.path + (f' (sheet "{self.sheet.name}")' if self.sheet.name else "")

    @property
    def is_cut(self) -> bool:
        """Whether it looks like the start of the version before it."""
        before, opening = self.arrival.before, self.sheet.opening
        return bool(before and self.arrival.size_bytes < before.size_bytes) and (
            before is not None and before.opening.startswith(opening)
        )

    @property
    def constants(self) -> dict[str, str]:
        feed = self.arrival.feed
        values = {n: PLACEHOLDER.sub(self._title, str(v)) for n, v in feed.source.values.items()}
        if self.columns.takes_asset_from_name and feed.asset_in_name:
            values["asset_id"] = feed.asset_in_name
        return values | feed.from_name

    def _title(self, placeholder: re.Match[str]) -> str:
        titles = self.sheet.titles
        if key(placeholder[1]) not in titles:
            near = suggestion(placeholder[1], titles)
            raise UserError(f"{self} has no sheet or title row that gives {placeholder[0]}.{near}")
        return titles[key(placeholder[1])]


def open_units(arrivals: Sequence[Arrival], next_id: Callable[[str], int]) -> list[Unit]:
    """Find each file's header. A sheet that lacks the table's columns keeps its `problems`."""
    judges: dict[tuple[int, bool], Judge] = {}
    units = []
    for arrival in arrivals:
        feed = arrival.feed
        alike = (id(feed.source), bool(feed.asset_in_name))
        judge = judges.setdefault(alike, cache(partial(match_columns, feed)))
        found = [(sheet, judge(sheet.header)) for sheet in formats.open_sheets(feed, judge)]
        opened = [Unit(next_id(feed.path), arrival, *one) for one in found]
        if all(unit.columns.problems for unit in opened):
            best = max(opened, key=lambda unit: len(unit.columns.mapped))
            names = ", ".join(name[:60] for name in best.sheet.header[:30])
            problems = "".join(f"\n  {problem}" for problem in best.columns.problems[:3])
            raise UserError(f"{best} cannot feed {feed.source.table}:{problems}\n  It has: {names}")
        units += opened
    return units


def read_units(
    build: Build, units: Sequence[Unit], known: Sequence[Record], staging: Staging
) -> list[dict[str, Any]]:
    """Stage the rows, put the rejects in the table `new_rejects`, and return the records."""
    batches: dict[tuple[int, str | None], list[Unit]] = defaultdict(list)
    for unit in units:
        batches[id(unit.columns), unit.sheet.delimiter].append(unit)
    with_opc = {record.mapping for record in known if OPC in record.facts}
    records, spellings = [], Spellings(build)
    for batch in batches.values():
        feed, columns = batch[0].arrival.feed, batch[0].columns
        if columns.problems:
            records += [_record(build, unit, set()) | {"status": "unused"} for unit in batch]
            continue
        if columns.tags:
            tags = spellings.of(tag for _, tag in columns.tags.values())
            columns.tags = {at: (asset, tags[tag]) for at, (asset, tag) in columns.tags.items()}
        constants = {unit.file_id: unit.constants for unit in batch}
        dialect = Dialect(
            feed.source,
            columns,
            batch[0].sheet.delimiter,
            zone_of(feed, build.settings),
            {name: {i: c[name] for i, c in constants.items()} for name in batch[0].constants},
            feed.mapping in with_opc and not feed.is_conventional,
            partial(_analog_in_store, build),
        )
        for unit in batch:
            for record in unit.arrival.continues:
                dialect.evidence.recall(unit.file_id, record.facts)
        tally = _read_batch(build, batch, dialect, staging)
        facts = dialect.evidence.findings()
        for unit in batch:
            _refuse_if_changed(unit)
            _refuse_if_mostly_rejected(unit, tally)
            records.append(_record(build, unit, facts[unit.file_id]) | tally.counts[unit.file_id])
    return records


def _read_batch(build: Build, batch: list[Unit], dialect: Dialect, staging: Staging) -> Tally:
    def keep(rejects: pl.DataFrame) -> None:
        build.query(f"INSERT INTO new_rejects BY NAME {build.to_sql(rejects.to_arrow())}")

    def cells(tally: Tally) -> Iterator[pl.DataFrame]:
        for unit, rows, broken in ahead(_chunks(batch)):
            build.progress(f"reading {unit}")
            tally.count("rows_read", broken["file_id"], dialect.width)
            is_last_line = pl.col("reason").str.contains("cut off")
            tally.reject(broken.with_columns(is_expected=is_last_line), dialect.width)
            yield rows

    mark = staging.mark()
    for is_last_try in (False, True):
        tally = Tally(keep)
        for piece in convert(dialect, cells(tally), tally):
            staging.add(piece)
        if is_last_try or not dialect.is_overturned():
            break
        staging.go_back(mark)
        file_ids = [unit.file_id for unit in batch]
        build.query("DELETE FROM new_rejects WHERE list_contains(?, file_id)", [file_ids])
    if undecided := dialect.evidence.undecided():
        file_id, problem = undecided
        raise UserError(f"{next(unit for unit in batch if unit.file_id == file_id)}, {problem}")
    return tally


def _chunks(batch: list[Unit]) -> Iterator[tuple[Unit, pl.DataFrame, pl.DataFrame]]:
    """The files' cells and broken rows, small files joined, each with the last file in it."""
    tables: list[pl.DataFrame] = []
    broken: list[tuple[int, int, str, str]] = []
    size, width = 0, len(batch[0].sheet.header)

    def joined(unit: Unit) -> tuple[Unit, pl.DataFrame, pl.DataFrame]:
        cells = pl.concat(tables, rechunk=len(tables) > 1)
        return unit, cells, pl.DataFrame(broken, _REJECT_TYPES, orient="row")

    for unit in batch:
        with formats.reading(unit.arrival.feed):
            for chunk in unit.sheet.chunks(Extent(unit.arrival.start, unit.is_cut)):
                file_id = pl.Series("file_id", np.full(len(chunk.cells), unit.file_id, np.int32))
                cells = chunk.cells[[*map(str, range(width)), "line"]].hstack([file_id])
                if tables and (size > sheets.CHUNK_BYTES / 2 or cells.schema != tables[0].schema):
                    yield joined(unit)
                    tables, broken, size = [], [], 0
                tables.append(cells)
                broken += [(unit.file_id, *row) for row in chunk.broken]
                size += 8 * cells.height * cells.width
    if tables:
        yield joined(batch[-1])


def _refuse_if_changed(unit: Unit) -> None:
    if unit.arrival.feed.file.stat().st_size != unit.arrival.size_bytes:
        raise UserError(f"{unit} is still being written. Build again when it is whole.")


def _refuse_if_mostly_rejected(unit: Unit, tally: Tally) -> None:
    feed = unit.arrival.feed
    # A long file that was taken for wide has one column of tag names to one of values.
    is_guess = feed.is_conventional and len(unit.columns.tags) == 2
    earlier_rows = sum(record.rows_read for record in unit.arrival.continues)
    limit = 0.49 if is_guess else feed.source.max_rejected
    if refusal := tally.refusal(unit.file_id, limit, earlier_rows):
        raise UserError(
            f"{unit}: {refusal} Nothing was published. "
            "Check the file and its [[source]]; max_rejected there raises the limit."
        )


def _record(build: Build, unit: Unit, facts: set[str]) -> dict[str, Any]:
    arrival, sheet, feed = unit.arrival, unit.sheet, unit.arrival.feed
    is_so = {
        "wide": unit.columns.tags,
        ASSET_IN_NAME: unit.columns.takes_asset_from_name,
        APPENDED: arrival.start,
    }
    layout = [fact for fact, holds in is_so.items() if holds]
    return {
        "file_id": unit.file_id,
        "path": feed.path,
        "sheet": sheet.name,
        "table_name": feed.source.table,
        "status": "loaded",
        "loaded_at": build.started_at,
        "size_bytes": arrival.size_bytes,
        "digest": arrival.digest,
        "read_as": ", ".join(filter(None, [sheet.encoding, *layout, *sorted(facts)])),
        "unused_columns": ", ".join(unit.columns.unused) or None,
        "mapping": feed.mapping,
        "timezone": zone_of(feed, build.settings),
        "opening": sheet.opening,
    }


def _analog_in_store(build: Build, tags: Collection[str]) -> set[str]:
    """The tags that have values other than 0 and 1 among the newest readings."""
    found = build.query(
        f"""SELECT DISTINCT tag FROM ({recent_readings(build)})
            WHERE tag IN ({", ".join(map(literal, tags))}) AND value NOT IN (0, 1)"""
    )
    return {tag for (tag,) in found}
