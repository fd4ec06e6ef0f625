"""The log of what changed, from which each asset learns what it must recompute."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass
from datetime import UTC, datetime

import duckdb

from warehouse.schema.table import Table
from warehouse.storage.scope import EVERYTHING, MAX_LISTED_ASSETS, TICK, Scope


@dataclass(frozen=True)
class Mark:
    """What an asset had seen when it was last up to date."""

    change_id: int
    recipe: str
    as_of: datetime | None
    build_id: int
    """The build in which it last ran."""
    data_version: int
    """The change after which its content was last different."""


class ChangeLog:
    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self._connection = connection
        self._changes = [
            (change_id, name, Scope(None if ids is None else frozenset(ids), _utc(a), _utc(b)))
            for change_id, name, ids, a, b in connection.sql("FROM internal.changes").fetchall()
        ]
        self.marks = {
            name: Mark(change_id, recipe, _utc(as_of), *last_run)
            for name, change_id, recipe, as_of, *last_run in connection.sql(
                "FROM internal.marks"
            ).fetchall()
        }
        seen = [mark.change_id for mark in self.marks.values()]
        self.newest = max([0, *seen, *(change[0] for change in self._changes)])
        self.at_start = self.newest

    def record(self, name: str, scope: Scope = EVERYTHING) -> None:
        self.newest += 1
        self._changes.append((self.newest, name, scope))

    def record_rows(self, table: Table, rows: str) -> None:
        """Record the assets and the period of the rows of the query `rows`, if it has any."""
        asset = "asset_id" if table.has("asset_id") else "NULL::VARCHAR"
        time = table.time if table.has(table.time) else "NULL::TIMESTAMPTZ"
        touched = self._connection.sql(
            f"""SELECT {asset} AS id, min(min({time})) OVER (), max(max({time})) OVER ()
                FROM ({rows}) GROUP BY id LIMIT {MAX_LISTED_ASSETS + 1}"""
        ).fetchall()
        if touched:
            ids = frozenset(row[0] for row in touched)
            first, last = _utc(touched[0][1]), _utc(touched[0][2])
            is_listed = None not in ids and len(ids) <= MAX_LISTED_ASSETS
            self.record(table.name, Scope(ids if is_listed else None, first, last and last + TICK))

    def since(self, change_id: int, names: Iterable[str]) -> list[Scope]:
        wanted = set(names)
        return [scope for id_, name, scope in self._changes if id_ > change_id and name in wanted]

    def save(self) -> None:
        """Store the marks, and the changes that some asset has not seen."""
        marks = self.marks
        seen_by_all = min((mark.change_id for mark in marks.values()), default=self.newest)
        self._store(
            "internal.marks",
            [(name, *astuple(mark)) for name, mark in marks.items()],
        )
        self._store(
            "internal.changes",
            [
                (id_, name, None if s.asset_ids is None else sorted(s.asset_ids), s.start, s.end)
                for id_, name, s in self._changes
                if id_ > seen_by_all
            ],
        )

    def _store(self, name: str, rows: list[tuple[object, ...]]) -> None:
        self._connection.execute(f"DELETE FROM {name}")
        if rows:
            values = ", ".join([f"({', '.join('?' * len(rows[0]))})"] * len(rows))
            flat = [value for row in rows for value in row]
            self._connection.execute(f"INSERT INTO {name} VALUES {values}", flat)


def _utc(time: datetime | None) -> datetime | None:
    return time and time.astimezone(UTC)
