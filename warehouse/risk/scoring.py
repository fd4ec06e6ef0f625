"""What the live view scores: each asset's bins under the serving model."""

from collections.abc import Sequence

import ibis.expr.types as ir
import polars as pl

from udfs.risk.evidence import UNSEEN
from warehouse.build import Build
from warehouse.models.trained import Incumbent
from warehouse.quoting import literal
from warehouse.risk import bins, features
from warehouse.risk.features import Feature, slot
from warehouse.risk.register import cleaned
from warehouse.risk.upkeep import lost_columns


def peers(build: Build, model: Incumbent) -> ir.Table:
    """The rows of `internal.risk_peers`."""
    return features.peers(
        *fleet_on(build, model, build.table("internal.risk_day")), features_of(model)
    )


def inputs(build: Build, model: Incumbent) -> str:
    """A query for the rows of `internal.risk_inputs`."""
    fleet, pasts = fleet_on(build, model, build.table("internal.risk_day"))
    return _binned(build, model, fleet, pasts, build.table("internal.risk_peers"))


def inputs_on(build: Build, model: Incumbent, day: float) -> str:
    """The same for an earlier day."""
    dates = build.stage("risk_date", f"SELECT 0 AS snapshot, {day:.17e} AS day")
    fleet, pasts = fleet_on(build, model, dates)
    return _binned(build, model, fleet, pasts, features.peers(fleet, pasts, features_of(model)))


def fleet_on(
    build: Build, model: Incumbent, dates: ir.Table
) -> tuple[ir.Table, dict[str, ir.Table]]:
    """The assets in service, and their histories."""
    register = cleaned(build.table("assets"), build.table("clean_assets"))
    started = features.attributes(build.table("clean_assets"), [])
    events = {n: features.own_events(build.table(n), started) for n in ("defects", "repairs")}
    fleet = features.in_service(features.attributes(register, features_of(model)), dates)
    return fleet, features.histories(events, dates, build.settings.risk.horizon_days)


def _binned(
    build: Build, model: Incumbent, cases: ir.Table, pasts: dict[str, ir.Table], peers: ir.Table
) -> str:
    chosen, version = features_of(model), literal(model.version)
    lookup = lookup_of(model)
    made = pl.DataFrame(build.fetch(f"FROM {lookup} ORDER BY feature, position"))
    described = build.to_sql(features.describe(cases, pasts, peers, chosen))
    binned = bins.assign(described, dict(enumerate(chosen)), made, lookup)
    # A column that has left the export says nothing; a single missing value may say a lot.
    lost = lost_columns(build)
    positions = ", ".join(
        str(UNSEEN) if f.column in lost else slot(k) for k, f in enumerate(chosen)
    )
    return f"SELECT asset_id, [{positions}] AS bins, {version} AS model_version FROM ({binned})"


def lookup_of(model: Incumbent) -> str:
    """The model's bins, as a subquery."""
    return (
        f"(FROM internal.woe WHERE model_version = {literal(model.version)} AND target = 'defect')"
    )


def features_of(model: Incumbent) -> Sequence[Feature]:
    return [Feature(**feature) for feature in model.payload.meta["features"]]
