"""The record of each file that was read, in `internal.files`."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

from warehouse.build import Build
from warehouse.quoting import literal
from warehouse.schema.loading import FILES

COUNTS = [column.name for column in FILES.columns if column.name.startswith("rows_")]


@dataclass(frozen=True)
class Record:
    """One version of a file, or of one of its sheets, as one source read it."""

    file_id: int
    path: str
    status: str
    size_bytes: int
    digest: str
    read_as: str
    mapping: str
    timezone: str
    opening: str
    rows_read: int
    last_ts: datetime | None

    @property
    def facts(self) -> set[str]:
        return set(self.read_as.split(", "))

    @property
    def from_name(self) -> dict[str, str]:
        return json.loads(self.mapping)["from_name"]


def read(build: Build, table: str) -> list[Record]:
    """The table's records, oldest first."""
    names = ", ".join(field.name for field in fields(Record))
    rows = build.query(
        f"SELECT {names} FROM {FILES.name} WHERE table_name = {literal(table)} ORDER BY file_id"
    )
    return [Record(*row) for row in rows]


def insert(build: Build, records: Iterable[Mapping[str, Any]]) -> None:
    import pyarrow as pa

    rows = pa.Table.from_pylist([dict.fromkeys(COUNTS, 0) | dict(record) for record in records])
    if len(rows):
        build.query(f"INSERT INTO {FILES.name} BY NAME {build.to_sql(rows)}")
        build.log.record(FILES.name)


def update(build: Build, file_ids: Iterable[int], **values: str | int) -> None:
    changes = ", ".join(f"{name} = ?" for name in values)
    build.query(f"UPDATE {FILES.name} SET {changes} WHERE {among(file_ids)}", values.values())
    build.log.record(FILES.name)


def delete(build: Build, file_ids: Iterable[int]) -> None:
    build.query(f"DELETE FROM {FILES.name} WHERE {among(file_ids)}")
    build.log.record(FILES.name)


def add_outcomes(build: Build, outcomes: str) -> None:
    """Add to the files' counts, from a query with `file_id`, `outcome` and `n`."""
    names = ("loaded", "repeated", "replaced")
    sums = ", ".join(f"sum(n * (outcome = '{name}')::INTEGER) AS {name}" for name in names)
    changes = ", ".join(f"rows_{name} = rows_{name} + {name}" for name in names)
    build.query(
        f"""UPDATE {FILES.name} SET {changes}
            FROM (SELECT file_id AS id, {sums} FROM ({outcomes}) GROUP BY id) WHERE file_id = id"""
    )
    build.log.record(FILES.name)


def among(file_ids: Iterable[int]) -> str:
    return f"file_id IN ({', '.join(map(str, sorted(file_ids))) or '-1'})"
