"""What the live view and the what-if macro score: each asset's bins under the serving model."""

import ibis
import ibis.expr.types as ir
import polars as pl
from ibis import _

from udfs.risk.evidence import UNSEEN
from warehouse import expressions
from warehouse.build import Build
from warehouse.models.trained import Incumbent
from warehouse.quoting import identifier, literal
from warehouse.risk import bins, features
from warehouse.risk.features import Feature, slot
from warehouse.risk.register import cleaned, days


def inputs(
    build: Build, model: Incumbent, day: float | None = None, subjects: ir.Table | None = None
) -> ir.Table:
    """`asset_id` and `bins` of the assets in service on a day, by default the as-of time.

    `subjects`, with the register's columns, are described in place of the fleet.
    """
    chosen = _features(model)
    register = cleaned(build.table("assets"), build.table("clean_assets"))
    today = days(expressions.build_as_of()) if day is None else ibis.literal(day, "float64")
    dates = build.table("clean_assets").aggregate(n=_.count()).select(snapshot=0, day=today)
    assets = features.attributes(register, chosen)
    fleet = cases = features.in_service(assets, dates)
    if subjects is not None:
        cases = features.attributes(subjects, chosen).cross_join(dates)
    events = {n: features.own_events(build.table(n), assets) for n in ("defects", "repairs")}
    cases = features.describe(cases, fleet, dates, events, chosen, build.settings.risk.horizon_days)

    lookup = build.table("internal.woe").filter(
        _.model_version == model.version, _.target == "defect"
    )
    edges = bins.edges_of(pl.DataFrame(build.fetch(lookup.select("feature", "lower_bound"))))
    binned = bins.assign(cases, dict(enumerate(chosen)), lookup, edges)
    # A column that has left the export says nothing; a single missing value may say a lot.
    lost = lost_columns(build, model)
    positions = [UNSEEN if f.column in lost else binned[slot(k)] for k, f in enumerate(chosen)]
    return binned.select(
        "asset_id", bins=ibis.array(positions), model_version=ibis.literal(model.version)
    )


def lost_columns(build: Build, model: Incumbent) -> set[str]:
    """The register columns that the model reads and that now hold no value."""
    counts = build.connection.sql("SELECT count(COLUMNS(*)) FROM assets")
    filled = {name for name, n in zip(counts.columns, counts.fetchall()[0], strict=True) if n}
    return {feature.column for feature in _features(model) if feature.column} - filled


def candidate(build: Build, model: Incumbent) -> str:
    """A query for the bins of `candidate`: a struct or JSON object of register columns.

    What it does not mention counts neither way, except that the asset is new.
    """
    types = dict(build.query("SELECT column_name, column_type FROM (DESCRIBE assets)"))
    values = {
        name: f"(SELECT max(text) FROM given WHERE name = {literal(name.lower())})::{type}"
        for name, type in types.items()
    }
    values["commissioned_on"] = f"least({values['commissioned_on']}, build_as_of())"
    row = ", ".join(f"{value} AS {identifier(name)}" for name, value in values.items())
    scored = inputs(build, model, subjects=ibis.table(build.table("assets").schema(), "one_asset"))
    known = ", ".join(map(literal, types))
    # Position by position, the column that must be mentioned for a bin to count.
    needs = ", ".join(
        literal(f.column.lower()) if f.column not in (None, "commissioned_on") else "NULL"
        for f in _features(model)
    )
    return f"""
        WITH given AS (
            SELECT
                CASE WHEN list_contains(list_transform([{known}], lambda c: lower(c)), lower(key))
                THEN lower(key)
                ELSE error('The register has no column "' || key || '". Did you mean "' || (
                    SELECT arg_min(c, levenshtein(lower(c), lower(key))) FROM unnest([{known}]) t(c)
                ) || '"?') END AS name,
                value ->> '$' AS text
            FROM json_each(candidate::JSON)
        ),
        one_asset AS (SELECT {row})
        SELECT model_version, list_transform(list_zip(bins, [{needs}]), lambda pair:
            if(pair[2] IS NULL OR list_contains(mentioned, pair[2]), pair[1], {UNSEEN})
        )::USMALLINT[] AS bins
        FROM ({build.to_sql(scored)}), (SELECT coalesce(list(name), []) AS mentioned FROM given)"""


def _features(model: Incumbent) -> list[Feature]:
    return [Feature(**feature) for feature in model.payload.meta["features"]]
