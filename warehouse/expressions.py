"""The bridge from Ibis to the warehouse.

Transforms work on unbound tables that carry the warehouse's names, so one definition can be
compiled for any engine, run at once or kept as a view.
"""

from functools import cache
from typing import Any

import ibis
import ibis.expr.types as ir
import pyarrow as pa

ARGUMENT_PREFIX = "gridvitals_argument_"


def unbound(name: str, schema: pa.Schema) -> ir.Table:
    database, _, table = name.rpartition(".")
    return ibis.table(ibis.Schema.from_pyarrow(schema), name=table, database=database or None)


def build_as_of() -> ir.TimestampScalar:
    """The as-of time of whichever build reads the expression, so that a view never goes stale."""
    return _constant("build_as_of", "timestamp('UTC')")


def argument(name: str, type: str) -> ir.Scalar:
    """A parameter of the macro that `Build.define` makes of the expression."""
    return _constant(ARGUMENT_PREFIX + name, type)


@cache
def _constant(name: str, type: str) -> ir.Scalar:
    def function() -> Any: ...

    return ibis.udf.scalar.builtin(function, name=name, signature=((), ibis.dtype(type)))()


def to_sql(expression: ir.Table) -> str:
    return str(ibis.to_sql(expression, dialect="duckdb", pretty=False))
