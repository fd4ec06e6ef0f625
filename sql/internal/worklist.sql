-- The findings of every method, from this build's stored predictions, as one ranked row per asset.
WITH findings AS (
    SELECT *, 'condition' AS source FROM internal.condition_findings
    UNION ALL SELECT *, 'alarms' FROM internal.alarm_findings
    UNION ALL SELECT *, 'data' FROM internal.data_findings
    UNION ALL SELECT *, 'register' FROM internal.register_findings
),

ordered AS (
    SELECT
        *,
        list_position(['now', 'soon', 'unknown', 'watch', 'planned'], urgency) AS tier,
        row_number() OVER (PARTITION BY asset_id ORDER BY tier, strength DESC, reason) AS place
    FROM findings
),

-- A routine inspection adds nothing to a more urgent finding but length.
merged AS (
    SELECT
        asset_id,
        string_agg(reason, ' ' ORDER BY place) FILTER (place = 1 OR urgency <> 'planned') AS reason,
        string_agg(action, '; ' ORDER BY place) FILTER (place = 1 OR urgency <> 'planned') AS action,
        min(due_at) AS due_at,
        string_agg(DISTINCT source, ', ' ORDER BY source) AS sources
    FROM ordered
    GROUP BY asset_id
),

weighed AS (
    SELECT
        asset_id,
        first.urgency,
        first.tier,
        first.strength,
        first.model_version,
        merged.reason,
        merged.action,
        merged.due_at,
        merged.sources,
        assets.asset_type,
        assets.site,
        coalesce(weights.criticality, (SELECT median(criticality) FROM internal.criticalities), 1)
            AS criticality
    FROM merged
    JOIN (FROM ordered WHERE place = 1) AS first USING (asset_id)
    LEFT JOIN assets USING (asset_id)
    LEFT JOIN internal.criticalities AS weights USING (asset_id)
    WHERE assets.retired_on IS NULL OR assets.retired_on > build_as_of()
)

SELECT
    row_number() OVER (
        ORDER BY tier, criticality * strength DESC, strength DESC, due_at, asset_id
    ) AS rank,
    asset_id,
    urgency,
    reason,
    action,
    due_at,
    criticality * strength AS priority,
    criticality,
    sources,
    asset_type,
    site,
    build_as_of() AS as_of,
    model_version
FROM weighed
ORDER BY rank
