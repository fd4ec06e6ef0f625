"""One client's state: its transaction, its settings, and the query that it is running."""

import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

import duckdb

from gridvitals.server.builds import Build, Builds
from gridvitals.server.catalog.catalog import Catalog
from gridvitals.server.catalog.relay import Relay
from gridvitals.server.catalog.routing import asks_catalog
from gridvitals.server.database import Database
from gridvitals.server.dialect.lexer import Statement
from gridvitals.server.dialect.parameters import Parameter, substitute
from gridvitals.server.dialect.source import Source
from gridvitals.server.dialect.translate import Translation, translate
from gridvitals.server.errors import CANCELED, INTERNAL, SqlError, explain
from gridvitals.server.portals import Outcome, Portal, Prepared, Shelf
from gridvitals.server.protocol.wire import each
from gridvitals.server.results.rows import BATCH_ROWS, Rows, text_rows
from gridvitals.server.results.types import Column
from gridvitals.server.transaction import Transaction
from gridvitals.server.variables import Variables
from warehouse.settings.serve import ServeSettings

_ENDS_FAILURE = {"rollback", "abort", "commit", "end", ""}


class Session:
    def __init__(
        self, builds: Builds, catalog: Catalog, settings: ServeSettings, startup: dict[str, str]
    ) -> None:
        self._builds, self._catalog, self.settings = builds, catalog, settings
        self.process_id = secrets.randbits(31)
        self.key = self.process_id.to_bytes(4) + secrets.token_bytes(4)
        """What a request to cancel must show."""
        self.variables = Variables(catalog.version, startup)
        self.transaction = Transaction(self.variables)
        self.prepared = Shelf[Prepared](
            "prepared statement", 2000, missing="26000", duplicate="42P05"
        )
        self.portals = Shelf[Portal]("cursor", 50, missing="34000", duplicate="42P03")
        self._build: Build | None = None
        self._deadline: float | None = None
        self._stop_reason: str | None = None
        self._is_active = False
        """Between a client's first message and the answer that the server is ready again."""
        self._interrupt: Callable[[], None] | None = None

    # Queries

    def query(
        self, statement: Statement, parameters: Sequence[Parameter], formats: list[int]
    ) -> Rows:
        if self._asks_catalog(statement) and (relay := self._relay()):
            return relay.query(statement.text, parameters, formats)
        database, translation = self._translate(statement, parameters)
        rows = database.execute(translation.sql, self.variables.time_zone, self._watch)
        try:
            for name, value, is_local in translation.assignments:
                self.variables.set(name, value, is_local=is_local)
        except SqlError:
            rows.close()
            raise
        return rows

    def describe(self, statement: Statement, oids: list[int]) -> list[Column]:
        if self._asks_catalog(statement) and (relay := self._relay()):
            return relay.describe(statement.text, oids)[1]
        database, translation = self._translate(statement, [Parameter(oid) for oid in oids])
        return database.describe(translation.sql, self.variables.time_zone)

    def explain(self, statement: Statement, parameters: Sequence[Parameter], analyze: bool) -> Rows:
        database, translation = self._translate(statement, parameters)
        zone = self.variables.time_zone
        plan = database.explain(translation.sql, zone, self._watch, analyze=analyze)
        return text_rows(**{"QUERY PLAN": plan})

    def show(self, name: str) -> str:
        if name not in self.variables and (relay := self._relay()):
            return relay.show(name)
        return self.variables.get(name)

    def infer_parameters(self, prepared: Prepared) -> None:
        """Let PostgreSQL find the types that the client left open. Without it they pass as text."""
        if 0 in prepared.oids and prepared.statement.is_query and (relay := self._relay()):
            with suppress(SqlError):  # such as a function that only DuckDB has
                prepared.oids = relay.describe(prepared.statement.text, prepared.oids)[0]

    def read(self, outcome: Outcome, limit: int | None) -> Iterator[tuple[int, bytes | memoryview]]:
        """Up to `limit` of the outcome's rows, in pieces, each with its count."""
        assert outcome.rows is not None
        formats = each(outcome.formats, len(outcome.rows.columns))
        self._watch(outcome.rows.interrupt)
        while size := min(n for n in (limit, outcome.remaining, BATCH_ROWS) if n is not None):
            count, data = outcome.rows.read(size, formats)
            self._raise_if_stopped()
            if not count:
                return
            limit = limit and limit - count
            outcome.remaining = outcome.remaining and outcome.remaining - count
            yield count, data

    def _pinned(self) -> Build:
        """The build that this transaction reads, which its first query settles."""
        self._build = self._build or self._builds.acquire()
        return self._build

    def _asks_catalog(self, statement: Statement) -> bool:
        return asks_catalog(statement, self._pinned().relations)

    def _relay(self) -> Relay | None:
        return self._catalog.relay(self._pinned(), self.variables, self._watch)

    def _translate(
        self, statement: Statement, parameters: Sequence[Parameter]
    ) -> tuple[Database, Translation]:
        database: Database = self._pinned()
        if self._asks_catalog(statement):
            database = self._catalog.substitute(self._pinned())
        source = Source(
            database.relations,
            database.macros,
            database.shims,
            self.variables.search_path,
            self.variables.time_zone,
            self.process_id,
            self.show,
        )
        values = [parameter.sql() for parameter in parameters]
        return database, translate(substitute(statement, values), source)

    # Transactions

    def require_usable(self, statement: Statement) -> None:
        if self.transaction.status == "E" and statement.verb not in _ENDS_FAILURE:
            raise SqlError(
                "25P02",
                "current transaction is aborted, commands ignored until end of transaction block",
            )

    def end_transaction(self, *, is_committed: bool) -> None:
        self.transaction.end(is_committed=is_committed)
        for name, portal in self.portals:
            if not portal.is_held:
                self.portals.discard(name)
        if build := self._build:
            self._build = None
            build.release()

    def fail(self, error: Exception) -> SqlError:
        """Abandon the statement that raised this, and return what to tell the client."""
        failure = explain(error)
        if self._stop_reason and failure.code == CANCELED:
            failure = SqlError(CANCELED, self._stop_reason)
        if failure.code == INTERNAL:
            self._builds.heal()
        if self.transaction.status == "I":
            self.end_transaction(is_committed=False)
        else:
            self.transaction.status = "E"
        return failure

    def settle(self) -> str:
        """End the transaction unless the client began it, and return its status."""
        self._is_active = False
        if self.transaction.status == "I":
            self.end_transaction(is_committed=True)
        return self.transaction.status

    def holds_replaced_build(self) -> bool:
        open_rows = [portal.outcome.rows for _, portal in self.portals if portal.outcome]
        return bool(self._build and self._build.is_replaced) or any(
            rows.is_on_replaced_build() for rows in open_rows if rows
        )

    def close(self) -> None:
        self.portals.clear()
        self.end_transaction(is_committed=False)

    # Stopping a statement. `stop` and `enforce` are called from other threads.

    def start_clock(self) -> None:
        if not self._is_active:
            self._stop_reason, self._is_active = None, True
        limit = self.settings.statement_seconds
        self._deadline = time.monotonic() + min(self.variables.timeout_seconds or limit, limit)

    def stop_clock(self) -> None:
        self._deadline = self._interrupt = None

    def stop(self, reason: str) -> None:
        self._stop_reason = reason
        self.enforce()

    def enforce(self) -> None:
        """Called again and again, as DuckDB forgets an interrupt that comes before its query."""
        deadline, interrupt = self._deadline, self._interrupt
        if deadline and time.monotonic() > deadline and not self._stop_reason:
            self._stop_reason = "canceling statement due to statement timeout"
        if self._stop_reason and interrupt:
            with suppress(duckdb.Error, OSError):  # it has just finished
                interrupt()

    def _watch(self, interrupt: Callable[[], None]) -> None:
        self._interrupt = interrupt
        self._raise_if_stopped()

    def _raise_if_stopped(self) -> None:
        if self._stop_reason:
            raise SqlError(CANCELED, self._stop_reason)
