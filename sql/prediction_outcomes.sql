WITH trained AS (
    SELECT
        model_version,
        (parameters ->> 'horizon_days')::DOUBLE AS horizon_days
    FROM models
),

known_defects AS (
    SELECT asset_id, ts, coalesce(defect_type, 'unspecified') AS defect_type
    FROM defects
    WHERE ts <= build_as_of()
),

-- Where builds said different things of one moment, the first counts: it was the one acted on.
probabilities AS (
    SELECT asset_id, ts, defect_type, probability, is_warning, lead_hours, model_version
    FROM defect_probability_history
    WHERE ts + to_seconds(lead_hours * 3600) <= build_as_of()
    QUALIFY build_id = min(build_id) OVER (PARTITION BY asset_id, ts)
),

probability_outcomes AS (
    SELECT
        'defect_probability' AS model,
        said.defect_type AS subject,
        said.asset_id,
        said.ts AS as_of,
        said.probability AS predicted,
        coalesce(next.ts <= said.ts + to_seconds(said.lead_hours * 3600), false)::INT AS actual,
        said.is_warning AS is_flagged,
        said.is_warning = (actual = 1) AS is_right,
        said.model_version
    FROM probabilities AS said
    ASOF LEFT JOIN known_defects AS next
        ON next.asset_id = said.asset_id AND next.defect_type = said.defect_type
        AND said.ts < next.ts
),

forecasts AS (
    SELECT
        asset_id, as_of, horizon_hours, tci, tci_low, tci_high, model_version,
        as_of + to_seconds(horizon_hours * 3600) AS due_at
    FROM health_forecast_history
    WHERE as_of + to_seconds(horizon_hours * 3600) <= build_as_of()
    QUALIFY build_id = min(build_id) OVER (PARTITION BY asset_id, as_of)
),

forecast_outcomes AS (
    SELECT
        'health_forecast' AS model,
        format('{:g} h', said.horizon_hours) AS subject,
        said.asset_id,
        said.as_of,
        said.tci AS predicted,
        health.tci AS actual,
        said.tci <= 0 AS is_flagged,
        health.tci BETWEEN said.tci_low AND said.tci_high AS is_right,
        said.model_version
    FROM forecasts AS said
    ASOF JOIN asset_health AS health ON health.asset_id = said.asset_id AND said.due_at >= health.ts
    JOIN asset_intervals AS grid ON grid.asset_id = said.asset_id
    WHERE health.tci IS NOT NULL
        AND health.ts > greatest(said.as_of, said.due_at - to_seconds(grid.interval_seconds))
),

endings AS (
    SELECT asset_id, 'defect' AS target, ts FROM known_defects
    UNION ALL
    SELECT asset_id, 'limit', ts FROM asset_health WHERE is_alert AND ts <= build_as_of()
),

countdowns AS (
    SELECT asset_id, as_of, target, hours, hours_low, hours_high, model_version
    FROM time_remaining_history
    WHERE hours IS DISTINCT FROM 0
    QUALIFY build_id = min(build_id) OVER (PARTITION BY asset_id, as_of)
),

-- Counting only the countdowns that have already ended would favour the short ones.
remaining_outcomes AS (
    SELECT
        'time_remaining' AS model,
        said.target AS subject,
        said.asset_id,
        said.as_of,
        said.hours AS predicted,
        CASE WHEN epoch(next.ts) - epoch(said.as_of) <= reach.hours * 3600
            THEN (epoch(next.ts) - epoch(said.as_of)) / 3600
        END AS actual,
        said.hours IS NOT NULL AS is_flagged,
        coalesce(actual, 'inf'::DOUBLE) BETWEEN coalesce(said.hours_low, reach.hours)
            AND coalesce(said.hours_high, 'inf'::DOUBLE) AS is_right,
        said.model_version
    FROM countdowns AS said
    ASOF LEFT JOIN endings AS next
        ON next.asset_id = said.asset_id AND next.target = said.target AND said.as_of < next.ts
    CROSS JOIN (SELECT setting('condition.max_hours')::DOUBLE AS hours) AS reach
    WHERE said.as_of + to_seconds(reach.hours * 3600) <= build_as_of()
),

advice AS (
    SELECT
        said.asset_id, said.as_of, said.action, said.repair_probability, said.is_advised,
        said.model_version, said.as_of + to_seconds(trained.horizon_days * 86400) AS due_at
    FROM repair_recommendations_history AS said
    JOIN trained USING (model_version)
    WHERE said.rank = 1 AND due_at <= build_as_of()
    QUALIFY said.build_id = min(said.build_id) OVER (PARTITION BY said.asset_id, said.as_of)
),

visits AS (
    SELECT asset_id, ts, list(action) AS actions
    FROM repair_actions
    WHERE NOT is_planned
    GROUP BY asset_id, ts
),

repair_outcomes AS (
    SELECT
        'repair_recommendations' AS model,
        said.asset_id,
        said.as_of,
        said.repair_probability AS predicted,
        coalesce(next.ts <= said.due_at, false)::INT AS actual,
        said.is_advised AS is_flagged,
        CASE WHEN said.is_advised THEN actual = 1 AND list_contains(next.actions, said.action)
            ELSE actual = 0
        END AS is_right,
        said.model_version
    FROM advice AS said
    ASOF LEFT JOIN visits AS next ON next.asset_id = said.asset_id AND said.as_of < next.ts
),

risks AS (
    SELECT
        said.asset_id, said.as_of, said.probability, said.model_version,
        said.as_of + to_seconds(trained.horizon_days * 86400) AS due_at
    FROM defect_risk_history AS said
    JOIN trained USING (model_version)
    WHERE due_at <= build_as_of()
    QUALIFY said.build_id = min(said.build_id) OVER (PARTITION BY said.as_of)
),

risk_outcomes AS (
    SELECT
        'defect_risk' AS model,
        said.asset_id,
        said.as_of,
        said.probability AS predicted,
        coalesce(next.ts <= said.due_at, false)::INT AS actual,
        said.model_version
    FROM risks AS said
    ASOF LEFT JOIN known_defects AS next ON next.asset_id = said.asset_id AND said.as_of < next.ts
)

FROM probability_outcomes
UNION ALL BY NAME FROM forecast_outcomes
UNION ALL BY NAME FROM remaining_outcomes
UNION ALL BY NAME FROM repair_outcomes
UNION ALL BY NAME FROM risk_outcomes
