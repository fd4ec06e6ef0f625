"""The sections about the whole fleet. Each is cut to a size that does not depend on the fleet's."""

from typing import Any

import duckdb

from gridvitals.report import charts

_TABLES = {
    "urgencies": "SELECT urgency, count(*) AS assets FROM worklist GROUP BY urgency",
    "latest_floods": """
        SELECT site, started_at, (epoch(ended_at) - epoch(started_at)) / 60 AS minutes, alarms,
               first_asset_id, coalesce(description, first_alarm) AS first
        FROM alarm_floods ORDER BY started_at DESC, site LIMIT 6""",
    "alarm_load": """
        SELECT site, strftime(timezone('UTC', month), '%b %Y') AS period, alarms_per_hour, rating,
               floods, flood_share, is_flood_share_met, chattering_alarms, top_ten_share
        FROM alarm_kpis QUALIFY month = max(month) OVER (PARTITION BY site)
        ORDER BY alarms_per_hour DESC, site LIMIT 10""",
    "models": """
        SELECT model, status, algorithm, note, data_end FROM models
        WHERE status IN ('serving', 'waiting', 'failed') ORDER BY model, status DESC""",
    "metrics": """
        SELECT model, subject, split, metric, value, baseline, baseline_value, n
        FROM model_metrics WHERE is_serving
        QUALIFY row_number() OVER (
            PARTITION BY model ORDER BY baseline_value IS NULL, split, subject NULLS FIRST, metric
        ) <= 100
        ORDER BY model, baseline_value IS NULL, split, subject NULLS FIRST, metric""",
    "problem_counts": """
        SELECT problem, count(DISTINCT asset_id) AS assets,
               count(DISTINCT asset_id) FILTER (is_current) AS current
        FROM data_quality GROUP BY problem ORDER BY current DESC, assets DESC, problem""",
    "problems": """
        SELECT asset_id, tag, problem, detail, last_ts FROM data_quality WHERE is_current
        ORDER BY tag IS NOT NULL, asset_id, tag, problem LIMIT 15""",
    "rejects": """
        SELECT path, count(*) AS rejects, min(line) AS line, arg_min(reason, line) AS reason
        FROM load_rejects GROUP BY path ORDER BY rejects DESC, path LIMIT 10""",
    "notes": "SELECT name, note FROM build_notes ORDER BY name, note LIMIT 30",
}
_FLOODS = """
    SELECT started_at AS ts, site, alarms, coalesce(description, first_alarm) AS first
    FROM alarm_floods ORDER BY started_at DESC, site LIMIT 100"""
# Of a feature with many bins, those that weigh most.
_WOE = """
    WITH strongest AS (
        SELECT feature, information_value FROM risk_features WHERE is_used
        ORDER BY information_value DESC, feature LIMIT 6
    )
    SELECT feature, information_value, bin, n, events, woe
    FROM woe JOIN strongest USING (feature)
    WHERE target = 'defect' AND n > 0
    QUALIFY row_number() OVER (PARTITION BY feature ORDER BY abs(woe) * sqrt(n) DESC, bin) <= 12
    ORDER BY information_value DESC, feature, position"""


def fleet_sections(connection: duckdb.DuckDBPyConnection) -> dict[str, Any]:
    floods, bins = connection.sql(_FLOODS).pl(), connection.sql(_WOE).pl()
    gains = connection.sql("FROM risk_gains ORDER BY share_inspected").pl()
    features = bins.group_by("feature", "information_value", maintain_order=True)
    return {name: connection.sql(query).pl().to_dicts() for name, query in _TABLES.items()} | {
        "floods_chart": charts.floods(floods) if len(floods) else None,
        "gains_chart": charts.gains(gains) if len(gains) else None,
        "woe_charts": [(*feature, charts.woe(rows)) for feature, rows in features],
    }
