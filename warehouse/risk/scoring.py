"""What the live view and the what-if macro score: each asset's bins under the serving model."""

from collections.abc import Sequence

import ibis
import ibis.expr.types as ir
import polars as pl

from udfs.risk.evidence import UNSEEN
from warehouse.build import Build
from warehouse.models.trained import Incumbent
from warehouse.quoting import identifier, literal
from warehouse.risk import bins, features
from warehouse.risk.features import Feature, slot
from warehouse.risk.register import DAY_SECONDS, cleaned
from warehouse.risk.upkeep import lost_columns


def peers(build: Build, model: Incumbent) -> ir.Table:
    """The rows of `internal.risk_peers`."""
    return features.peers(*_fleet(build, model, build.table("internal.risk_day")), _features(model))


def inputs(build: Build, model: Incumbent) -> str:
    """A query for the rows of `internal.risk_inputs`."""
    fleet, pasts = _fleet(build, model, build.table("internal.risk_day"))
    return _binned(build, model, fleet, pasts, build.table("internal.risk_peers"))


def inputs_on(build: Build, model: Incumbent, day: float) -> str:
    """The same for an earlier day."""
    dates = build.stage("risk_date", f"SELECT 0 AS snapshot, {day:.17e} AS day")
    fleet, pasts = _fleet(build, model, dates)
    return _binned(build, model, fleet, pasts, features.peers(fleet, pasts, _features(model)))


def candidate(build: Build, model: Incumbent) -> str:
    """A query for the bins of `candidate`: a struct or JSON object of register columns.

    What it does not mention counts neither way, except that the asset is new.
    """
    types = dict(build.query("SELECT column_name, column_type FROM (DESCRIBE assets)"))
    values = {
        name: f"(max(text) FILTER (name = {literal(name)}))::{type}" for name, type in types.items()
    }
    today = f"(SELECT to_timestamp(round(day * {DAY_SECONDS})) FROM internal.risk_day)"
    values["commissioned_on"] = f"least({values['commissioned_on']}, {today})"
    row = ", ".join(f"{value} AS {identifier(name)}" for name, value in values.items())
    known = f"[{', '.join(map(literal, types))}]"

    chosen, dates = _features(model), build.table("internal.risk_day")
    newcomer = ibis.table(build.table("assets").schema(), "one_asset")
    cases = features.attributes(newcomer, chosen).cross_join(dates)
    pasts = {kind: past.limit(0) for kind, past in _fleet(build, model, dates)[1].items()}
    scored = _binned(build, model, cases, pasts, build.table("internal.risk_peers"))
    # Position by position, the column that must be mentioned for a bin to count.
    needs = ", ".join(
        "NULL" if f.column in (None, "commissioned_on") else literal(str(f.column)) for f in chosen
    )
    return f"""
        WITH matched AS (
            SELECT key, value, list_min(list_transform({known}, lambda c:
                {{'distance': levenshtein(lower(c), lower(key)), 'name': c}})) AS nearest
            FROM json_each(candidate::JSON)
        ),
        given AS (
            SELECT
                if(nearest.distance = 0, nearest.name, error(
                    'The register has no column "' || key || '". Did you mean "' || nearest.name
                    || '"?')) AS name,
                value ->> '$' AS text
            FROM matched
        ),
        one_asset AS (SELECT {row} FROM given)
        SELECT model_version, list_transform(list_zip(bins, [{needs}]), lambda pair:
            if(pair[2] IS NULL OR list_contains(mentioned, pair[2]), pair[1], {UNSEEN})
        )::USMALLINT[] AS bins
        FROM ({scored}), (SELECT coalesce(list(name), []) AS mentioned FROM given)"""


def _fleet(build: Build, model: Incumbent, dates: ir.Table) -> tuple[ir.Table, dict[str, ir.Table]]:
    """The assets in service, and their histories."""
    register = cleaned(build.table("assets"), build.table("clean_assets"))
    started = features.attributes(build.table("clean_assets"), [])
    events = {n: features.own_events(build.table(n), started) for n in ("defects", "repairs")}
    fleet = features.in_service(features.attributes(register, _features(model)), dates)
    return fleet, features.histories(events, dates, build.settings.risk.horizon_days)


def _binned(
    build: Build, model: Incumbent, cases: ir.Table, pasts: dict[str, ir.Table], peers: ir.Table
) -> str:
    chosen, version = _features(model), literal(model.version)
    lookup = f"(FROM internal.woe WHERE model_version = {version} AND target = 'defect')"
    edges = bins.edges_of(pl.DataFrame(build.fetch(f"SELECT feature, lower_bound FROM {lookup}")))
    described = build.to_sql(features.describe(cases, pasts, peers, chosen))
    binned = bins.assign(described, dict(enumerate(chosen)), lookup, edges)
    # A column that has left the export says nothing; a single missing value may say a lot.
    lost = lost_columns(build)
    positions = ", ".join(
        str(UNSEEN) if f.column in lost else slot(k) for k, f in enumerate(chosen)
    )
    return f"SELECT asset_id, [{positions}] AS bins, {version} AS model_version FROM ({binned})"


def _features(model: Incumbent) -> Sequence[Feature]:
    return [Feature(**feature) for feature in model.payload.meta["features"]]
