"""The checks that a draft must pass to be published. They read only what the build changed."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from warehouse.errors import UserError
from warehouse.quoting import identifier, qualified
from warehouse.schema import TABLES
from warehouse.schema.table import Table
from warehouse.storage import catalog

if TYPE_CHECKING:
    from warehouse.build import Build


def audit(build: "Build") -> None:
    definitions = catalog.relations(build.connection)
    problems: list[str] = []
    for table in TABLES.values():
        if table.is_series:
            new = [p for p in build.store.parts(table.name) if p.file in build.store.written]
            if new:
                problems += _broken(build, table, build.store.read(table.name, new))
        elif not definitions[table.name] and build.log.since(build.log.at_start, [table.name]):
            problems += _broken(build, table, f"FROM {qualified(table.name)}")
    if problems:
        raise UserError("The build failed its audit and was not published:\n" + "\n".join(problems))


def _broken(build: "Build", table: Table, rows: str) -> Iterator[str]:
    key = ", ".join(identifier(name) for name in table.key or [table.columns[0].name])
    required = [identifier(column.name) for column in table.columns if column.is_required]
    # Parquet's statistics answer `IS NULL` with no scan.
    searches = {f"{name} IS NOT NULL": f"WHERE {name} IS NULL" for name in required}
    searches |= {rule: f"WHERE NOT ({rule})" for rule in table.rules}
    if table.key and not table.is_series:
        searches[f"one row per {key}"] = "GROUP BY ALL HAVING count(*) > 1"
    for rule, search in searches.items():
        offenders = build.query(f"SELECT ({key})::VARCHAR FROM ({rows}) {search} LIMIT 5")
        if offenders:
            yield f"{table.name} breaks {rule} at {', '.join(str(row[0]) for row in offenders)}"
