"""The sections about the whole fleet. Each is cut to a size that does not depend on the fleet's."""

from typing import Any

import duckdb

from gridvitals.report import charts

_FLOODS = """
    WITH latest AS (FROM alarm_floods ORDER BY started_at DESC, site LIMIT 100)
    SELECT started_at AS ts, site, (epoch(ended_at) - epoch(started_at)) / 60 AS minutes,
           latest.alarms, widest.assets,
           coalesce(widest.description, widest.alarm, latest.description, first_alarm) AS alarm
    FROM latest LEFT JOIN (
        FROM alarm_flood_members
        WHERE rank = 1 AND started_at >= (SELECT min(started_at) FROM latest)
    ) AS widest USING (site, started_at)
    ORDER BY latest.alarms DESC, started_at DESC, site"""
_TABLES = {
    "urgencies": "SELECT urgency, count(*) AS assets FROM worklist GROUP BY urgency",
    "alarm_load": """
        SELECT site, strftime(timezone('UTC', month), '%b %Y') AS period, alarms_per_hour, rating,
               floods, flood_share, is_flood_share_met, chattering_alarms, top_ten_share
        FROM alarm_kpis QUALIFY month = max(month) OVER (PARTITION BY site)
        ORDER BY alarms_per_hour DESC, site LIMIT 10""",
    "models": """
        SELECT model, status, algorithm, note, data_end FROM models
        WHERE status IN ('serving', 'waiting', 'failed') ORDER BY model, status DESC""",
    # A trainer writes its main figures first.
    "metrics": """
        SELECT model, subject, split, metric, value, max(n) AS n,
               list({'name': baseline, 'value': baseline_value} ORDER BY scores.rowid)
                   FILTER (baseline_value IS NOT NULL) AS baselines
        FROM internal.model_scores AS scores JOIN models USING (model_version)
        WHERE is_serving AND value IS NOT NULL
        GROUP BY model, subject, split, metric, value
        QUALIFY row_number() OVER (
            PARTITION BY model ORDER BY split IS DISTINCT FROM 'time', min(scores.rowid)) <= 100
        ORDER BY split IS DISTINCT FROM 'time', min(scores.rowid)""",
    "top_tenth": "FROM risk_gains WHERE round(100 * share_inspected) = 10 AND share_found >= 0",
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
    "has_readings": "FROM asset_intervals LIMIT 1",
    "notes": "SELECT name, note FROM build_notes ORDER BY name, note LIMIT 30",
}
# One feature per column of the register. Of many categories, those that weigh most.
_WOE = """
    WITH strongest AS (
        SELECT feature, information_value FROM risk_features WHERE is_used
        QUALIFY row_number() OVER (
            PARTITION BY coalesce(register_column, feature) ORDER BY information_value DESC, feature
        ) = 1
        ORDER BY information_value DESC, feature LIMIT 6
    )
    SELECT feature, information_value, bin, n, events, woe,
           count(*) OVER kin AS bins, count(lower_bound) OVER kin > 0 AS is_number
    FROM woe JOIN strongest USING (feature)
    WHERE target = 'defect' AND n > 0
    WINDOW kin AS (PARTITION BY feature)
    QUALIFY is_number OR rank() OVER (kin ORDER BY abs(woe) * sqrt(events + 1) DESC, bin) <= 20
    ORDER BY information_value DESC, feature, if(is_number, position, -woe), bin"""


def fleet_sections(connection: duckdb.DuckDBPyConnection) -> dict[str, Any]:
    floods, bins = connection.sql(_FLOODS).pl(), connection.sql(_WOE).pl()
    gains = connection.sql("FROM risk_gains WHERE share_found >= 0 ORDER BY share_inspected").pl()
    features = bins.group_by("feature", "information_value", "bins", maintain_order=True)
    return {name: connection.sql(query).pl().to_dicts() for name, query in _TABLES.items()} | {
        "largest_floods": floods.head(5).to_dicts(),
        "floods_chart": charts.floods(floods) if len(floods) else None,
        "gains_chart": charts.gains(gains) if len(gains) else None,
        "woe_charts": [(*feature, len(rows), charts.woe(rows)) for feature, rows in features],
    }
