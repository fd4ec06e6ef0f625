"""The top of the worklist, with the evidence for each asset on it.

Each query serves all listed assets at once, so the cost does not grow with the rest of the fleet.
"""

from collections import defaultdict
from typing import Any

import duckdb
import polars as pl

from gridvitals.report import charts

_POINTS = 500
"""Per line of a chart. Each stands for the worst reading of its stretch of time."""

# Two weeks, or whatever comes nearest to that with a sensible number of intervals.
_WINDOWS = f"""
    SELECT
        asset_id,
        ts AS end_ts,
        least(greatest(14 * 86400, 60 * interval_seconds), 20000 * interval_seconds) AS seconds,
        ts - to_seconds(seconds) AS start_ts,
        seconds / {_POINTS} AS step,
        coalesce(if(health.is_alert, NULL, warnings.tag), health.worst_tag) AS tag
    FROM (FROM asset_condition SEMI JOIN listed USING (asset_id))
    JOIN asset_intervals USING (asset_id)
    JOIN asset_health AS health USING (asset_id, ts)
    LEFT JOIN (SELECT asset_id, tag FROM warnings WHERE is_open) AS warnings USING (asset_id)"""
_IN_WINDOW = "ts BETWEEN start_ts AND end_ts AND ts >= (SELECT min(start_ts) FROM windows)"
_BY_STEP = "asset_id, floor(epoch(ts) / step)"

_QUERIES = {
    "health": f"""
        SELECT asset_id, max(ts) AS ts, min(tci) AS tci, arg_max_null(tci, ts) AS last_tci
        FROM asset_health JOIN windows USING (asset_id)
        WHERE {_IN_WINDOW} GROUP BY {_BY_STEP} ORDER BY 2""",
    "forecast": """
        SELECT asset_id, as_of + to_seconds(3600 * horizon_hours) AS ts, tci, tci_low, tci_high
        FROM health_forecast SEMI JOIN listed USING (asset_id) WHERE NOT is_stale ORDER BY ts""",
    "remaining": """
        SELECT asset_id, as_of + to_seconds(3600 * hours) AS ts,
               as_of + to_seconds(3600 * hours_low) AS early,
               as_of + to_seconds(least(3600 * hours_high, seconds / 2)) AS late,
               coalesce(3600 * hours_high > seconds / 2, true) AS goes_on
        FROM time_remaining JOIN windows USING (asset_id)
        WHERE target = 'limit' AND NOT is_stale AND hours > 0 AND 3600 * hours < seconds / 2""",
    "probability": f"""
        SELECT asset_id, defect_type, max(ts) AS ts, max(probability) AS probability,
               min(threshold) AS threshold
        FROM defect_probability JOIN windows USING (asset_id)
        WHERE {_IN_WINDOW} GROUP BY {_BY_STEP}, defect_type ORDER BY defect_type, 3""",
    "tag": f"""
        WITH worst AS (
            SELECT asset_id, tag, max(ts) AS ts,
                   arg_min(value, coalesce(tci, 1)) AS value,
                   arg_min(expected, coalesce(tci, 1)) AS expected
            FROM tag_health JOIN windows USING (asset_id, tag)
            WHERE {_IN_WINDOW} GROUP BY {_BY_STEP}, tag
        )
        SELECT asset_id, tag, ts, value, unit, is_learned,
               if(is_learned AND has_context, expected - nominal, 0) AS shift,
               limit_low + shift AS limit_low, limit_high + shift AS limit_high
        FROM worst JOIN tag_limits USING (asset_id, tag) ORDER BY ts""",
    "alarms": """
        WITH recent AS (
            SELECT asset_id, ts, alarm, max(ts) OVER (PARTITION BY asset_id, alarm) AS last_ts
            FROM internal.alarm_events SEMI JOIN listed USING (asset_id)
            WHERE ts <= build_as_of() AND ts >
                build_as_of() - to_seconds(86400 * setting('repairs.window_days')::DOUBLE)
        ), repaired AS (
            SELECT asset_id, max(ts) AS repaired_at FROM repair_actions
            SEMI JOIN listed USING (asset_id)
            WHERE NOT is_planned AND ts <= build_as_of() GROUP BY asset_id
        )
        SELECT asset_id, ts, alarm, coalesce(ts > repaired_at, true) AS is_since_repair,
               coalesce(if(wordings = 1, example, description), alarm) AS description
        FROM recent LEFT JOIN alarm_kinds USING (alarm) LEFT JOIN repaired USING (asset_id)
        QUALIFY dense_rank() OVER (PARTITION BY asset_id ORDER BY last_ts DESC, alarm) <= 14
            AND row_number() OVER (PARTITION BY asset_id, alarm ORDER BY ts DESC) <= 100
        ORDER BY ts, alarm""",
    "candidates": """
        SELECT asset_id, action, probability, evidence
        FROM repair_recommendations SEMI JOIN listed USING (asset_id)
        WHERE is_advised AND (rank = 1 OR probability >= 0.05) ORDER BY rank""",
    "events": """
        SELECT asset_id, ts, kind, what FROM (
            SELECT asset_id, ts, 'repair' AS kind, action AS what FROM repairs
            UNION ALL
            SELECT asset_id, ts, 'defect', concat_ws(', ', defect_type, level) FROM defects
        ) SEMI JOIN listed USING (asset_id)
        WHERE ts <= build_as_of()
        QUALIFY row_number() OVER (PARTITION BY asset_id ORDER BY ts DESC, what) <= 6
        ORDER BY ts DESC, what""",
}


def listed_assets(connection: duckdb.DuckDBPyConnection, top: int) -> list[dict[str, Any]]:
    connection.execute("CREATE TEMP TABLE listed AS FROM worklist WHERE rank <= ?", [top])
    connection.execute(f"CREATE TEMP TABLE windows AS {_WINDOWS}")
    found = {name: _by_asset(connection.sql(query).pl()) for name, query in _QUERIES.items()}
    assets = connection.sql(
        """WITH earlier AS (
               FROM worklist_history WHERE as_of = (
                   SELECT max(as_of) FROM builds WHERE as_of <= build_as_of() - INTERVAL 20 HOUR)
           )
           SELECT listed.*, manufacturer, model, clean.commissioned_on,
               EXISTS (FROM earlier) AND NOT EXISTS (
                   FROM earlier WHERE asset_id = listed.asset_id AND urgency = listed.urgency
               ) AS is_new
           FROM listed LEFT JOIN assets USING (asset_id)
           LEFT JOIN clean_assets AS clean USING (asset_id) ORDER BY rank"""
    ).pl()
    return [
        asset | _evidence(asset, {name: rows[asset["asset_id"]] for name, rows in found.items()})
        for asset in assets.to_dicts()
    ]


def _by_asset(rows: pl.DataFrame) -> dict[str, pl.DataFrame]:
    parts = rows.partition_by("asset_id", as_dict=True, include_key=False)
    nothing = rows.drop("asset_id").clear()
    return defaultdict(lambda: nothing, {str(key[0]): part for key, part in parts.items()})


def _evidence(asset: dict[str, Any], rows: dict[str, pl.DataFrame]) -> dict[str, Any]:
    as_of, condition, alarms = asset["as_of"], None, None
    if len(rows["health"]):
        series = ("health", "forecast", "remaining", "probability", "tag")
        condition = charts.condition(as_of, *(rows[name] for name in series))
    if len(rows["alarms"]):
        alarms = charts.alarms(as_of, rows["alarms"], rows["events"].filter(kind="repair"))
    return {
        "condition_chart": condition,
        "alarms_chart": alarms,
        "has": {name for name in rows if len(rows[name])},
        "candidates": rows["candidates"].to_dicts(),
        "events": rows["events"].to_dicts(),
    }
