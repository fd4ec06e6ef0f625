WITH served AS (
    SELECT
        model,
        model_version,
        data_end,
        CASE model
            WHEN 'defect_risk' THEN 'assets'
            WHEN 'repair_recommendations' THEN 'alarms'
            ELSE 'readings'
        END AS input
    FROM models
    WHERE is_serving AND data_end < build_as_of()
),

periods AS (
    SELECT DISTINCT input, data_end, greatest(data_end, build_as_of() - to_hours(720)) AS recent_from
    FROM served
),

-- Each asset's readings are measured against its own past, so that unlike assets can be pooled.
usual AS (
    SELECT
        periods.data_end,
        periods.recent_from,
        readings.asset_id,
        readings.tag,
        avg(readings.value) AS centre,
        greatest(stddev_pop(readings.value), 1e-9) AS spread
    FROM periods
    JOIN readings ON readings.ts <= periods.data_end
    WHERE periods.input = 'readings'
    GROUP BY periods.data_end, periods.recent_from, readings.asset_id, readings.tag
),

register AS (
    UNPIVOT (
        SELECT commissioned_on, retired_on, asset_type, manufacturer, model, site FROM assets
    ) ON asset_type, manufacturer, model, site INTO NAME feature VALUE bin
),

observed AS (
    SELECT
        'readings' AS input,
        usual.data_end,
        readings.tag AS feature,
        least(greatest(round((readings.value - usual.centre) / usual.spread), -3), 3)::INT::VARCHAR
            AS bin,
        readings.ts <= usual.data_end AS is_reference,
        readings.ts > usual.recent_from AND readings.ts <= build_as_of() AS is_recent
    FROM readings
    JOIN usual USING (asset_id, tag)
    UNION ALL
    SELECT
        periods.input,
        periods.data_end,
        'alarm',
        coalesce(alarms.code, regexp_replace(alarms.message, '[-+]?\d+([.,]\d+)?', '#', 'g')),
        alarms.ts <= periods.data_end,
        alarms.ts > periods.recent_from AND alarms.ts <= build_as_of()
    FROM periods
    JOIN alarms ON periods.input = 'alarms'
    UNION ALL
    SELECT
        periods.input,
        periods.data_end,
        register.feature,
        register.bin,
        coalesce(register.commissioned_on <= periods.data_end, true)
            AND coalesce(register.retired_on > periods.data_end, true),
        coalesce(register.commissioned_on <= build_as_of(), true)
            AND coalesce(register.retired_on > build_as_of(), true)
    FROM periods
    JOIN register ON periods.input = 'assets'
),

counted AS (
    SELECT
        input,
        data_end,
        feature,
        count_if(is_reference) AS reference_n,
        count_if(is_recent) AS recent_n
    FROM observed
    WHERE is_reference OR is_recent
    GROUP BY input, data_end, feature, bin
),

-- Half a case in every bin keeps the logarithm finite.
shares AS (
    SELECT
        input,
        data_end,
        feature,
        reference_n,
        recent_n,
        (reference_n + 0.5) / sum(reference_n + 0.5) OVER feature_bins AS reference_share,
        (recent_n + 0.5) / sum(recent_n + 0.5) OVER feature_bins AS recent_share
    FROM counted
    WINDOW feature_bins AS (PARTITION BY input, data_end, feature)
),

stability AS (
    SELECT
        input,
        data_end,
        feature,
        sum(reference_n) AS reference_total,
        sum(recent_n) AS recent_total,
        -- With few cases per bin, chance alone would give a large index.
        CASE WHEN least(reference_total, recent_total) >= 20 * count(*) THEN
            sum((recent_share - reference_share) * ln(recent_share / reference_share))
        END AS psi
    FROM shares
    GROUP BY input, data_end, feature
)

SELECT
    served.model,
    served.model_version,
    served.input,
    stability.feature,
    stability.reference_total AS reference_n,
    stability.recent_total AS recent_n,
    stability.psi,
    stability.psi > 0.25 AS is_drifting
FROM served
JOIN stability USING (input, data_end)
