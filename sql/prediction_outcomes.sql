-- Where builds said different things of one moment, the first counts: it was the one acted on.
-- Each prediction is scored only once its whole period has passed, as counting those that had
-- already come true would flatter the warnings and favour short countdowns.
WITH trained AS (
    SELECT
        model_version,
        data_end,
        to_seconds(86400 * (parameters ->> 'horizon_days')::DOUBLE) AS horizon,
        (settings ->> '$."condition.max_hours"')::DOUBLE AS max_hours
    FROM models
),

known_defects AS (
    SELECT asset_id, ts, ended_at, coalesce(defect_type, 'unspecified') AS defect_type
    FROM defects
    WHERE ts <= build_as_of()
),

-- A build that trains also scores the hours since the last build, which the model has just seen.
probabilities AS (
    SELECT
        asset_id, ts, defect_type, probability, is_warning, model_version,
        ts + to_seconds(3600 * lead_hours) AS due_at
    FROM defect_probability_history
    JOIN trained USING (model_version)
    WHERE ts > data_end - INTERVAL 1 HOUR
    QUALIFY build_id = min(build_id) OVER (PARTITION BY asset_id, ts)
),

probability_outcomes AS (
    SELECT
        'defect_probability' AS model,
        said.defect_type AS subject,
        said.asset_id,
        said.ts AS as_of,
        said.probability AS predicted,
        coalesce(next.ts <= said.due_at, false) AS has_happened,
        has_happened::INTEGER AS actual,
        said.is_warning AS is_flagged,
        said.is_warning = has_happened AS is_right,
        said.model_version
    FROM probabilities AS said
    ASOF LEFT JOIN known_defects AS next
        ON next.asset_id = said.asset_id AND next.defect_type = said.defect_type
        AND said.ts < next.ts
    ASOF LEFT JOIN known_defects AS last
        ON last.asset_id = said.asset_id AND last.defect_type = said.defect_type
        AND said.ts >= last.ts
    -- While the defect lasts, a warning of it is neither a forecast nor a false one.
    WHERE said.due_at <= build_as_of()
        AND coalesce(said.ts > coalesce(last.ended_at, last.ts), true)
),

forecasts AS (
    SELECT
        asset_id, as_of, horizon_hours, tci, tci_low, tci_high, model_version,
        as_of + to_seconds(3600 * horizon_hours) AS due_at
    FROM health_forecast_history
    WHERE NOT is_stale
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
        health.tci <= 0 AS has_happened,
        said.tci <= 0 AS is_flagged,
        health.tci BETWEEN said.tci_low AND said.tci_high AS is_right,
        said.model_version
    FROM forecasts AS said
    ASOF JOIN asset_health AS health ON health.asset_id = said.asset_id AND said.due_at >= health.ts
    JOIN asset_intervals AS grid ON grid.asset_id = said.asset_id
    WHERE said.due_at <= build_as_of()
        AND health.tci IS NOT NULL
        AND health.ts > greatest(said.as_of, said.due_at - to_seconds(grid.interval_seconds))
),

endings AS (
    SELECT asset_id, 'defect' AS target, ts FROM known_defects
    UNION ALL
    SELECT asset_id, 'limit', ts FROM asset_health WHERE is_alert
),

countdowns AS (
    SELECT
        asset_id, as_of, target, hours, hours_low, hours_high, model_version,
        as_of + to_seconds(3600 * max_hours) AS due_at
    FROM time_remaining_history
    JOIN trained USING (model_version)
    WHERE NOT is_stale
    QUALIFY build_id = min(build_id) OVER (PARTITION BY asset_id, as_of)
),

remaining_outcomes AS (
    SELECT
        'time_remaining' AS model,
        said.target AS subject,
        said.asset_id,
        said.as_of,
        said.hours AS predicted,
        coalesce(next.ts <= said.due_at, false) AS has_happened,
        if(has_happened, (epoch(next.ts) - epoch(said.as_of)) / 3600, NULL) AS actual,
        said.hours IS NOT NULL AS is_flagged,
        coalesce(actual, 'inf') BETWEEN coalesce(said.hours_low, 'inf')
            AND coalesce(said.hours_high, 'inf') AS is_right,
        said.model_version
    FROM countdowns AS said
    ASOF LEFT JOIN endings AS next
        ON next.asset_id = said.asset_id AND next.target = said.target AND said.as_of < next.ts
    LEFT JOIN asset_condition AS newest ON newest.asset_id = said.asset_id
    WHERE said.due_at <= build_as_of()
        AND said.hours IS DISTINCT FROM 0
        -- Readings that stopped do not show that the limit was never reached.
        AND (has_happened OR said.target = 'defect' OR newest.ts >= said.due_at)
),

advice AS (
    SELECT
        asset_id, as_of, action, repair_probability, is_advised, status, model_version,
        as_of + horizon AS due_at
    FROM repair_recommendations_history
    JOIN trained USING (model_version)
    WHERE rank = 1
    QUALIFY build_id = min(build_id) OVER (PARTITION BY asset_id, as_of)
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
        coalesce(next.ts <= said.due_at, false) AS has_happened,
        has_happened::INTEGER AS actual,
        said.is_advised AS is_flagged,
        if(said.is_advised, has_happened AND list_contains(next.actions, said.action),
           NOT has_happened) AS is_right,
        said.model_version
    FROM advice AS said
    ASOF LEFT JOIN visits AS next ON next.asset_id = said.asset_id AND said.as_of < next.ts
    WHERE said.due_at <= build_as_of() AND said.status <> 'abstained'
),

risks AS (
    SELECT asset_id, as_of, probability, model_version, as_of + horizon AS due_at
    FROM defect_risk_history
    JOIN trained USING (model_version)
    WHERE due_at <= build_as_of()
    QUALIFY build_id = min(build_id) OVER (PARTITION BY asset_id, as_of)
),

risk_outcomes AS (
    SELECT
        'defect_risk' AS model,
        said.asset_id,
        said.as_of,
        said.probability AS predicted,
        coalesce(next.ts <= said.due_at, false) AS has_happened,
        has_happened::INTEGER AS actual,
        said.model_version
    FROM risks AS said
    ASOF LEFT JOIN known_defects AS next ON next.asset_id = said.asset_id AND said.as_of < next.ts
)

FROM probability_outcomes
UNION ALL BY NAME FROM forecast_outcomes
UNION ALL BY NAME FROM remaining_outcomes
UNION ALL BY NAME FROM repair_outcomes
UNION ALL BY NAME FROM risk_outcomes
