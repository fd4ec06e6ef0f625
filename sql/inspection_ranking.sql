WITH severities AS (
    -- Decimals add up the same in any order, so that equal assets always rank alike.
    SELECT asset_id, sum((probability * weight)::DECIMAL(18, 6))::DOUBLE AS severity
    FROM defect_risk_levels
    JOIN level_weights USING (level)
    GROUP BY asset_id
),
weighed AS (
    SELECT
        risk.asset_id,
        risk.probability,
        coalesce(severities.severity, 1) AS severity,
        assets.criticality,
        risk.level,
        risk.reasons
    FROM defect_risk AS risk
    JOIN internal.criticalities AS assets ON assets.asset_id = risk.asset_id
    LEFT JOIN severities ON severities.asset_id = risk.asset_id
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
