"""What an asset is handed: the draft of one build, and the ways to read and write it."""

import logging
import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any

import duckdb

from warehouse.clock import newest_timestamp
from warehouse.quoting import identifier, literal, qualified
from warehouse.schema import TABLES
from warehouse.settings import Settings
from warehouse.storage import catalog
from warehouse.storage.changes import ChangeLog, Mark
from warehouse.storage.folder import Folder
from warehouse.storage.scope import EVERYTHING, TICK, Scope, merge
from warehouse.storage.series import Rows, Store

if TYPE_CHECKING:
    import ibis.expr.types as ir
    import pyarrow as pa

    from warehouse.spark.engine import Engine

log = logging.getLogger("gridvitals")


@dataclass(frozen=True)
class Request:
    """What the user asked of a build."""

    as_of: datetime | None = None
    retrain: bool = False
    keep_limits: bool = False
    """A retraining renews the models only."""
    recompute: Scope | None = None
    run_id: str | None = None
    settled_only: bool = False
    """Leave files that may still be being copied to a later build."""
    pins: tuple[str, ...] = ()
    """Model versions to serve from now on."""
    rollbacks: tuple[str, ...] = ()
    """Models that are pinned to the version before the serving one."""
    unpins: tuple[str, ...] = ()
    """Models that go back to serving their newest accepted version."""


@dataclass(frozen=True)
class Turn:
    """The asset that is running now."""

    name: str = ""
    inputs: frozenset[str] = frozenset()
    """The tables, views and models that it reads, directly or through views."""
    mark: Mark | None = None
    """None if it never ran with today's settings and release."""


class Build:
    def __init__(
        self,
        connection: duckdb.DuckDBPyConnection,
        folder: Folder,
        settings: Settings,
        request: Request,
    ) -> None:
        self.connection = connection
        self.folder = folder
        self.settings = settings
        self.request = request
        self.started_at = datetime.now(UTC)
        self.build_id: int = self.value("SELECT coalesce(max(build_id), 0) + 1 FROM builds")
        self.log = ChangeLog(connection)
        self.store = Store(connection, folder, self.log, self.to_sql)
        self.turn = Turn()
        self.spark: Engine | None = None
        if settings.engine == "spark":
            from warehouse.spark import engine, store

            self.spark = engine.Engine(self)
            self.store = store.SparkStore(self, self.spark)

    def check_engine(self) -> None:
        """Raise now what would stop the first heavy query, which may be hours away."""
        if self.spark:
            self.spark.check()

    @cached_property
    def as_of(self) -> datetime:
        """Nothing later is used. In SQL it is `build_as_of()`. Ask only after loading."""
        as_of = (self.request.as_of or newest_timestamp(self)).astimezone(UTC)
        self.connection.execute(f"CREATE OR REPLACE MACRO build_as_of() AS {literal(as_of)}")
        return as_of

    def changes(self, *names: str) -> list[Scope]:
        """What changed in `names`, by default all its inputs, since the running asset last ran.

        That is everything on a first run or with new settings. Without `names`, it includes the
        period over which `as_of` moved and any that the user asked to recompute.
        """
        mark = self.turn.mark
        if mark is None:
            return [EVERYTHING]
        scopes = self.log.since(mark.change_id, names or self.turn.inputs)
        if not names and mark.as_of is not None and mark.as_of != self.as_of:
            scopes.append(Scope(start=min(mark.as_of, self.as_of) + TICK))
        if not names and self.request.recompute:
            scopes.append(self.request.recompute)
        return merge(scopes)

    def table(self, name: str) -> "ir.Table":
        """A table or view for Ibis, without its rows whose `ts` is later than `as_of`."""
        from warehouse import expressions

        empty = self.connection.sql(f"FROM {qualified(name)} LIMIT 0").to_arrow_table()
        table = expressions.unbound(name, empty.schema)
        if name in TABLES and TABLES[name].has("ts"):
            return table.filter(table.ts <= expressions.build_as_of())
        return table

    def stage(self, name: str, rows: Rows) -> "ir.Table":
        """Compute rows once into a temporary table, which is not published."""
        if self.spark:
            self.spark.stage(name, rows)
        else:
            self.connection.execute(
                f"CREATE OR REPLACE TEMP TABLE {identifier(name)} AS {self.to_sql(rows)}"
            )
        return self.table(name)

    def fetch(self, rows: Rows) -> "pa.Table":
        return self.connection.sql(self._computed(rows)).to_arrow_table()

    def query(self, sql: str, parameters: Iterable[object] = ()) -> list[tuple[Any, ...]]:
        return self.connection.execute(sql, list(parameters)).fetchall()

    def value(self, sql: str, parameters: Iterable[object] = ()) -> Any:
        return self.query(sql, parameters)[0][0]

    def write(self, name: str, rows: Rows) -> None:
        """Replace a declared table's rows, and record which assets and times now differ."""
        table, target = TABLES[name], qualified(name)
        query = catalog.in_key_order(table, catalog.conform(table, self._computed(rows)))
        self.connection.execute(f"CREATE OR REPLACE TEMP TABLE fresh AS {query}")
        before = self.log.newest
        if self.connection.sql("FROM fresh").columns != self.connection.table(target).columns:
            self.log.record(name)
        else:
            place = "".join(f"{c}, " for c in ("asset_id", table.time) if table.has(c))
            self.log.record_rows(
                table,
                f"""SELECT {place} digest FROM (
                        SELECT {place} hash(*COLUMNS(*)) AS digest, 1 AS sign FROM fresh
                        UNION ALL SELECT {place} hash(*COLUMNS(*)), -1 FROM {target}
                    ) GROUP BY ALL HAVING sum(sign) <> 0""",
            )
        if self.log.newest > before:
            self.connection.execute(f"CREATE OR REPLACE TABLE {target} AS FROM fresh")
            catalog.comment(self.connection, table, "TABLE")
        self.connection.execute("DROP TABLE fresh")

    def define(self, name: str, rows: "ir.Table | str", parameters: Iterable[str] = ()) -> None:
        """Keep a query as a view or, with parameters (see `expressions.argument`), a macro."""
        if self.spark and self.spark.stores(name, rows):
            self._store_view(name, rows)
            return
        query, target = self.to_sql(rows), qualified(name)
        if names := ", ".join(parameters):
            from warehouse.expressions import ARGUMENT_PREFIX

            query = re.sub(rf"(?i){ARGUMENT_PREFIX}(\w+)\(\)", lambda m: m[1].lower(), query)
            self.define_macro(name, f"CREATE OR REPLACE MACRO {target}({names}) AS TABLE {query}")
            return
        table = TABLES.get(name)
        before = catalog.relations(self.connection).get(name, "")
        if before is None:  # the empty table that stood in for it
            self.connection.execute(f"DROP TABLE {target}")
        if not before:
            self.query("DELETE FROM internal.macros WHERE name = ?", [name])
        query = catalog.conform(table, query) if table else query
        # Compared as we wrote it: DuckDB prints a view differently once its file is reopened.
        self.define_macro(name, f"CREATE OR REPLACE VIEW {target} AS {query}")
        if table:
            catalog.comment(self.connection, table, "VIEW")

    def define_macro(self, name: str, statement: str) -> None:
        """Run a macro's or view's `CREATE OR REPLACE`, and record a change if it is new."""
        recorded = f"FROM internal.macros WHERE name = {literal(name)}"
        self.connection.execute(statement)
        if self.query(f"SELECT statement {recorded}") != [(statement,)]:
            self.query(f"DELETE {recorded}")
            self.query("INSERT INTO internal.macros VALUES (?, ?)", [name, statement])
            self.log.record(name)

    def note(self, text: str) -> None:
        """Tell the user something, now and in `status`, until the running asset runs again."""
        self.query("INSERT INTO build_notes VALUES (?, ?)", [self.turn.name, text])

    def progress(self, text: str) -> None:
        """Say what a long asset is doing."""
        log.info("%s: %s", self.turn.name, text)

    def to_sql(self, rows: Rows) -> str:
        """Rows as a query. One made of an Arrow table holds until the next such call."""
        if isinstance(rows, str):
            return rows
        if not hasattr(rows, "op"):
            self.connection.register("arrow_rows", rows)
            return "FROM arrow_rows"
        from warehouse import expressions

        return expressions.to_sql(rows)

    def _computed(self, rows: Rows) -> str:
        """As `to_sql`, but rows that are placed on Spark are computed there first."""
        if self.spark and self.spark.takes(rows):
            return self.spark.run(rows).query
        return self.to_sql(rows)

    def _store_view(self, name: str, rows: Rows) -> None:
        """Keep a view's rows in its place. A later `define` makes it a view again."""
        if catalog.relations(self.connection)[name]:
            empty = catalog.no_rows(TABLES[name].columns)
            target = qualified(name)
            self.connection.execute(f"DROP VIEW {target}; CREATE TABLE {target} AS {empty}")
            catalog.comment(self.connection, TABLES[name], "TABLE")
        self.write(name, rows)
