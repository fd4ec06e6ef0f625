"""Dagster's SQLite event log, with its connections kept open for the length of a build.

Dagster opens, syncs and closes two databases for every event. With a hundred assets, that takes a
quarter of a daily build. The files are the same, so the UI reads them as usual.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from typing import Any, Self

from dagster._core.storage.event_log import SqliteEventLogStorage
from sqlalchemy import Connection, Engine, create_engine, event

_INDEX = "index"


class OpenEventLog(SqliteEventLogStorage):
    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> Self:
        return cls(inst_data=inst_data, **config_value)

    def run_connection(self, run_id: str | None = None) -> AbstractContextManager[Connection]:
        return self._transaction(run_id or _INDEX)

    def index_connection(self) -> AbstractContextManager[Connection]:
        return self._transaction(_INDEX)

    def dispose(self) -> None:
        while self._engines:
            self._engines.popitem()[1].dispose()
        super().dispose()

    @cached_property
    def _engines(self) -> dict[str, Engine]:
        return {}

    @contextmanager
    def _transaction(self, shard: str) -> Iterator[Connection]:
        if shard not in self._engines:
            with super().run_connection(shard):  # creates its tables
                engine = create_engine(
                    self.conn_string_for_shard(shard), connect_args={"timeout": 30}
                )
            # A power cut can then lose the last events, which the next build reports again.
            event.listen(engine, "connect", lambda db, _: db.execute("PRAGMA synchronous = NORMAL"))
            self._engines[shard] = engine
        with self._engines[shard].begin() as connection:
            yield connection
