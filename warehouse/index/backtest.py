"""The index as it would be had nothing been learned after a given time, for honest backtests."""

from datetime import datetime

import ibis.expr.types as ir

from warehouse.build import Build
from warehouse.index import baselines, limits, tci, updating
from warehouse.storage.scope import EVERYTHING


def health_learned_before(build: Build, cutoff: datetime) -> tuple[ir.Table, ir.Table]:
    """`tag_health` and `asset_health` over the whole period, good until the next call."""
    if not build.value("SELECT count(*) FROM tag_limits WHERE learned_until > ?", [cutoff]):
        return build.table("tag_health"), build.table("asset_health")
    earlier = baselines.learned_before(build, cutoff)
    rules = build.stage("earlier_rules", limits.tag_rules(earlier))
    series = build.stage(
        "earlier_series", updating.tag_series(build, build.table("readings"), earlier, EVERYTHING)
    )
    assets = build.stage(
        "earlier_health", updating.asset_health(build, series, "earlier_rules", EVERYTHING)
    )
    return tci.tag_health(series, rules, build.settings.condition.tolerance), assets
