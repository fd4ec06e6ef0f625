-- What today's models say of the time that one asset has left, from its data up to a time.
CREATE OR REPLACE MACRO live.time_remaining_at(asset, at_ts) AS TABLE
WITH origin AS MATERIALIZED (
    FROM internal.origin_at(asset, at_ts)
),

-- The asset's index reaches 0 when any tag's does. The NULL tag is the asset's own index.
tag_histories AS (
    SELECT
        features.asset_id,
        tag,
        max(ts) AS newest,
        list({'epoch': epoch(ts), 'tci': tci::DOUBLE}) AS history
    FROM condition_features AS features
    JOIN origin
        ON features.asset_id = origin.asset_id
        AND ts <= known_at AND ts >= known_at - to_seconds(3600 * lookback_hours)
    WHERE tci IS NOT NULL
    GROUP BY features.asset_id, tag, known_at, hold_seconds
    -- Enough values for a line, and still being measured at about its own rate.
    HAVING count(*) >= 7
        AND epoch(known_at) - epoch(newest)
            <= hold_seconds + 2 * (epoch(newest) - epoch(min(ts))) / count(*)
),

trends AS (
    SELECT
        asset_id,
        tag,
        (epoch(known_at) - epoch(newest)) / 3600 AS hours_passed,
        hours_to_limit(
            serving_version('time_remaining'),
            asset_type, greatest(interval_seconds, 3600), lookback_hours, renewals, history
        ) AS trend
    FROM origin JOIN tag_histories USING (asset_id)
),

first_tag AS (
    SELECT
        asset_id,
        min(trend.hours - hours_passed) AS hours,
        min(trend.low - hours_passed) AS low,
        min(trend.high - hours_passed) AS high,
        arg_min(tag, (trend.hours, tag)) FILTER (isfinite(trend.hours)) AS tag
    FROM trends
    GROUP BY asset_id
),

newest_features AS (
    SELECT asset_id, max(ts) AS ts, arg_max(features, ts) AS features
    FROM (
        SELECT
            features.asset_id,
            ts,
            list(struct_pack(
                tag, value, tci, residual, mean_6h, mean_24h, mean_168h, slope_24h, slope_168h,
                tci_24h, residual_6h, residual_24h
            )) AS features
        FROM condition_features AS features
        JOIN origin
            ON features.asset_id = origin.asset_id
            AND ts <= read_at AND ts >= read_at - to_seconds(3600 + hold_seconds)
        WHERE serving_version('time_remaining_defect') IS NOT NULL
        GROUP BY features.asset_id, ts
    )
    GROUP BY asset_id
),

survival AS (
    SELECT
        origin.asset_id,
        is_down,
        (epoch(read_at) - epoch(ts)) / 3600 AS hours_passed,
        hours_to_defect(
            serving_version('time_remaining_defect'),
            asset_type, hours_since_defect, hours_since_renewal, features
        ) AS life
    FROM origin
    JOIN newest_features USING (asset_id),
        internal.age_at(origin.asset_id, origin.read_at, origin.asked_at)
),

targets AS (
    SELECT
        asset_id,
        known_at AS as_of,
        'limit' AS target,
        known_tci <= 0 AS is_there,
        [hours, low, high] AS ends,
        if(is_there, known_worst_tag, coalesce(tag, known_worst_tag)) AS tag,
        'trend' AS method,
        epoch(asked_at) - epoch(known_at) > hold_seconds AS is_stale,
        serving_version('time_remaining') AS model_version
    FROM origin LEFT JOIN first_tag USING (asset_id)
    WHERE known_tci <= 0 OR hours IS NOT NULL

    UNION ALL

    SELECT
        asset_id,
        read_at,
        'defect',
        is_down,
        [life.hours - hours_passed, life.low - hours_passed, life.high - hours_passed],
        NULL,
        life.method,
        epoch(asked_at) - epoch(read_at) > hold_seconds,
        serving_version('time_remaining_defect')
    FROM origin JOIN survival USING (asset_id)
    WHERE life IS NOT NULL
),

-- 0 is kept for what has already happened.
bounded AS (
    SELECT *, [
        CASE
            WHEN is_there THEN 0
            WHEN x <= setting('condition.max_hours')::DOUBLE THEN round(greatest(x, 0.1), 2)
        END FOR x IN ends
    ] AS within
    FROM targets
    WHERE model_version IS NOT NULL
)

SELECT
    asset_id,
    as_of,
    target,
    within[1] AS hours,
    within[2] AS hours_low,
    within[3] AS hours_high,
    if(hours_low IS NULL, NULL, tag) AS tag,
    method,
    is_stale,
    model_version
FROM bounded
