-- An asset's age at a reading, and whether it has an open defect at that or a later time.
CREATE OR REPLACE MACRO internal.age_at(asset, read_ts, at_ts) AS TABLE
WITH asked AS (
    SELECT asset AS asked_id, read_ts AS asked_reading, at_ts AS asked_time
)

SELECT
    (epoch(asked_reading) - coalesce(
        max(epoch(coalesce(ended_at, ts))) FILTER (coalesce(ended_at, ts) <= asked_reading),
        epoch(first_ts)
    )) / 3600 AS hours_since_defect,
    least(
        hours_since_defect,
        (epoch(asked_reading) - list_max([x FOR x IN renewals IF x <= epoch(asked_reading)])) / 3600
    ) AS hours_since_renewal,
    -- A defect with no end is over once a reading or a repair follows it.
    coalesce(bool_or(coalesce(
        ended_at > asked_time,
        ts >= asked_reading
            AND len([x FOR x IN renewals IF x BETWEEN epoch(ts) AND epoch(asked_time)]) = 0
    )) FILTER (ts IS NOT NULL), false) AS is_down
FROM asked
JOIN internal.outlook_assets AS outlook ON outlook.asset_id = asked_id
LEFT JOIN defects ON defects.asset_id = asked_id AND ts <= asked_time
GROUP BY asked_reading, asked_time, first_ts, renewals
