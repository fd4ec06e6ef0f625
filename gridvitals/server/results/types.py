"""The PostgreSQL type that stands for each DuckDB type."""

from dataclasses import dataclass
from typing import Any

from psycopg import postgres

TEXT = postgres.types["text"].oid
FREE_SCALE = 16
"""The scale of the decimal that stands in for a bare `numeric`; its trailing zeros are dropped."""

TYPE_NAMES = {
    "boolean": "bool",
    "tinyint": "int2", "utinyint": "int2", "smallint": "int2",
    "usmallint": "int4", "integer": "int4",
    "uinteger": "int8", "bigint": "int8", "hugeint": "int8",
    "ubigint": "numeric", "decimal": "numeric",
    "float": "float4", "double": "float8",
    "varchar": "text", "enum": "text", "null": "text", '"null"': "text",
    "blob": "bytea", "uuid": "uuid",
    "date": "date", "time": "time", "interval": "interval",
    "timestamp": "timestamp", "timestamp_s": "timestamp", "timestamp_ms": "timestamp",
    "timestamp_ns": "timestamp", "timestamp with time zone": "timestamptz",
    "struct": "json", "map": "json",
}  # fmt: skip
_SIZES = {
    "bool": 1, "int2": 2, "int4": 4, "int8": 8, "float4": 4, "float8": 8, "date": 4, "time": 8,
    "timestamp": 8, "timestamptz": 8, "interval": 16, "uuid": 16,
}  # fmt: skip


@dataclass(frozen=True)
class Column:
    name: str
    oid: int = TEXT
    size: int = -1
    modifier: int = -1

    @property
    def type(self) -> str:
        """The name of its type, or of its elements' if it is an array."""
        return postgres.types[self.oid].name

    @property
    def is_array(self) -> bool:
        return self.oid == postgres.types[self.oid].array_oid

    @property
    def declaration(self) -> str:
        precision, scale = divmod(self.modifier - 4, 1 << 16)
        digits = f"({precision}, {scale})" if self.modifier > 0 else ""
        return self.type + digits + "[]" * self.is_array


def column(name: str, duckdb_type: Any) -> Column | None:
    """None for the few types, such as BIT, that reach Arrow without their meaning."""
    if duckdb_type.id in ("list", "array"):
        element = column(name, duckdb_type.children[0][1])
        if element and not element.is_array and element.type != "json":
            return Column(name, postgres.types[element.oid].array_oid)
        type_name: str | None = "json"
    else:
        type_name = "json" if str(duckdb_type) == "JSON" else TYPE_NAMES.get(duckdb_type.id)
    if type_name is None:
        return None
    modifier = -1
    if duckdb_type.id == "decimal":
        precision, scale = (number for _, number in duckdb_type.children)
        modifier = -1 if scale == FREE_SCALE else (precision << 16 | scale) + 4
    return Column(name, postgres.types[type_name].oid, _SIZES.get(type_name, -1), modifier)
