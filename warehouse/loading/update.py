"""Carrying out a plan: read what arrived, take out what was wrong, and merge."""

import itertools
from collections import defaultdict
from collections.abc import Collection, Iterator

import polars as pl
import pyarrow as pa

from warehouse.build import Build
from warehouse.errors import UserError
from warehouse.loading import records
from warehouse.loading.ledger import Ledger
from warehouse.loading.overlap import scope_of, store_plain
from warehouse.loading.plan import Plan
from warehouse.loading.reading import Unit, open_units, read_units
from warehouse.loading.staging import Piece, Staging
from warehouse.quoting import literal
from warehouse.schema import TABLES
from warehouse.schema.loading import FILES, REJECTS, SHADOWS
from warehouse.storage import catalog

_MANY_CONFLICTS = 100


def update(build: Build, name: str, plan: Plan) -> None:
    ledger, staging = Ledger(build, name), Staging(TABLES[name], build.folder.scratch)
    fresh_ids = itertools.count(
        build.value(f"SELECT coalesce(max(file_id), 0) + 1 FROM {FILES.name}")
    )
    freed_ids = defaultdict(list)
    rereads = {(arrival.feed.path, arrival.digest) for arrival in plan.arrivals}
    for record in plan.undone:
        if (record.path, record.digest) in rereads:
            freed_ids[record.path].append(record.file_id)
    units = open_units(
        plan.arrivals, lambda path: freed_ids[path].pop(0) if freed_ids[path] else next(fresh_ids)
    )
    _take_out_undone(build, ledger, plan)
    _rezone(build, name, ledger, plan, staging)

    build.query(f"CREATE OR REPLACE TEMP TABLE new_rejects AS {catalog.no_rows(REJECTS.columns)}")
    records.insert(build, read_units(build, units, plan.known, staging))
    if build.value("SELECT count(*) FROM new_rejects"):
        loaded_at = literal(build.started_at)
        build.store.append(
            REJECTS.name, f"SELECT * REPLACE ({loaded_at} AS loaded_at) FROM new_rejects"
        )
    if (spans := staging.spans()) is not None:
        build.query(
            f"""UPDATE {FILES.name} AS files SET first_ts = spans.first, last_ts = spans.last
                FROM ({build.to_sql(spans.to_arrow())}) spans WHERE files.file_id = spans.file_id"""
        )

    build.progress("storing")
    if name == "readings":
        for rows in store_plain(build, staging.by_period()):
            ledger.add(build.to_sql(rows), scope_of(rows))
    else:
        for rows in _joined(staging):
            ledger.add(build.to_sql(rows), *([scope_of(rows)] if TABLES[name].is_series else []))
    _refuse_mostly_conflicting(build, name, units)
    ledger.publish()


def take_out(
    build: Build, ledger: Ledger, file_ids: Collection[int], with_keys_in: Collection[int] = ()
) -> None:
    """Remove the files' rows and rejects."""
    meant = records.among(file_ids)
    ledger.remove(file_ids, with_keys_in)
    build.store.delete(REJECTS.name, meant)


def _take_out_undone(build: Build, ledger: Ledger, plan: Plan) -> None:
    if not plan.undone:
        return
    undone = {record.file_id for record in plan.undone}
    # Older versions of these files, read the same wrong way, hold copies of the same rows.
    ways = {(record.path, record.mapping, record.timezone) for record in plan.undone}
    remapped = {
        record.file_id
        for record in (*plan.rezoned, *plan.outdated)
        if (record.path, record.mapping, record.timezone) in ways
    }
    take_out(build, ledger, undone, remapped)
    records.delete(build, undone)


def _rezone(build: Build, name: str, ledger: Ledger, plan: Plan, staging: Staging) -> None:
    """Stage the rows of files that are gone again, with their times in the right zone."""
    moves = defaultdict(list)
    for record, zone in plan.rezoned.items():
        moves[record.timezone, zone].append(record.file_id)
    for (old, new), file_ids in moves.items():
        moved = ", ".join(
            f"timezone({literal(new)}, timezone({literal(old)}, {column.name})) AS {column.name}"
            for column in TABLES[name].columns
            if column.type == "TIMESTAMPTZ"
        )
        for scope in ledger.scopes_of(file_ids):
            rows = f"""SELECT * EXCLUDE (outcome, by_file_id, by_line) REPLACE ({moved})
                       FROM ({ledger.stored(scope)}) WHERE {records.among(file_ids)}"""
            staging.add(Piece(pl.DataFrame(build.fetch(rows))))
        ledger.remove(file_ids)
        records.update(build, file_ids, timezone=new)


def _joined(staging: Staging) -> Iterator[pa.Table]:
    # DuckDB takes two attributes whose names differ only in case for one.
    spellings: dict[str, str] = {}
    for pieces in staging.by_period():
        frames = [p.rows.rename(lambda n: spellings.setdefault(n.lower(), n)) for p in pieces]
        yield pl.concat(frames, how="diagonal").to_arrow()


def _refuse_mostly_conflicting(build: Build, name: str, units: list[Unit]) -> None:
    """A file whose rows mostly replace each other lacks part of its key."""
    by_id = {unit.file_id: unit for unit in units}
    suspects = build.query(
        f"""SELECT file_id, rows_read - rows_skipped FROM {FILES.name}
            WHERE {records.among(by_id)} AND rows_replaced >= {_MANY_CONFLICTS}"""
    )
    if not suspects:
        return
    conflicts = build.query(
        f"""SELECT file_id, count(*), min(line), arg_min(by_line, line) FROM {SHADOWS[name].name}
            WHERE {records.among(dict(suspects))} AND by_file_id = file_id GROUP BY file_id"""
    )
    for file_id, count, line, by_line in conflicts:
        unit, rows = by_id[file_id], dict(suspects)[file_id]
        if count >= _MANY_CONFLICTS and count > unit.arrival.feed.source.max_rejected * rows:
            raise UserError(
                f"{unit}: {count:,} of {rows:,} rows have the same {', '.join(TABLES[name].key)} "
                f"as a later row but other values, as lines {line} and {by_line} do. Nothing was "
                "published. Check these columns in its [[source]]; max_rejected raises the limit."
            )
