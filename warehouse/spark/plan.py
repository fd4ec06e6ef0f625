"""From one query over the warehouse's names to a Spark frame over Parquet files."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import uuid4

from sqlglot import exp

from warehouse.quoting import qualified
from warehouse.schema import TABLES
from warehouse.spark import dialect, files, placement, scoring
from warehouse.spark.files import Files
from warehouse.storage import catalog
from warehouse.storage.scope import Scope
from warehouse.storage.series import Rows

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

    from warehouse.build import Build

_CONSTANTS = ("build_as_of", "serving_version", "setting")
"""The warehouse's macros that have one value for a whole build."""
_COSTLY = (exp.Group, exp.Window, exp.Distinct, exp.AggFunc, exp.Union)


class Plan:
    """What it needs along the way is put in `folder`, and lives until `close`."""

    def __init__(
        self, spark: "SparkSession", build: "Build", staged: Mapping[str, Files], folder: Path
    ) -> None:
        self._spark, self._build, self._staged, self._folder = spark, build, staged, folder
        self._views: list[str] = []
        self._relations: dict[str, str] = {}
        self._scope = Scope()

    def frame(self, rows: Rows, scope: Scope) -> "DataFrame":
        """The rows that lie in the scope."""
        self._scope = scope
        query = dialect.from_duckdb(rows) if isinstance(rows, str) else dialect.from_ibis(rows)
        return self._in_scope(self._frame(query, {}))

    def saved(self, frame: "DataFrame") -> tuple["DataFrame", int]:
        """The same rows, worked out now and read back from files, and how many they are."""
        folder = self._new_path()
        count = files.count(files.save(frame, folder))
        return files.read(self._spark, [folder], frame.schema), count

    def close(self) -> None:
        for view in self._views:
            self._spark.catalog.dropTempView(view)

    def _frame(self, query: exp.Query, names: Mapping[str, str]) -> "DataFrame":
        self._bind(query, names)
        return self._spark.sql(dialect.to_spark(query))

    def _bind(self, node: exp.Expr, names: Mapping[str, str]) -> None:
        """Point every table under `node` to a view of Spark's. `names` are the CTEs in sight."""
        if isinstance(node, exp.Query) and node.ctes:
            names = self._with_ctes(node, names)
        for child in list(node.iter_expressions()):
            if isinstance(child, exp.Table):
                name = placement.table_name(child)
                view = names.get(name) or self._relation(name, child)
                child.replace(exp.table_(view, alias=child.alias or child.name or None))
            elif isinstance(child, exp.Anonymous) and child.name.lower() in _CONSTANTS:
                child.replace(self._constant(child))
            else:
                self._bind(child, names)
        if isinstance(node, exp.Select):
            self._lift_model_calls(node)

    def _with_ctes(self, query: exp.Query, names: Mapping[str, str]) -> Mapping[str, str]:
        """Spark works a CTE out again for each reader, so a shared one is written down first."""
        uses = [placement.table_name(table) for table in query.find_all(exp.Table)]
        ctes, names = query.ctes, dict(names)
        query.set("with_", None)
        for cte in ctes:
            is_shared = uses.count(cte.alias) > 1 and cte.this.find(*_COSTLY)
            frame = self._frame(cte.this, names)
            names[cte.alias] = self._view(self.saved(frame)[0] if is_shared else frame)
        return names

    def _relation(self, name: str, table: exp.Table) -> str:
        if not name:
            return self._view(self._table_function(table))
        if name not in self._relations:
            self._relations[name] = self._view(self._named(name))
        return self._relations[name]

    def _named(self, name: str) -> "DataFrame":
        build, query = self._build, f"FROM {qualified(name)}"
        if name in self._staged:
            return self._staged[name].frame(self._spark)
        if not placement.is_heavy(build, name):
            return files.export(build.connection, query, self._new_path()).frame(self._spark)
        if name in TABLES and TABLES[name].is_series:
            return self._stored([part.file for part in build.store.parts(name)], query)
        definition = catalog.relations(build.connection)[name]
        return self._frame(dialect.from_duckdb(str(definition)), {})

    def _table_function(self, table: exp.Table) -> "DataFrame":
        """The files that `Store.read` lists."""
        listed = table.find(exp.Anonymous)
        if not listed or listed.name.lower() != "store_files":
            raise NotImplementedError(f"Spark has no {table.sql('duckdb')}")
        names = [file.this for file in listed.find_all(exp.Literal)]
        return self._stored(names, f"FROM {table.sql('duckdb')}")

    def _stored(self, names: list[str], query: str) -> "DataFrame":
        paths = [self._build.folder.store / name for name in names]
        return Files(paths, files.types_of(self._build.connection, query)).frame(self._spark)

    def _constant(self, call: exp.Anonymous) -> exp.Expression:
        sql = call.sql("duckdb")
        [(text, type)] = self._build.query(f"SELECT {sql}::VARCHAR, typeof({sql})")
        to = "VARCHAR" if text is None and "TIMESTAMP" not in type else type
        return exp.cast(exp.convert(text), to, dialect="duckdb")

    def _lift_model_calls(self, select: exp.Select) -> None:
        """Make `select` read the results of its calls from a frame that has made them."""
        found = [
            call
            for column in select.expressions
            for call in column.find_all(exp.Anonymous)
            if call.name.lower() in placement.MODEL_CALLS
        ]
        if not found:
            return
        inputs: dict[str, exp.Expression] = {}
        calls = []
        for number, call in enumerate(found):
            arguments = {f"call{number}_{k}": value for k, value in enumerate(call.expressions)}
            inputs |= arguments
            function = placement.MODEL_CALLS[call.name.lower()]
            calls.append(scoring.Call(function, list(arguments), f"call{number}"))
            call.replace(exp.Var(this=f"call{number}"))
        for column in [c for each in select.expressions for c in each.find_all(exp.Column)]:
            inputs[column.name] = column.copy()
            column.set("table", None)
        below = select.copy()
        below.set("expressions", [exp.alias_(v, n, quoted=True) for n, v in inputs.items()])
        # Spark moves no filter past Python, and an update must not score all history again.
        frame = self._in_scope(self._spark.sql(dialect.to_spark(below)))
        scored = scoring.with_scores(frame, calls, self._build.connection, self._new_path())
        for clause in select.args.keys() - {"expressions"}:
            select.set(clause, None)
        select.from_(self._view(scored), copy=False)

    def _in_scope(self, frame: "DataFrame") -> "DataFrame":
        if self._scope == Scope():
            return frame
        query = dialect.from_duckdb(
            f"SELECT * FROM {self._view(frame)} WHERE {self._scope.condition()}"
        )
        return self._spark.sql(dialect.to_spark(query))

    def _view(self, frame: "DataFrame") -> str:
        self._views.append(f"gridvitals_{uuid4().hex}")
        frame.createTempView(self._views[-1])
        return self._views[-1]

    def _new_path(self) -> Path:
        return self._folder / uuid4().hex
