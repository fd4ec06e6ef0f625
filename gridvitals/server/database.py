"""A DuckDB that is locked down for clients, and stays open as long as someone uses it."""

from collections.abc import Callable, Iterable
from glob import escape
from importlib.resources import files
from pathlib import Path
from threading import Lock
from typing import Any, Self

import duckdb
import pyarrow as pa

from gridvitals.server.answers import Answers
from gridvitals.server.errors import UNSUPPORTED, SqlError
from gridvitals.server.results.rows import BATCH_ROWS, ArrowRows
from gridvitals.server.results.types import Column, column
from warehouse.quoting import literal
from warehouse.settings.serve import ServeSettings

Watch = Callable[[Callable[[], None]], None]
"""Is told how to interrupt the work that is about to begin."""


class Database:
    def __init__(
        self,
        connection: duckdb.DuckDBPyConnection,
        settings: ServeSettings,
        readable: Iterable[Path] = (),
        preamble: str = "",
    ) -> None:
        """`readable` are the only folders that it may read. `preamble` runs before each query."""
        self._connection, self._preamble = connection, preamble
        self._lock, self._users = Lock(), 1
        self.is_replaced = False
        # DuckDB checks a path both as the pattern that it is given and as the file that it finds.
        spellings = {name for path in readable for name in (f"{path}/", escape(f"{path}/"))}
        folders = ", ".join(map(literal, spellings))
        connection.execute(files(__package__).joinpath("dialect/postgres.sql").read_text("utf-8"))
        connection.execute(
            f"""SET memory_limit = '{settings.memory_limit:d}B';
                SET max_temp_directory_size = '{settings.spill_limit:d}B';
                SET autoload_known_extensions = false;
                SET allowed_directories = [{folders}];
                SET allowed_configs = ['TimeZone'];
                SET enable_external_access = false;
                SET lock_configuration = true"""
        )
        functions = connection.execute(
            """SELECT lower(function_name), database_name = 'pg', function_type
               FROM duckdb_functions() WHERE NOT internal"""
        ).fetchall()
        self.shims = frozenset(name for name, is_shim, _ in functions if is_shim)
        self.macros = frozenset(name for name, _, kind in functions if kind == "table_macro")
        self.relations: frozenset[tuple[str, str]] = frozenset()
        self._answers = Answers(connection, settings.result_cache)

    def retain(self) -> Self:
        with self._lock:
            self._users += 1
        return self

    def release(self) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._connection.close()

    def is_healthy(self) -> bool:
        """After an internal error DuckDB refuses everything until it is opened again."""
        try:
            with self._cursor("UTC") as cursor:
                return bool(cursor.execute("SELECT 1").fetchall())
        except duckdb.Error:
            return False

    def describe(self, sql: str, time_zone: str) -> list[Column]:
        with self._cursor(time_zone) as cursor:
            return _columns(cursor.sql(sql).description)

    def execute(self, sql: str, time_zone: str, watch: Watch) -> ArrowRows:
        if known := self._answers.recall(sql, time_zone):
            return known
        # A connection streams one result at a time, and a session may have several open.
        cursor = self._cursor(time_zone)
        try:
            watch(cursor.interrupt)
            columns = _columns(cursor.execute(sql).description)
            reader = cursor.to_arrow_reader(BATCH_ROWS)
            batches = self._answers.note(sql, time_zone, columns, reader)
            return QueryRows(columns, batches, time_zone, reader, cursor, self)
        except BaseException:
            cursor.close()
            raise

    def explain(self, sql: str, time_zone: str, watch: Watch, *, analyze: bool) -> list[str]:
        with self._cursor(time_zone) as cursor:
            watch(cursor.interrupt)
            plans = cursor.execute(f"EXPLAIN {'ANALYZE ' * analyze}{sql}").fetchall()
        return plans[0][1].splitlines()

    def _cursor(self, time_zone: str) -> duckdb.DuckDBPyConnection:
        with self._lock:
            cursor = self._connection.cursor()
        zone = "" if time_zone == "UTC" else f"SET SESSION TimeZone = {literal(time_zone)};"
        if self._preamble or zone:
            cursor.execute(zone + self._preamble)
        return cursor


class QueryRows(ArrowRows):
    """Rows that DuckDB computes as they are read. They keep their database open."""

    def __init__(
        self,
        columns: list[Column],
        batches: Iterable[pa.RecordBatch],
        time_zone: str,
        reader: pa.RecordBatchReader,
        cursor: duckdb.DuckDBPyConnection,
        database: Database,
    ) -> None:
        super().__init__(columns, batches, time_zone)
        self._reader, self._cursor = reader, cursor
        self._database: Database | None = database.retain()

    def interrupt(self) -> None:
        self._cursor.interrupt()

    def close(self) -> None:
        super().close()
        if database := self._database:
            self._database = None
            self._reader.close()
            self._cursor.close()
            database.release()

    def is_on_replaced_build(self) -> bool:
        return self._database is not None and self._database.is_replaced


def _columns(description: Any) -> list[Column]:
    columns = []
    for name, duckdb_type, *_ in description:
        if (described := column(name, duckdb_type)) is None:
            raise SqlError(UNSUPPORTED, f'"{name}" has the type {duckdb_type}: cast it to text')
        columns.append(described)
    return columns
