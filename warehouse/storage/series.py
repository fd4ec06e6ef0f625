"""The long series: immutable Parquet files in `store/`, listed in the warehouse file.

Files are cut by time and sorted by the table's key, so that a query for one asset or one period
skips most of them and an update rewrites only those that it touches.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from glob import escape
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias
from uuid import uuid4

import duckdb

from warehouse.quoting import identifier, literal, qualified
from warehouse.schema import TABLES
from warehouse.storage import catalog
from warehouse.storage.changes import ChangeLog
from warehouse.storage.folder import Folder
from warehouse.storage.scope import EVERYTHING, Scope, merge

if TYPE_CHECKING:
    import ibis.expr.types as ir
    import pyarrow as pa

Rows: TypeAlias = "ir.Table | pa.Table | str"
"""An Ibis expression, an Arrow table or a SQL query."""

PART_ROWS = 4_000_000
"""Rows in a full file, which is also about how much one query of a build works on at a time."""


@dataclass(frozen=True)
class Part:
    file: str
    row_count: int
    first_ts: datetime
    last_ts: datetime

    def lies_in(self, scope: Scope) -> bool:
        """The scope is known to hold all its rows, without a look at them."""
        return (
            scope.asset_ids is None
            and (scope.start is None or self.first_ts >= scope.start)
            and (scope.end is None or self.last_ts < scope.end)
        )


class Store:
    def __init__(
        self,
        connection: duckdb.DuckDBPyConnection,
        folder: Folder,
        log: ChangeLog,
        to_sql: Callable[[Rows], str],
    ) -> None:
        self._connection, self._folder, self._log, self._to_sql = connection, folder, log, to_sql
        self.written: set[str] = set()
        """The files that this build added."""

    def parts(self, name: str, scope: Scope = EVERYTHING) -> list[Part]:
        """The series' files that may hold rows of the scope's period, in time order."""
        listed = self._connection.sql(
            f"""SELECT file, row_count, first_ts, last_ts FROM internal.parts
                WHERE name = {literal(name)} ORDER BY first_ts, last_ts, file"""
        ).fetchall()
        return [
            Part(file, row_count, first.astimezone(UTC), last.astimezone(UTC))
            for file, row_count, first, last in listed
            if (scope.start is None or last >= scope.start)
            and (scope.end is None or first < scope.end)
        ]

    def files(self) -> list[str]:
        """The files of every series."""
        return [
            file for (file,) in self._connection.sql("SELECT file FROM internal.parts").fetchall()
        ]

    def read(self, name: str, parts: Iterable[Part]) -> str:
        """A query for the rows of these files, hidden columns included."""
        files = ", ".join(literal(part.file) for part in parts)
        if not files:
            return catalog.no_rows(TABLES[name].columns)
        return f"FROM read_parquet(store_files([{files}]), hive_partitioning = false)"

    def scan(self, name: str, scope: Scope = EVERYTHING) -> str:
        """A query for the scope's rows, hidden columns included."""
        rows = self.read(name, self.parts(name, scope))
        return f"FROM ({rows}) WHERE {scope.condition(TABLES[name].time)}"

    def slices(self, name: str, scopes: Iterable[Scope]) -> Iterator[Scope]:
        """The scopes, cut by time into pieces that hold about `PART_ROWS` rows of the series."""
        time = identifier(TABLES[name].time)
        for scope in merge(scopes):
            if sum(part.row_count for part in self.parts(name, scope)) <= PART_ROWS:
                yield scope
                continue
            cuts = self._connection.sql(
                f"""WITH hours AS (
                        SELECT epoch_us({time}) // 3600000000 AS hour, count(*) AS n
                        FROM ({self.scan(name, scope)}) GROUP BY hour
                    ), running AS (
                        SELECT hour, (sum(n) OVER (ORDER BY hour) - n) // {PART_ROWS} AS piece
                        FROM hours
                    )
                    SELECT min(hour) * 3600 AS cut FROM running
                    WHERE piece > 0 GROUP BY piece ORDER BY cut"""
            ).fetchall()
            times = [datetime.fromtimestamp(cut, UTC) for (cut,) in cuts]
            for start, end in zip([scope.start, *times], [*times, scope.end], strict=True):
                yield replace(scope, start=start, end=end)

    def append(self, name: str, rows: Rows, *, is_sorted: bool = False) -> None:
        """Add rows as one file. `is_sorted` keeps their order instead of sorting by key."""
        added = self.write(name, rows, is_sorted=is_sorted)
        self._log.record_rows(TABLES[name], self.read(name, added))
        self.swap(name, [], added)

    def replace(self, name: str, scope: Scope, rows: Rows, *, is_sorted: bool = False) -> None:
        """Put the rows that lie in the scope in the place of those that the series has there."""
        added = self.write(name, rows, scope, is_sorted=is_sorted)
        parts = self.parts(name, scope)
        covered = [part for part in parts if part.lies_in(scope)]
        cut = [part for part in parts if not part.lies_in(scope)]
        removed, kept = self._without(name, cut, scope.condition(TABLES[name].time))
        if added or removed or covered:
            self._log.record(name, scope)
            self.swap(name, covered + removed, kept + added)

    def delete(self, name: str, condition: str, scope: Scope = EVERYTHING) -> None:
        """Remove the scope's rows for which the SQL `condition` holds."""
        condition = f"{scope.condition(TABLES[name].time)} AND ({condition})"
        removed, kept = self._without(name, self.parts(name, scope), condition)
        if removed:
            self._log.record_rows(TABLES[name], f"{self.read(name, removed)} WHERE {condition}")
            self.swap(name, removed, kept)

    def write(
        self, name: str, rows: Rows, scope: Scope = EVERYTHING, *, is_sorted: bool = False
    ) -> list[Part]:
        """Write the scope's rows as a file that no series lists yet; none if there are none."""
        table, path = TABLES[name], self.new_path(name)
        inside = f"FROM ({self._to_sql(rows)}) WHERE {scope.condition(table.time)}"
        query = catalog.conform(table, inside)
        query = query if is_sorted else catalog.in_key_order(table, query)
        self._connection.execute(f"COPY ({query}) TO {literal(str(path))} (FORMAT parquet)")
        return self.describe(name, path)

    def new_path(self, name: str) -> Path:
        self._folder.store.mkdir(exist_ok=True)
        file = f"{name.removeprefix('internal.')}-{uuid4().hex}.parquet"
        self.written.add(file)
        return self._folder.store / file

    def describe(self, name: str, path: Path) -> list[Part]:
        """The part that a file from `new_path` makes. An empty file makes none, and is removed."""
        time = identifier(TABLES[name].time)
        [(row_count, first, last)] = self._connection.sql(
            f"""SELECT count(*), min({time}), max({time})
                FROM read_parquet({literal(escape(str(path)))}, hive_partitioning = false)"""
        ).fetchall()
        if not row_count:
            path.unlink()
            return []
        return [Part(path.name, row_count, first, last)]

    def swap(self, name: str, removed: Iterable[Part], added: Iterable[Part]) -> None:
        """Change the series' list of files, and its view. This records no change."""
        for part in removed:
            self._connection.execute(
                f"DELETE FROM internal.parts WHERE file = {literal(part.file)}"
            )
        for part in added:
            self._connection.execute(
                "INSERT INTO internal.parts VALUES (?, ?, ?, ?, ?)",
                [name, part.file, part.row_count, part.first_ts, part.last_ts],
            )
        table = TABLES[name]
        columns = ", ".join(identifier(column.name) for column in table.visible)
        rows = self.read(name, self.parts(name))
        self._connection.execute(
            f"CREATE OR REPLACE VIEW {qualified(name)} AS SELECT {columns} FROM ({rows})"
        )
        catalog.comment(self._connection, table, "VIEW")

    def _without(
        self, name: str, parts: list[Part], condition: str
    ) -> tuple[list[Part], list[Part]]:
        """The parts that hold matching rows, and new parts with the rest of their rows."""
        removed, kept = [], []
        for part in parts:
            rows = f"FROM ({self.read(name, [part])})"
            [(hits,)] = self._connection.sql(f"SELECT count(*) {rows} WHERE {condition}").fetchall()
            if hits:
                removed.append(part)
            if 0 < hits < part.row_count:
                rest = f"{rows} WHERE ({condition}) IS NOT true"
                kept += self.write(name, rest, is_sorted=True)
        return removed, kept
