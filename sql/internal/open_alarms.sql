-- The alarms of one asset that no repair has answered at a time, newest first: those of the last
-- `window_days` since its last unplanned visit, without chatter and maintenance.
CREATE OR REPLACE MACRO internal.open_alarms(asset, at_ts) AS TABLE
-- The columns are renamed first, so that they cannot capture an argument called `asset_id` or `ts`.
WITH bounds AS (
    SELECT greatest(
        max(visit_ts),
        make_timestamptz(epoch_us(at_ts) - (setting('repairs.window_days')::DOUBLE * 864e8)::BIGINT)
    ) AS opened_at
    FROM (SELECT asset_id AS visit_asset, ts AS visit_ts FROM repair_actions WHERE NOT is_planned)
    WHERE visit_asset = asset AND visit_ts <= at_ts
)

SELECT
    any_value(opened_at) AS opened_at,
    max(alarm_ts) AS last_alarm_at,
    -- The cap bounds the work that a runaway asset can cause.
    max({'ts': epoch_us(alarm_ts) / 1e6, 'alarm': alarm}, 500) AS alarms
FROM (
    SELECT asset_id AS alarm_asset, ts AS alarm_ts, alarm
    FROM internal.alarm_events WHERE NOT is_maintenance
), bounds
WHERE alarm_asset = asset AND alarm_ts <= at_ts AND alarm_ts > opened_at
