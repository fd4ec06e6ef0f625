"""The warehouse's schema as statements that create an empty copy of it."""

from dataclasses import dataclass
from itertools import groupby

import duckdb

from gridvitals.server.results.types import Column, column
from warehouse.quoting import identifier, literal
from warehouse.schema import TABLES


@dataclass(frozen=True)
class Relation:
    schema: str
    name: str
    kind: str
    """`TABLE` or `VIEW`."""
    statements: tuple[str, ...]
    """Create it with its comments, in PostgreSQL and in DuckDB alike."""

    @property
    def path(self) -> str:
        return f"{identifier(self.schema)}.{identifier(self.name)}"


def read_relations(connection: duckdb.DuckDBPyConnection) -> tuple[Relation, ...]:
    """The tables and views that users are meant to see."""
    rows = connection.execute(
        """SELECT schema_name, table_name, kind, r.comment, column_name, data_type, c.comment
           FROM (SELECT table_oid, 'TABLE' AS kind, comment FROM duckdb_tables()
                 UNION ALL SELECT view_oid, 'VIEW', comment FROM duckdb_views()) AS r
           JOIN duckdb_columns() AS c USING (table_oid)
           WHERE NOT internal AND schema_name IN ('main', 'live') AND column_name IS NOT NULL
           ORDER BY schema_name, table_name, column_index"""
    ).fetchall()
    relations = []
    for head, group in groupby(rows, lambda row: row[:4]):
        columns = {
            column(name, connection.sqltype(type_)) or Column(name): comment
            for *_, name, type_, comment in group
        }
        relations.append(_relation(*head, columns))  # type: ignore[call-arg]
    return tuple(relations)


def _relation(
    schema: str, name: str, kind: str, comment: str | None, columns: dict[Column, str | None]
) -> Relation:
    declared = TABLES.get(name if schema == "main" else f"{schema}.{name}")
    schema = "public" if schema == "main" else schema
    path = f"{identifier(schema)}.{identifier(name)}"
    if schema == "live":  # an empty table stands in for one that has not been built
        kind = "VIEW"
    elif declared and declared.is_series:  # a view only because its rows are in Parquet files
        kind = "TABLE"
    if kind == "VIEW":
        nulls = ", ".join(f"NULL::{c.declaration} AS {identifier(c.name)}" for c in columns)
        statements = [f"CREATE VIEW {path} AS SELECT {nulls} WHERE false"]
    else:
        present = {c.name for c in columns}
        required = {c.name for c in declared.columns if c.is_required} if declared else set()
        parts = [
            f"{identifier(c.name)} {c.declaration}{' NOT NULL' * (c.name in required)}"
            for c in columns
        ]
        if declared and declared.key and set(declared.key) <= required & present:
            parts.append(f"PRIMARY KEY ({', '.join(map(identifier, declared.key))})")
        statements = [f"CREATE TABLE {path} ({', '.join(parts)})"]
    comments = {f"{kind} {path}": comment}
    comments |= {f"COLUMN {path}.{identifier(c.name)}": text for c, text in columns.items()}
    statements += [
        f"COMMENT ON {what} IS {literal(text)}" for what, text in comments.items() if text
    ]
    return Relation(schema, name, kind, tuple(statements))
