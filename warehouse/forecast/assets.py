"""The assets that get a forecast, and a bounded choice of them to learn from."""

from warehouse.build import Build

MAX_ASSETS, MAX_TYPES = 200, 16
LEAST_STEP_SECONDS = 600
"""Hours ahead, a faster index says no more, and would crowd the weeks out of a training sample."""


def outlook_assets(build: Build) -> str:
    return f"""
        WITH spans AS (
            SELECT asset_id, min(ts) AS first_ts, max(ts) AS last_ts,
                max(ts) FILTER (tci IS NOT NULL) AS last_known_ts
            FROM asset_health WHERE ts <= build_as_of() GROUP BY asset_id
        ), renewed AS (
            SELECT asset_id, list(epoch(ts) ORDER BY ts) AS renewals
            FROM (SELECT asset_id, ts FROM repairs UNION SELECT asset_id, ended_at FROM defects)
            SEMI JOIN spans USING (asset_id)
            WHERE ts <= build_as_of() GROUP BY asset_id
        )
        SELECT asset_id, coalesce(asset_type, '') AS asset_type, has_readings, interval_seconds,
            greatest(interval_seconds, {LEAST_STEP_SECONDS}) AS step_seconds,
            hold_seconds, greatest(hold_seconds, 7200) AS gap_seconds,
            greatest({build.settings.condition.max_hours}, 720, 48 * interval_seconds / 3600)
                AS lookback_hours,
            first_ts, last_ts, last_known_ts, coalesce(renewals, []) AS renewals
        FROM asset_intervals
        JOIN spans USING (asset_id)
        LEFT JOIN assets USING (asset_id)
        LEFT JOIN renewed USING (asset_id)"""


def stage_teachers(build: Build) -> int:
    """Stage `teachers`: assets of each type in turn, those with long histories first."""
    build.query(
        f"""CREATE OR REPLACE TEMP TABLE teachers AS
            WITH measured AS (FROM internal.outlook_assets WHERE has_readings),
            largest_types AS (
                SELECT asset_type FROM measured
                GROUP BY asset_type ORDER BY count(*) DESC, asset_type LIMIT {MAX_TYPES}
            )
            FROM measured SEMI JOIN largest_types USING (asset_type)
            ORDER BY row_number() OVER (
                PARTITION BY asset_type ORDER BY epoch(last_ts) - epoch(first_ts) DESC, asset_id
            ), asset_type
            LIMIT {MAX_ASSETS}"""
    )
    return build.value("SELECT count(*) FROM teachers")
