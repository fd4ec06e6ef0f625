"""Keeping the scores current without redoing them whenever the as-of time moves.

A register changes slowly, and readings arrive by the minute. Nothing here imports Ibis, so a build
with no news for the register stays quick.
"""

from warehouse import predictions
from warehouse.build import Build
from warehouse.quoting import literal

DAY = """
    WITH news AS (
        SELECT ts FROM defects UNION ALL SELECT ts FROM repairs
        UNION ALL SELECT commissioned_on FROM clean_assets
        UNION ALL SELECT retired_on FROM clean_assets
        UNION ALL SELECT date_trunc('month', build_as_of())
    )
    SELECT 0 AS snapshot, ceil(epoch(max(ts))) / 86400 AS day FROM news WHERE ts <= build_as_of()"""
"""The fleet is described at its newest event, or else at the start of the as-of month. So every
event counts at once, and ages advance at least monthly."""


def has_news(build: Build, *names: str) -> bool:
    """Whether `names`, by default the running asset's inputs, changed, not just the as-of time."""
    return bool(build.request.recompute or build.changes(*(names or build.turn.inputs)))


def has_service_changed(build: Build) -> bool:
    """Whether the as-of time has moved past the date of a commissioning or a retirement."""
    before = build.turn.mark and build.turn.mark.as_of
    if not before:
        return True
    period = " AND ".join(map(literal, sorted((before, build.as_of))))
    return build.value(
        f"""SELECT count(*) > 0 FROM assets
            WHERE commissioned_on BETWEEN {period} OR retired_on BETWEEN {period}"""
    )


def lost_columns(build: Build) -> set[str]:
    """The register columns that the serving model reads and that now hold no value."""
    counts = build.connection.sql("SELECT count(COLUMNS(*)) FROM assets")
    filled = {name for name, n in zip(counts.columns, counts.fetchall()[0], strict=True) if n}
    read = build.query(
        """SELECT register_column FROM internal.risk_features
           WHERE model_version = serving_version('defect_risk')
               AND is_used AND register_column IS NOT NULL"""
    )
    return {name for (name,) in read} - filled


def store_risk(build: Build) -> None:
    if has_news(build, "internal.risk_inputs"):
        predictions.store(build, "defect_risk")
    elif build.value("UPDATE defect_risk SET as_of = build_as_of()"):
        build.log.record("defect_risk")
