-- Each function runs only if a query asks for its columns.
WITH scored AS (
    SELECT
        asset_id,
        risk_probability(model_version, bins) AS probability,
        risk_levels(model_version, bins)[1] AS likeliest,
        risk_reasons(model_version, bins) AS reasons,
        model_version
    FROM internal.risk_inputs
)
SELECT
    asset_id,
    build_as_of() AS as_of,
    probability,
    likeliest.level AS level,
    likeliest.probability AS level_probability,
    reasons,
    model_version
FROM scored
