"""Which queries run on Spark. One that is placed there and cannot run there stops the build."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from sqlglot import exp, parse_one

from udfs.functions import functions
from warehouse.schema import TABLES
from warehouse.storage import catalog
from warehouse.storage.series import Rows

if TYPE_CHECKING:
    from warehouse.build import Build

ASSETS = frozenset(
    {
        "internal.sampling",
        "internal.baselines",
        "internal.tag_series",
        "internal.stretches",
        "asset_health",
        "condition_features",
        "defect_probability",
        "alarm_kinds",
        "internal.alarm_events",
        "alarm_sequences",
        "defect_risk_model",
        "defect_risk",
        "defect_risk_levels",
    }
)
"""Their queries that read a long series or call a model. The rest is bookkeeping, for DuckDB."""
STAGES = frozenset({"risk_counts"})
"""Staged there though they read no series: the counts of cases, from which WOE follows."""
STORED_VIEWS = frozenset({"alarm_sequences"})
"""Views with windows over a whole series, which Spark works out once for all their readers."""
MODEL_CALLS = {function.name: function for function in functions()}


def is_for_spark(build: "Build", rows: Rows, staged: Collection[str], target: str) -> bool:
    """`staged` names the results that Spark holds. SQL over them only picks rows, for DuckDB."""
    if build.turn.name not in ASSETS:
        return False
    if target in STAGES:
        return True
    if isinstance(rows, str):
        return _is_heavy_sql(build, rows)
    if not hasattr(rows, "op"):
        return False
    from ibis.expr.operations import UnboundTable

    names = (
        ".".join(filter(None, [table.namespace.database, table.name]))
        for table in rows.op().find(UnboundTable)
    )
    return any(name in staged or is_heavy(build, name) for name in names)


def is_heavy(build: "Build", name: str) -> bool:
    """It is a long series that has rows, or a view that reads one or calls a model."""
    if name in TABLES and TABLES[name].is_series:
        return bool(build.store.parts(name))
    definition = catalog.relations(build.connection).get(name)
    return definition is not None and _is_heavy_sql(build, definition)


def table_name(table: exp.Table) -> str:
    return f"{table.db}.{table.name}".removeprefix(".").removeprefix("main.")


def _is_heavy_sql(build: "Build", sql: str) -> bool:
    tree = parse_one(sql, read="duckdb")
    query = tree.expression if isinstance(tree, exp.Create) else tree
    calls = {call.name.lower() for call in query.find_all(exp.Anonymous)}
    if calls & {"store_files", *MODEL_CALLS}:
        return True
    local = {cte.alias for cte in query.find_all(exp.CTE)}
    return any(is_heavy(build, n) for n in set(map(table_name, query.find_all(exp.Table))) - local)
