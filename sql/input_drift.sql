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
    WHERE is_serving
),

periods AS (
    SELECT DISTINCT
        input, data_end, least(epoch(build_as_of()) - epoch(data_end), 30 * 86400) AS seconds
    FROM served
    WHERE data_end <= build_as_of() - INTERVAL 24 HOUR
),

-- Each asset's readings are measured against its own past, so that unlike assets can be pooled.
scales AS (
    SELECT
        data_end,
        asset_id,
        tag,
        avg(value) AS centre,
        greatest(stddev_pop(value), 1e-6 * abs(centre), 1e-9) AS spread
    FROM periods
    JOIN condition_features ON ts <= data_end
    WHERE input = 'readings' AND isfinite(value)
    GROUP BY data_end, asset_id, tag
),

alarms_known AS (
    SELECT
        data_end,
        alarm,
        least(row_number() OVER (PARTITION BY data_end ORDER BY count(*) DESC, alarm), 21) AS bin
    FROM periods
    JOIN internal.alarm_events ON ts <= data_end
    WHERE input = 'alarms'
    GROUP BY data_end, alarm
),

observed AS (
    SELECT
        'readings' AS input,
        data_end,
        tag AS feature,
        least(greatest(round((value - centre) / spread), -3), 3)::INTEGER AS bin,
        ts
    FROM condition_features
    JOIN scales USING (asset_id, tag)
    WHERE isfinite(value)
    UNION ALL
    -- The twenty commonest kinds have a bin each, the rest share one, and so do all new kinds.
    SELECT input, data_end, 'alarm', coalesce(bin, 0), ts
    FROM periods
    JOIN internal.alarm_events ON input = 'alarms'
    LEFT JOIN alarms_known USING (data_end, alarm)
),

-- Columns only: ages and counts of past defects move with the calendar in every fleet.
register_columns AS (
    SELECT feature, slot
    FROM (
        -- The features are stored in the order of `risk_inputs.bins`.
        SELECT feature, register_column, is_used, row_number() OVER (ORDER BY rowid) AS slot
        FROM internal.risk_features
        WHERE model_version = serving_version('defect_risk')
    )
    WHERE is_used AND feature = register_column
),

-- Stretch 0 is the recent one. From 1 on they are as long as it, and go back through the training.
counted AS (
    SELECT
        input,
        data_end,
        feature,
        if(ts > data_end, 0, 1 + floor((epoch(data_end) - epoch(ts)) / seconds)) AS stretch,
        bin,
        count(*) AS n
    FROM observed
    JOIN periods USING (input, data_end)
    WHERE ts <= data_end OR (epoch(ts) > epoch(build_as_of()) - seconds AND ts <= build_as_of())
    GROUP BY input, data_end, feature, stretch, bin
    UNION ALL
    SELECT input, data_end, feature, 0, bins[slot] AS bin, count(*)
    FROM served, register_columns, internal.risk_inputs
    WHERE input = 'assets'
    GROUP BY input, data_end, feature, bin
    UNION ALL
    SELECT input, data_end, feature, 1, position, n
    FROM served, woe
    SEMI JOIN register_columns USING (feature)
    WHERE input = 'assets' AND target = 'defect' AND n > 0
),

bins AS (
    SELECT input, data_end, feature, bin, sum(if(stretch > 0, n, 0)) AS trained_n
    FROM counted
    GROUP BY input, data_end, feature, bin
),

stretches AS (
    SELECT input, data_end, feature, stretch FROM counted
    UNION
    SELECT input, data_end, feature, 0 FROM counted
),

-- Each stretch against the training data outside it. Half a case a bin keeps the logarithm finite.
shares AS (
    SELECT
        input,
        data_end,
        feature,
        stretch,
        coalesce(n, 0) AS own_n,
        trained_n - if(stretch > 0, own_n, 0) AS other_n,
        (own_n + 0.5) / sum(own_n + 0.5) OVER its_bins AS own_share,
        (other_n + 0.5) / sum(other_n + 0.5) OVER its_bins AS other_share
    FROM stretches
    JOIN bins USING (input, data_end, feature)
    LEFT JOIN counted USING (input, data_end, feature, stretch, bin)
    WINDOW its_bins AS (PARTITION BY input, data_end, feature, stretch)
),

stability AS (
    SELECT
        input,
        data_end,
        feature,
        stretch,
        sum(own_n) AS own_total,
        sum(other_n) AS other_total,
        -- With few cases per bin, chance alone would give a large index.
        CASE WHEN least(own_total, other_total) >= 10 * count(*) THEN
            sum((own_share - other_share) * ln(own_share / other_share))
        END AS psi
    FROM shares
    GROUP BY input, data_end, feature, stretch
),

-- A month of weather is always unlike the whole year, which the model has seen all the same.
usual AS (
    SELECT input, data_end, feature, quantile_disc(psi, 0.95) AS usual_psi
    FROM stability
    WHERE stretch > 0
    GROUP BY input, data_end, feature
)

SELECT
    model,
    model_version,
    input,
    feature,
    other_total AS reference_n,
    own_total AS recent_n,
    psi,
    usual_psi,
    psi > coalesce(usual_psi, 0) + 0.25 AS is_drifting
FROM served
JOIN stability USING (input, data_end)
LEFT JOIN usual USING (input, data_end, feature)
WHERE stretch = 0
