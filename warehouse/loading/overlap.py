"""Storing sorted readings, of which an overlapping export mostly brings repeats.

New keys and plain repeats go straight to their files. `ledger` is left with the few rows that
change something.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from warehouse.build import Build
from warehouse.loading import melt, records
from warehouse.loading.ahead import in_threads
from warehouse.loading.periods import HOUR_MICROSECONDS, periods
from warehouse.loading.staging import Piece
from warehouse.schema.loading import FILES, SHADOWS
from warehouse.storage.scope import MAX_LISTED_ASSETS, TICK, Scope
from warehouse.storage.series import Part

_SHADOW = SHADOWS["readings"].name


@dataclass(frozen=True)
class _File:
    """Written, but not yet listed in its series."""

    series: str
    part: Part
    scope: Scope
    counts: pa.Table


def store_plain(build: Build, by_period: Iterable[list[Piece]]) -> Iterator[pa.Table]:
    """Store the readings that are new or repeated, and give the others."""
    stored = build.store.parts("readings")

    def prepare(pieces: list[Piece]) -> tuple[pa.Table | _File, pa.Table]:
        once, others = melt.sorted_readings(pieces)
        if not len(once):
            return once, others
        first, last = (time.as_py() for time in pc.min_max(once["ts"]).values())
        is_new = not any(part.first_ts <= last and first <= part.last_ts for part in stored)
        return _write(build, "readings", once) if is_new else once, others

    # No key is in two periods, so none of these files is needed before the end.
    written = []
    for once, others in in_threads(prepare, by_period):
        if isinstance(once, _File):
            written.append(once)
        elif len(once) and len(changes := _store_overlapping(build, once)):
            yield changes
        if len(others):
            yield others
    if written:
        _list(build, *written)


def _store_overlapping(build: Build, readings: pa.Table) -> pa.Table:
    """`readings` have sorted and unique keys. Those that are neither new nor repeats are left."""
    scope = scope_of(readings)
    rows = build.to_sql(readings.append_column("n", [np.arange(len(readings))]))
    build.query(f"CREATE OR REPLACE TEMP TABLE overlap AS {_overlap(build, rows, scope)}")
    found = build.fetch("SELECT n, is_repeat FROM overlap")
    is_new, is_repeat = np.ones(len(readings), bool), np.zeros(len(readings), bool)
    is_new[found["n"]], is_repeat[found["n"]] = False, found["is_repeat"]
    _drop_spare_copies(build, rows, scope)
    # Filled gaps far apart must not make all the time between them count as changed.
    new = readings.filter(is_new)
    hours = new["ts"].cast(pa.int64()).to_numpy() // HOUR_MICROSECONDS
    for start, end in periods(*np.unique(hours, return_counts=True)):
        _list(build, _write(build, "readings", new.filter((hours >= start) & (hours < end))))
    if is_repeat.any():
        _list(build, _write(build, _SHADOW, readings.filter(is_repeat)))
    return readings.filter(~is_new & ~is_repeat)


def scope_of(rows: pa.Table) -> Scope:
    ids = pc.unique(rows["asset_id"])
    first, last = (time.as_py().astimezone(UTC) for time in pc.min_max(rows["ts"]).values())
    listed = frozenset(ids.to_pylist()) if len(ids) <= MAX_LISTED_ASSETS else None
    return Scope(listed, first, last + TICK)


def _overlap(build: Build, rows: str, scope: Scope) -> str:
    """The rows whose key is loaded. A repeat says what that does, and is its key's latest row.

    A rolling export keeps its first and its last copy of a row; `spare_id` has one in between.
    """
    loaded, copies = (build.store.scan(name, scope) for name in ("readings", _SHADOW))
    return f"""
        WITH places AS (SELECT file_id, hash(path) AS place FROM {FILES.name}
        ), new AS NOT MATERIALIZED (FROM ({rows}) JOIN places USING (file_id)
        ), copies AS (
            SELECT n, max(copy.file_id) AS last_id, bool_or(by_line IS NOT NULL) AS has_conflict,
                count_if(places.place = new.place) AS own_count,
                max(if(places.place = new.place, copy.file_id, NULL)) AS own_id
            FROM ({copies}) AS copy JOIN new USING (asset_id, tag, ts)
            JOIN places ON places.file_id = copy.file_id GROUP BY n
        )
        SELECT n,
            old.value = new.value AND new.file_id > greatest(old.file_id, last_id)
                AND has_conflict IS NOT true AS is_repeat,
            if(own_count + (places.place = new.place)::INTEGER > 1, own_id, NULL) AS spare_id
        FROM ({loaded}) AS old JOIN new USING (asset_id, tag, ts)
        JOIN places ON places.file_id = old.file_id LEFT JOIN copies USING (n)"""


def _drop_spare_copies(build: Build, rows: str, scope: Scope) -> None:
    spare = "is_repeat AND spare_id IS NOT NULL"
    counts = dict(build.query(f"SELECT spare_id, count(*) FROM overlap WHERE {spare} GROUP BY ALL"))
    if not counts:
        return
    meant = records.among(counts)
    stored = build.value(f"SELECT count(*) FROM ({build.store.scan(_SHADOW, scope)}) WHERE {meant}")
    if stored > sum(counts.values()):
        meant += f""" AND (file_id, asset_id, tag, ts) IN (
            SELECT spare_id, asset_id, tag, ts FROM overlap JOIN ({rows}) USING (n)
            WHERE {spare})"""
    build.store.delete(_SHADOW, meant, scope)


def _write(build: Build, series: str, readings: pa.Table) -> _File:
    """It makes no query, so that any thread can call it."""
    if series == _SHADOW:
        nothing = pa.nulls(len(readings), pa.int32())
        said = pa.DictionaryArray.from_arrays(np.zeros(len(readings), np.int32), ["repeated"])
        for column, cells in {"outcome": said, "by_file_id": nothing, "by_line": nothing}.items():
            readings = readings.append_column(column, cells)
    scope, path = scope_of(readings), build.store.new_path(series)
    melt.write(readings, path)
    assert scope.start and scope.end
    counts = pa.Table.from_struct_array(pc.value_counts(readings["file_id"]))
    part = Part(path.name, len(readings), scope.start, scope.end - TICK)
    return _File(series, part, scope, counts.rename_columns(["file_id", "n"]))


def _list(build: Build, *files: _File) -> None:
    series = files[0].series
    build.store.swap(series, [], [file.part for file in files])
    for file in files:
        build.log.record(series, file.scope)
    outcome = "repeated" if series == _SHADOW else "loaded"
    counts = build.to_sql(pa.concat_tables(file.counts for file in files))
    records.add_outcomes(build, f"SELECT *, '{outcome}' AS outcome {counts}")
