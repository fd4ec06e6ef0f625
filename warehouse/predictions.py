"""Storing what a live view says, and remembering what earlier builds said."""

from datetime import timedelta

from warehouse.build import Build
from warehouse.quoting import identifier, literal
from warehouse.schema import TABLES

_KEEP_EVERY_BUILD = timedelta(days=2)
_KEPT_PERIOD = {"defect_risk": "month"}
"""After `_KEEP_EVERY_BUILD`, a history keeps the first build of each as-of day, or of this."""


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


def expire(build: Build) -> None:
    """Apply the retention of the histories, on the first build of a day."""
    today = build.started_at.replace(hour=0, minute=0, second=0, microsecond=0)
    if build.value(f"SELECT max(built_at) >= {literal(today)} FROM builds") is not False:
        return
    oldest = today - timedelta(days=build.settings.operations.history_days)
    for name in (name for name in TABLES if f"{name}_history" in TABLES):
        # A series says each row once. The other predictions repeat the fleet at every build.
        period = _KEPT_PERIOD.get(name, "day")
        rank = f"row_number() OVER (PARTITION BY date_trunc('{period}', as_of) ORDER BY build_id)"
        is_repeat = "false" if TABLES[name].is_series else f"{rank} > 1"
        expired = build.value(
            f"""SELECT string_agg(build_id, ', ') FROM (
                    SELECT build_id FROM builds SEMI JOIN {name}_history USING (build_id)
                    QUALIFY row_number() OVER (ORDER BY build_id DESC) > 1 AND (
                        built_at < {literal(oldest)}
                        OR built_at < {literal(today - _KEEP_EVERY_BUILD)} AND {is_repeat})
                )"""
        )
        if expired:
            build.store.delete(f"{name}_history", f"build_id IN ({expired})")
