"""Small results, kept for the next client that asks. A build never changes, so none goes stale."""

from collections import OrderedDict
from collections.abc import Iterator
from itertools import pairwise
from threading import Lock

import duckdb
import pyarrow as pa

from gridvitals.server.dialect.lexer import split, unquote
from gridvitals.server.errors import SqlError
from gridvitals.server.results.rows import ArrowRows
from gridvitals.server.results.types import Column

_LARGEST_SHARE = 16
"""One result may take this fraction of the room, so that an export does not push out the rest."""
_UNREADABLE = ""
# Besides the functions that DuckDB marks. A bracket tells a call from a column of that name.
_UNSTEADY = {
    "age(", "current_localtime(", "current_localtimestamp(", "query(", "query_table(",
    "current_date", "current_time", "current_timestamp", "localtime", "localtimestamp",
    "sample", "tablesample", _UNREADABLE,
}  # fmt: skip


class Answers:
    def __init__(self, connection: duckdb.DuckDBPyConnection, room: int) -> None:
        self._room, self._used, self._lock = room, 0, Lock()
        self._kept: OrderedDict[tuple[str, str], tuple[list[Column], pa.Buffer]] = OrderedDict()
        self._unsteady = _unsteady_names(connection)

    def recall(self, sql: str, time_zone: str) -> ArrowRows | None:
        with self._lock:
            if (sql, time_zone) not in self._kept:
                return None
            self._kept.move_to_end((sql, time_zone))
            columns, stream = self._kept[sql, time_zone]
        return ArrowRows(columns, pa.ipc.open_stream(stream), time_zone)

    def note(
        self, sql: str, time_zone: str, columns: list[Column], reader: pa.RecordBatchReader
    ) -> Iterator[pa.RecordBatch]:
        """Pass the batches on, and keep them if they are few and are read to the end."""
        batches: list[pa.RecordBatch] = []
        spare = self._room // _LARGEST_SHARE - len(sql)
        for batch in reader:
            spare -= batch.nbytes
            batches = [*batches, batch] if spare > 0 else []
            yield batch
        if spare > 0 and self._unsteady.isdisjoint(_names(sql)):
            # A copy, as DuckDB allocates a full batch for a single row.
            sink = pa.BufferOutputStream()
            with pa.ipc.new_stream(sink, reader.schema) as writer:
                writer.write_table(pa.Table.from_batches(batches, reader.schema))
            self._keep((sql, time_zone), columns, sink.getvalue())

    def _keep(self, key: tuple[str, str], columns: list[Column], stream: pa.Buffer) -> None:
        with self._lock:
            if key not in self._kept:
                self._kept[key] = columns, stream
                self._used += len(key[0]) + stream.size
            while self._used > self._room:
                (sql, _), (_, dropped) = self._kept.popitem(last=False)
                self._used -= len(sql) + dropped.size


def _unsteady_names(connection: duckdb.DuckDBPyConnection) -> set[str]:
    """What depends on the clock or on chance, with the views and macros that reach it."""
    definitions = connection.execute(
        """SELECT lower(function_name) || '(', macro_definition FROM duckdb_functions()
           WHERE macro_definition IS NOT NULL
              OR (stability <> 'CONSISTENT' AND function_name <> 'error')
           UNION ALL SELECT lower(view_name), sql FROM duckdb_views() WHERE NOT internal"""
    ).fetchall()
    unsteady = _UNSTEADY | {name for name, sql in definitions if sql is None}
    uses = [(name, _names(sql)) for name, sql in definitions if sql]
    while more := {name for name, used in uses if used & unsteady} - unsteady:
        unsteady |= more
    return unsteady


def _names(sql: str) -> set[str]:
    try:
        words = [word for statement in split(sql) for word in statement.words if word[0] != "'"]
    except SqlError:
        return {_UNREADABLE}
    names = [unquote(word).lower() for word in words]
    return {*names, *(f"{name}(" for name, following in pairwise(names) if following == "(")}
