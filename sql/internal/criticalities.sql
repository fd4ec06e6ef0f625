-- Each registered asset's criticality, as a weight that is above 0.
WITH usual AS (
    SELECT coalesce(median(criticality), 1) AS criticality, min(criticality) AS lowest
    FROM assets
    WHERE criticality > 0
)

SELECT
    asset_id,
    -- 0 is the bottom of a scale, not a reason never to go; below 0 is a code for unknown.
    CASE
        WHEN assets.criticality > 0 THEN assets.criticality
        WHEN assets.criticality = 0 THEN coalesce(usual.lowest / 2, 1)
        ELSE usual.criticality
    END AS criticality
FROM assets, usual
