-- For the worklist: the assets that the inspection budget reaches.
WITH chosen AS (
    SELECT
        asset_id,
        probability,
        severity,
        level,
        reasons,
        setting('risk.horizon_days')::INTEGER AS horizon_days,
        -- At a steady hazard, when the chance of a defect so far reaches the tolerated one.
        horizon_days * ln(1 - setting('worklist.tolerated_probability')::DOUBLE)
            / ln(1 - least(greatest(probability, 1e-9), 0.999)) AS tolerated_days
    FROM inspection_ranking
    WHERE probability > 0
        AND (rank = 1 OR share_inspected <= setting('worklist.inspect_share')::DOUBLE)
)

SELECT
    asset_id,
    'planned' AS urgency,
    probability * coalesce(severity, 1) AS strength,
    concat(
        printf('%.2g%% chance of a defect within %d days', least(100 * probability, 99),
               horizon_days),
        ', likeliest level ' || level,
        '. Why: ' || nullif(reasons, ''),
        '.'
    ) AS reason,
    'Inspect' AS action,
    build_as_of() + to_seconds(86400 * floor(greatest(
        least(tolerated_days, horizon_days), setting('worklist.notice_days')::DOUBLE
    ))) AS due_at,
    serving_version('defect_risk') AS model_version
FROM chosen
