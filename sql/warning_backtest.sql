WITH first_readings AS (
    SELECT asset_id, min(ts) AS first_ts
    FROM asset_health SEMI JOIN tag_limits USING (asset_id)
    GROUP BY asset_id
),

past AS (
    SELECT
        asset_id,
        ts,
        coalesce(defect_type, 'unspecified') AS defect_type,
        first_ts,
        lag(coalesce(ended_at, ts)) OVER (PARTITION BY asset_id, defect_type ORDER BY ts)
            AS previous_end
    FROM defects
    JOIN first_readings USING (asset_id)
    WHERE ts <= build_as_of()
),

modelled AS (
    SELECT
        past.*,
        scorers.* EXCLUDE (defect_type),
        epoch(past.ts) - 3600 * lead_hours AS lead_start
    FROM past
    LEFT JOIN internal.defect_kinds AS kinds USING (asset_id)
    LEFT JOIN internal.defect_scorers AS scorers
        ON scorers.model_version = serving_version('defect_probability')
        AND scorers.kind = kinds.kind AND scorers.defect_type = past.defect_type
),

scores_since_training AS (
    -- The serving model never saw these defects, so its own scores test it. As in training, a
    -- warning is credited with at most five lead times.
    SELECT
        modelled.asset_id,
        modelled.ts,
        modelled.defect_type,
        epoch(scores.ts) AS scored_at,
        scored_at >= lead_start AS is_in_lead,
        scores.probability,
        scores.is_warning,
        scored_at - lag(scored_at) OVER (
            PARTITION BY modelled.asset_id, modelled.ts, modelled.defect_type, scores.is_warning
            ORDER BY scores.ts
        ) AS pause
    FROM modelled
    JOIN defect_probability AS scores USING (asset_id, defect_type)
    WHERE lead_start >= epoch(data_end)
        AND scores.ts > greatest(data_end, previous_end) AND scores.ts < modelled.ts
        AND epoch(scores.ts) >= epoch(modelled.ts) - 5 * 3600 * modelled.lead_hours
),

episode_starts AS (
    SELECT
        *,
        max(scored_at) FILTER (
            is_warning AND coalesce(pause > setting('condition.quiet_hours')::DOUBLE * 3600, true)
        ) OVER (PARTITION BY asset_id, ts, defect_type ORDER BY scored_at) AS began
    FROM scores_since_training
),

trials AS (
    SELECT
        asset_id,
        floor(epoch(ts)) AS second,
        defect_type,
        (epoch(ts) - min(began) FILTER (is_warning)) / 3600 AS warning_hours,
        max(probability) AS peak_probability,
        'Came after the serving model was trained.' AS note
    FROM episode_starts
    WHERE is_in_lead
    GROUP BY asset_id, ts, defect_type
    UNION ALL
    SELECT
        asset_id,
        epoch(ts),
        defect_type,
        warning_hours,
        peak_probability,
        'Held back: scored by a model trained on earlier data only.'
    FROM internal.defect_trials
    WHERE model_version = serving_version('defect_probability')
)

SELECT
    modelled.asset_id,
    modelled.ts,
    modelled.defect_type,
    trials.note IS NOT NULL AS is_tested,
    if(trials.note IS NOT NULL, trials.warning_hours IS NOT NULL, NULL) AS is_warned,
    trials.warning_hours,
    trials.peak_probability,
    false_warnings_per_asset_year,
    lead_hours,
    algorithm,
    coalesce(trials.note, 'Not tested: ' || CASE
        WHEN modelled.ts <= first_ts THEN 'it came before the asset''s readings begin.'
        WHEN algorithm IS NULL THEN 'no model has learned this defect for this kind of asset.'
        WHEN modelled.ts > data_end AND lead_start < epoch(data_end)
            THEN 'its lead time began before training ended.'
        WHEN modelled.ts > data_end THEN 'there are no readings in its lead time.'
        WHEN tested_from IS NULL THEN 'there are too few defects of this type to hold one back.'
        WHEN lead_start < epoch(tested_from) THEN 'the backtest learns from the earlier defects.'
        ELSE 'it has no hours in service in its lead time, or was left out of the sample.'
    END) AS note,
    model_version
FROM modelled
LEFT JOIN trials
    ON trials.asset_id = modelled.asset_id AND trials.defect_type = modelled.defect_type
    AND trials.second = floor(epoch(modelled.ts))
