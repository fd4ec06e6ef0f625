-- What today's forecaster says of one asset from its index up to a time.
CREATE OR REPLACE MACRO live.health_forecast_at(asset, at_ts) AS TABLE
WITH origin AS (
    FROM internal.origin_at(asset, at_ts) WHERE serving_version('health_forecast') IS NOT NULL
),

steps AS (
    SELECT health.asset_id, epoch(max(ts)) AS epoch, arg_max(tci, ts) AS tci
    FROM asset_health AS health
    JOIN origin
        ON health.asset_id = origin.asset_id
        AND ts <= known_at AND ts >= known_at - INTERVAL 168 HOUR
    WHERE tci IS NOT NULL
    GROUP BY health.asset_id, ceil(epoch(ts) / step_seconds)
),

last_week AS (
    SELECT asset_id, list({'epoch': epoch, 'tci': tci}) AS history FROM steps GROUP BY asset_id
),

forecasts AS (
    SELECT
        asset_id,
        known_at AS as_of,
        epoch(asked_at) - epoch(known_at) > hold_seconds AS is_stale,
        unnest(forecast_index(
            serving_version('health_forecast'),
            asset_type, step_seconds, gap_seconds, renewals, history
        )) AS forecast
    FROM origin JOIN last_week USING (asset_id)
)

SELECT
    asset_id,
    as_of,
    forecast.horizon_hours,
    forecast.tci,
    forecast.low AS tci_low,
    forecast.high AS tci_high,
    forecast.method,
    is_stale,
    serving_version('health_forecast') AS model_version
FROM forecasts
