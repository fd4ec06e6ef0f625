WITH severities AS (
    -- Decimals add up the same in any order, so that equal assets always rank alike.
    SELECT asset_id, sum((probability * weight)::DECIMAL(18, 6))::DOUBLE AS severity
    FROM defect_risk_levels
    JOIN level_weights USING (level)
    GROUP BY asset_id
),
usual AS (
    SELECT coalesce(median(criticality), 1) AS criticality, min(criticality) AS lowest
    FROM assets
    WHERE criticality > 0
),
weighed AS (
    SELECT
        risk.asset_id,
        risk.probability,
        coalesce(severities.severity, 1) AS severity,
        -- 0 is the bottom of a scale, not a reason never to inspect; below 0 is a code for unknown.
        CASE
            WHEN assets.criticality > 0 THEN assets.criticality
            WHEN assets.criticality = 0 THEN coalesce(usual.lowest / 2, 1)
            ELSE usual.criticality
        END AS criticality,
        risk.level,
        risk.reasons
    FROM defect_risk AS risk
    JOIN assets ON assets.asset_id = risk.asset_id
    LEFT JOIN severities ON severities.asset_id = risk.asset_id
    CROSS JOIN usual
)
SELECT
    probability * severity * criticality AS priority,
    row_number() OVER (ORDER BY priority DESC, asset_id) AS rank,
    asset_id,
    probability,
    severity,
    criticality,
    level,
    reasons,
    rank / (SELECT count(*) FROM defect_risk)::DOUBLE AS share_inspected
FROM weighed
