"""Which baselines to learn, and which to keep: once learned, one stays until `--retrain`."""

from datetime import datetime

from warehouse.build import Build
from warehouse.quoting import literal
from warehouse.storage.scope import Scope

MIN_SMOOTHED_STEPS = 5


def update_baselines(build: Build) -> None:
    as_of, retrain = literal(build.as_of), build.request.retrain and not build.request.keep_limits
    known = f"""FROM (FROM internal.baselines UNION ALL FROM internal.later_baselines)
                WHERE NOT {retrain}"""
    build.query(
        f"""CREATE OR REPLACE TEMP TABLE kept_baselines AS
            FROM ({known}) SEMI JOIN ({_wanted(build)}) USING (asset_id, tag)
            WHERE learned_until <= {as_of}
            QUALIFY learned_until = max(learned_until) OVER (PARTITION BY asset_id, tag)"""
    )
    touched = " OR ".join(
        [str(retrain), *(Scope(scope.asset_ids).condition() for scope in build.changes())]
    )
    pending = f"""
        SELECT wanted.*, coalesce(NOT is_provisional, false) AS is_fixed,
               -- New settings or context tags are applied to the same period as before.
               if(is_fixed, learned_until, {as_of}) AS until,
               is_fixed OR {retrain} AS takes_all,
               NOT EXISTS (FROM kept_baselines) AS is_at_once
        FROM ({_wanted(build)}) AS wanted LEFT JOIN kept_baselines AS kept USING (asset_id, tag)
        WHERE if(is_fixed, wanted.recipe <> kept.recipe, {touched})"""
    baselines = _renewed(build, "kept_baselines", pending, build.as_of)
    later = f"{known} AND learned_until > {as_of} AND NOT is_provisional"
    build.write("internal.later_baselines", later)
    build.write("internal.baselines", baselines)


def learned_before(build: Build, cutoff: datetime, scope: Scope) -> str:
    """A query of the baselines, with those of the scope that saw later data learned anew."""
    pending = f"""
        SELECT wanted.*, {literal(cutoff)} AS until, false AS is_fixed, false AS takes_all,
               true AS is_at_once
        FROM ({_wanted(build)}) AS wanted JOIN internal.baselines USING (asset_id, tag)
        WHERE learned_until > {literal(cutoff)} AND {scope.condition()}"""
    return _renewed(build, "internal.baselines", pending, cutoff)


def _renewed(build: Build, kept: str, pending: str, cutoff: datetime) -> str:
    build.query(f"CREATE OR REPLACE TEMP TABLE pending_tags AS {pending}")
    build.query(f"CREATE OR REPLACE TEMP TABLE learned_baselines AS FROM {kept} LIMIT 0")
    if build.value("SELECT count(*) FROM pending_tags"):
        from warehouse.index.learning import learn

        learn(build, cutoff)
    return f"""FROM {kept} ANTI JOIN pending_tags USING (asset_id, tag)
               UNION ALL FROM learned_baselines"""


def _wanted(build: Build) -> str:
    """The tags that lack limits or a nominal value, or have context to be set against."""
    settings = build.settings.condition
    return f"""
        SELECT asset_id, tag, limit_low, limit_high,
               coalesce(limit_low, limit_high) IS NULL
                   AND interval_seconds * {MIN_SMOOTHED_STEPS} <= {settings.smoothing_seconds}
                   AS is_smoothed,
               to_json([context_tags::VARCHAR, (coalesce(limit_low, limit_high) IS NULL)::VARCHAR,
                        interval_seconds::VARCHAR, '{settings.limit_sigmas}',
                        '{settings.smoothing_seconds}', '{settings.defect_margin_days}']) AS recipe
        FROM internal.tag_settings JOIN internal.signals USING (asset_id, tag)
        WHERE role IS DISTINCT FROM 'context'
          AND (context_tags IS NOT NULL OR coalesce(limit_low, limit_high) IS NULL
               OR (nominal IS NULL AND limit_low + limit_high IS NULL))"""
