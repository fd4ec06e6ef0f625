-- For the worklist: assets whose data cannot say that they are well.
WITH sensors AS (
    SELECT
        asset_id,
        array_to_string(list(tag || ' ' || CASE problem
            WHEN 'frozen' THEN 'is frozen'
            WHEN 'stale' THEN 'has stopped'
            ELSE 'has no usable limits'
        END ORDER BY tag, problem)[:3], ', ')
            || if(count(*) > 3, printf(' and %d more', count(*) - 3), '') AS faults,
        bool_or(problem IN ('frozen', 'stale')) AS has_dead_sensor
    FROM data_quality
    WHERE is_current AND tag IS NOT NULL
        AND problem IN ('frozen', 'stale', 'no_limits', 'inverted_limits')
    GROUP BY asset_id
),

unseen AS (
    SELECT
        asset_id,
        condition.state,
        condition.is_stale,
        condition.was_alert OR asset_id IN (SELECT asset_id FROM warnings WHERE is_open)
            AS was_troubled,
        (epoch(build_as_of()) - epoch(condition.ts)) / 3600 AS silent_hours,
        coalesce(condition.coverage, 0) AS coverage,
        sensors.faults,
        sensors.has_dead_sensor
    FROM asset_condition AS condition
    JOIN asset_intervals AS intervals USING (asset_id)
    LEFT JOIN sensors USING (asset_id)
    WHERE intervals.has_readings
        AND (condition.state = 'unknown' OR condition.is_stale OR sensors.has_dead_sensor)
),

alarm_logs AS (
    SELECT
        asset_id,
        count(DISTINCT floor(epoch(ts) / 86400)) AS busy_days,
        busy_days / ((epoch(max(ts)) - epoch(min(ts))) / 86400 + 3) AS busy_share,
        floor((epoch(build_as_of()) - epoch(max(ts))) / 86400) AS silent_days
    FROM internal.alarm_events
    WHERE ts <= build_as_of()
    GROUP BY asset_id
),

findings AS (
    SELECT
        asset_id,
        CASE
            WHEN is_stale AND was_troubled THEN 1
            WHEN is_stale OR state = 'unknown' THEN 0.5
            ELSE 0.5 * (1 - coverage)
        END AS strength,
        CASE
            WHEN is_stale THEN concat(
                'Condition unknown: its readings are stale',
                ', with none for ' || CASE
                    WHEN silent_hours < 2 THEN printf('%.0f min', 60 * silent_hours)
                    WHEN silent_hours < 48 THEN printf('%.0f h', silent_hours)
                    ELSE printf('%.0f days', silent_hours / 24)
                END,
                if(was_troubled, '. It was in alert or under a warning when they stopped.', '.')
            )
            ELSE concat(
                if(state = 'unknown', 'Condition unknown', 'Condition partly unknown'),
                ': ' || faults, '.'
            )
        END AS reason,
        CASE
            WHEN is_stale AND was_troubled THEN 'Inspect the asset and restore its data feed'
            WHEN is_stale THEN 'Restore the data feed'
            WHEN has_dead_sensor THEN 'Check the sensors'
            ELSE 'Give limits in tags, or load more readings'
        END AS action
    FROM unseen

    UNION ALL

    -- A quiet log is good news, unless its past makes so long a silence a one-in-a-million event.
    SELECT
        asset_id,
        0.5,
        printf('Need of repair unknown: its alarm log looks stale, with none for %.0f days '
               || 'after alarms on %.0f%% of days.', silent_days, 100 * busy_share),
        'Check the alarm feed'
    FROM alarm_logs
    WHERE busy_days >= 20 AND silent_days >= 3 AND pow(1 - busy_share, silent_days) < 1e-6
)

SELECT
    asset_id,
    'unknown' AS urgency,
    strength,
    reason,
    action,
    build_as_of() + to_seconds(3600 * setting('worklist.check_hours')::DOUBLE) AS due_at,
    NULL::VARCHAR AS model_version
FROM findings
