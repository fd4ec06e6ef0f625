-- The risk of an asset that is not in the register yet, given as a struct or JSON object of
-- register columns. A column that is not mentioned counts neither way, and the asset is new.
CREATE OR REPLACE MACRO live.defect_risk_if(candidate) AS TABLE
WITH scored AS (
    SELECT
        risk_probability(model_version, bins) AS probability,
        risk_levels(model_version, bins)[1] AS likeliest,
        risk_reasons(model_version, bins) AS reasons,
        model_version
    FROM internal.risk_candidate(candidate)
)
SELECT
    build_as_of() AS as_of,
    probability,
    likeliest.level AS level,
    likeliest.probability AS level_probability,
    reasons,
    model_version
FROM scored
