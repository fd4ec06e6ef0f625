"""The index as it would be had nothing been learned after a given time, for honest backtests."""

from collections.abc import Iterable
from datetime import datetime

import ibis.expr.types as ir

from warehouse.build import Build
from warehouse.index import baselines, limits, updating
from warehouse.storage.scope import Scope


def health_learned_before(
    build: Build, cutoff: datetime, asset_ids: Iterable[str] | None = None
) -> tuple[tuple[ir.Table, ir.Table], ir.Table]:
    """The assets' `internal.tag_series` and `internal.tag_rules`, and their `asset_health`, over
    the whole period. They hold until the next call."""
    scope = Scope(None if asset_ids is None else frozenset(asset_ids))
    later = f"SELECT count(*) FROM tag_limits WHERE learned_until > ? AND {scope.condition()}"
    if not build.value(later, [cutoff]):
        tags = scope.filter(build.table("internal.tag_series")), build.table("internal.tag_rules")
        return tags, scope.filter(build.table("asset_health"))
    build.stage("earlier_baselines", baselines.learned_before(build, cutoff, scope))
    rules = build.stage("earlier_rules", limits.tag_rules("earlier_baselines"))
    readings = scope.filter(build.table("readings"))
    series = build.stage(
        "earlier_series", updating.tag_series(build, readings, "earlier_baselines", scope)
    )
    assets = build.stage(
        "earlier_health", updating.asset_health(build, series, "earlier_rules", scope)
    )
    return (series, rules), assets
