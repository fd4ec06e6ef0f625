-- What each flood was made of. Its first alarm may be a stray one that fell just before the burst.
WITH flood_hours AS (
    -- Joining on the hour spares comparing each alarm with every flood of its site.
    SELECT site, started_at, until, unnest(
        generate_series(epoch_us(started_at) // 3600000000, epoch_us(until) // 3600000000)
    ) AS hour
    FROM (SELECT site, started_at, coalesce(ended_at, build_as_of()) AS until FROM alarm_floods)
),

raised AS (
    SELECT coalesce(site, '(no site)') AS site, epoch_us(ts) // 3600000000 AS hour, asset_id, ts, alarm
    FROM internal.alarm_events
    LEFT JOIN assets USING (asset_id)
),

members AS (
    SELECT
        site,
        started_at,
        alarm,
        count(DISTINCT asset_id) AS assets,
        count(*) AS alarms,
        min(ts) AS first_at
    FROM flood_hours
    JOIN raised USING (site, hour)
    WHERE ts BETWEEN started_at AND until
    GROUP BY site, started_at, alarm
)

SELECT
    site,
    started_at,
    row_number() OVER (PARTITION BY site, started_at ORDER BY assets DESC, first_at, alarm) AS rank,
    alarm,
    kinds.description,
    assets,
    members.alarms,
    first_at
FROM members
LEFT JOIN alarm_kinds AS kinds USING (alarm)
