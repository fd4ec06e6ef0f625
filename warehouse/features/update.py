"""Keeping `condition_features` up to date, and handing it to a model."""

from datetime import timedelta

from udfs.features import MEASURES
from warehouse.build import Build
from warehouse.schema.features import TRENDS
from warehouse.storage.scope import Scope

SOURCES = ("internal.tag_series", "internal.tag_rules", "asset_health")
HOUR = timedelta(hours=1)
LOOK_BACK = HOUR * max(hours for *_, hours in TRENDS)


def update(build: Build) -> None:
    if not build.store.parts("asset_health") and not build.store.parts("condition_features"):
        return
    from warehouse.features.transform import HOURLY, hourly, with_trends

    series, rules, health = map(build.table, SOURCES)
    stored = build.table("condition_features").select(*HOURLY)
    reached = [scope.widen(after=LOOK_BACK + HOUR) for scope in build.changes()]
    for scope in build.store.slices("internal.tag_series", reached):
        read = scope.widen(before=HOUR).filter
        rows = hourly(read(series), rules, read(health), build.settings.condition.tolerance)
        rows = scope.filter(rows.filter(rows.ts <= build.as_of))
        if scope.start:
            # Slices come in time order, so the hours before this one are stored already.
            earlier = Scope(scope.asset_ids, scope.start - LOOK_BACK, scope.start).filter(stored)
            rows = rows.union(earlier)
        build.store.replace("condition_features", scope, with_trends(rows))


def vectors(features: str = "condition_features") -> str:
    """A query with one row per asset and hour, whose `features` are for `udfs.features.cube`."""
    return f"""SELECT asset_id, ts, list(struct_pack(tag, {", ".join(MEASURES)})) AS features
               FROM {features} GROUP BY asset_id, ts"""
