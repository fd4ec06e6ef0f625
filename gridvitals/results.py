"""A query's result on standard output."""

import csv
import sys

import duckdb

from gridvitals.terminal import print_table
from warehouse.errors import UserError

TABLE_ROWS = 1000
_BATCH_ROWS = 10_000


def print_query(connection: duckdb.DuckDBPyConnection, query: str, format: str) -> None:
    try:
        result = connection.sql(query)
        if result is not None:
            {"table": _table, "csv": _csv, "json": _json}[format](result)
    except duckdb.Error as error:
        raise UserError(str(error)) from None


def _table(result: duckdb.DuckDBPyRelation) -> None:
    rows = result.fetchmany(TABLE_ROWS + 1)
    print_table(result.columns, rows[:TABLE_ROWS])
    if len(rows) > TABLE_ROWS:
        print(f"First {TABLE_ROWS:,} rows; --format csv gives all.", file=sys.stderr)


def _csv(result: duckdb.DuckDBPyRelation) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(result.columns)
    as_text = result.select("COLUMNS(*)::VARCHAR")
    while rows := as_text.fetchmany(_BATCH_ROWS):
        writer.writerows(rows)


def _json(result: duckdb.DuckDBPyRelation) -> None:
    objects = result.set_alias("result_row").select("to_json(result_row)")
    separator = ""
    rows = objects.fetchmany(_BATCH_ROWS)
    print("[", end="")
    while rows:
        print(separator + ",\n".join(row[0] for row in rows), end="")
        separator, rows = ",\n", objects.fetchmany(_BATCH_ROWS)
    print("]")
