"""Storing what a live view says, and remembering what earlier builds said."""

from warehouse.build import Build
from warehouse.quoting import identifier, literal
from warehouse.schema import TABLES


def store(build: Build, name: str) -> None:
    build.write(name, f"FROM live.{identifier(name)}")


def remember(build: Build, name: str) -> None:
    """Add this build's rows to `NAME_history`."""
    if not build.changes(name):
        return
    table, history = TABLES[name], f"{name}_history"
    stamp = "" if table.has("as_of") else "build_as_of() AS as_of, "
    rows = f"SELECT *, {stamp}{build.build_id} AS build_id FROM {identifier(name)}"
    if table.is_series:
        # Scores of the past are hindsight. A build says those since the last build, or on the
        # first build each asset's newest.
        parts = build.store.parts(history)
        said_until = max((p.last_ts for p in parts if p.last_ts < build.as_of), default=None)
        if said_until:
            rows += f" WHERE ts > {literal(said_until)}"
        else:
            newest = f"SELECT asset_id, max(ts) AS ts FROM {identifier(name)} GROUP BY asset_id"
            rows += f" SEMI JOIN ({newest}) USING (asset_id, ts)"
    build.store.append(history, rows)
