WITH scored AS (
    SELECT asset_id, unnest(risk_levels(model_version, bins)) AS chance, model_version
    FROM internal.risk_inputs
)
SELECT asset_id, chance.level AS level, chance.probability AS probability, model_version
FROM scored
