"""The bins of an asset that is not in the register, for `live.defect_risk_if`."""

import ibis

from udfs.risk.evidence import FIRST_VALUE, MISSING, UNSEEN
from warehouse.build import Build
from warehouse.models.trained import Incumbent
from warehouse.quoting import identifier, literal
from warehouse.risk import features, scoring
from warehouse.risk.features import Feature, slot
from warehouse.risk.register import DAY_SECONDS


def candidate(build: Build, model: Incumbent) -> str:
    """A query on `candidate`: a struct or JSON object of register columns.

    What it does not mention counts neither way, except that the asset is new. Its values are
    looked up in `woe`, as planning `bins.assign` would take longer than all else for one row.
    """
    chosen, dates = scoring.features_of(model), build.table("internal.risk_day")
    newcomer = ibis.table(build.table("assets").schema(), "one_asset")
    cases = features.attributes(newcomer, chosen).cross_join(dates)
    pasts = {kind: past.limit(0) for kind, past in scoring.fleet_on(build, model, dates)[1].items()}
    described = features.describe(cases, pasts, build.table("internal.risk_peers"), chosen)
    cells = ", ".join(_cell(number, feature) for number, feature in enumerate(chosen))
    return f"""
        WITH {_one_asset(build)},
        cells AS (SELECT unnest([{cells}], recursive := true) FROM ({build.to_sql(described)})),
        found AS (
            SELECT place, position FROM cells JOIN {scoring.lookup_of(model)} USING (feature)
            WHERE list_contains(members, text) OR position >= {FIRST_VALUE}
                AND number >= coalesce(lower_bound, number) AND (number < upper_bound) IS NOT false
        )
        SELECT {literal(model.version)} AS model_version, list(
            CASE WHEN needs IS NOT NULL AND name IS NULL THEN {UNSEEN}
                 WHEN text IS NULL AND number IS NULL THEN {MISSING}
                 ELSE coalesce(position, {UNSEEN}) END ORDER BY place
        )::USMALLINT[] AS bins
        FROM cells LEFT JOIN found USING (place)
        LEFT JOIN (SELECT DISTINCT name FROM given) ON name = needs"""


def _cell(number: int, feature: Feature) -> str:
    """A feature's value, and the column that must be mentioned for it to count."""
    needs = (
        literal(feature.column)
        if feature.column and feature.column != "commissioned_on"
        else "NULL"
    )
    text, value = (slot(number), "NULL") if feature.is_category else ("NULL", slot(number))
    return (
        f"{{place: {number}, feature: {literal(feature.name)}, needs: {needs}, "
        f"text: {text}, number: {value}}}"
    )


def _one_asset(build: Build) -> str:
    """Common table expressions that make the candidate a row of `assets`."""
    types = dict(build.query("SELECT column_name, column_type FROM (DESCRIBE assets)"))
    values = {name: f"texts[{literal(name)}]::{type}" for name, type in types.items()}
    today = f"(SELECT to_timestamp(round(day * {DAY_SECONDS})) FROM internal.risk_day)"
    values["commissioned_on"] = f"least({values['commissioned_on']}, {today})"
    row = ", ".join(f"{value} AS {identifier(name)}" for name, value in values.items())
    return f"""
        matched AS (
            SELECT key, value, list_min(list_transform([{", ".join(map(literal, types))}], lambda c:
                {{distance: levenshtein(lower(c), lower(key)), name: c}})) AS nearest
            FROM json_each(candidate::JSON)
        ),
        given AS (
            SELECT
                if(nearest.distance = 0, nearest.name, error(
                    'The register has no column "' || key || '". Did you mean "' || nearest.name
                    || '"?')) AS name,
                value ->> '$' AS given_text
            FROM matched
        ),
        one_asset AS (
            SELECT {row} FROM (SELECT map(list(name), list(given_text)) AS texts FROM given)
        )"""
