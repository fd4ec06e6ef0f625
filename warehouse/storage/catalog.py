"""Creating the declared tables and views in a draft, with their comments."""

import duckdb

from warehouse.quoting import identifier, literal, qualified
from warehouse.schema.table import Column, Table


def relations(connection: duckdb.DuckDBPyConnection) -> dict[str, str | None]:
    """Every table and view by name, with a view's definition and None for a table."""
    rows = connection.sql(
        """SELECT schema_name, table_name, NULL FROM duckdb_tables() WHERE NOT temporary
           UNION ALL
           SELECT schema_name, view_name, sql FROM duckdb_views() WHERE NOT temporary"""
    ).fetchall()
    return {name if schema == "main" else f"{schema}.{name}": sql for schema, name, sql in rows}


def no_rows(columns: tuple[Column, ...]) -> str:
    nulls = ", ".join(f"NULL::{column.type} AS {identifier(column.name)}" for column in columns)
    return f"SELECT {nulls} WHERE false"


def conform(table: Table, rows: str) -> str:
    """The query `rows` with exactly the table's columns, in its order and of its types."""
    names = [identifier(column.name) for column in table.columns]
    selected = [f"{n}::{c.type} AS {n}" for n, c in zip(names, table.columns, strict=True)]
    if table.is_open:
        selected.append(f"* EXCLUDE ({', '.join(names)})")
    return f"SELECT {', '.join(selected)} FROM ({rows})"


def in_key_order(table: Table, rows: str) -> str:
    return f"{rows} ORDER BY {', '.join(map(identifier, table.key))}" if table.key else rows


def comment(connection: duckdb.DuckDBPyConnection, table: Table, kind: str) -> None:
    """Describe a `TABLE` or `VIEW` and its columns."""
    name = qualified(table.name)
    described = {column.name: column.description for column in table.visible}
    if table.is_open:
        present = connection.sql(f"FROM {name}").columns
        described = dict.fromkeys(present, "Kept from the user's export.") | described
    statements = [f"COMMENT ON {kind} {name} IS {literal(table.description)}"]
    if not table.name.startswith("internal."):
        statements += [
            f"COMMENT ON COLUMN {name}.{identifier(column)} IS {literal(description)}"
            for column, description in described.items()
        ]
    connection.execute(";".join(statements))
