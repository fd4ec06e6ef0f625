-- For the worklist: advised repairs, alarms that the recommender does not know, and, for assets
-- that it does not serve, a day with far more alarms than usual.
WITH advice AS (
    SELECT first.*, second.action AS next_action, second.probability AS next_probability
    FROM repair_recommendations AS first
    LEFT JOIN repair_recommendations AS second
        ON second.asset_id = first.asset_id AND second.rank = 2 AND second.probability >= 0.1
    WHERE first.rank = 1
),

recent AS (
    SELECT asset_id, ts, alarm, ts > build_as_of() - INTERVAL 24 HOUR AS is_today
    FROM internal.alarm_events
    ANTI JOIN advice USING (asset_id)
    WHERE ts > build_as_of() - INTERVAL 744 HOUR AND ts <= build_as_of() AND NOT is_maintenance
),

counted AS (
    SELECT
        asset_id,
        count(*) FILTER (is_today) AS today,
        count(*) FILTER (NOT is_today)
            / greatest((epoch(build_as_of()) - epoch(min(ts))) / 86400 - 1, 1) AS usual
    FROM recent
    GROUP BY asset_id
),

commonest AS (
    SELECT asset_id, alarm
    FROM recent
    WHERE is_today
    GROUP BY asset_id, alarm
    QUALIFY row_number() OVER (PARTITION BY asset_id ORDER BY count(*) DESC, alarm) = 1
)

SELECT
    asset_id,
    'soon' AS urgency,
    repair_probability AS strength,
    concat_ws(
        ' ',
        printf('%.2g%% chance that a repair is needed. Likeliest: %s (%.2g%%)',
               least(100 * repair_probability, 99), action, least(100 * probability, 99))
            || concat(printf(', then %s (%.2g%%)', next_action,
                             least(100 * next_probability, 99)), '.'),
        rtrim(nullif(evidence, ''), '.') || '.'
    ) AS reason,
    action,
    as_of + to_seconds(86400 * setting('repairs.horizon_days')::DOUBLE) AS due_at,
    model_version
FROM advice
WHERE is_advised AND action IS NOT NULL

UNION ALL

SELECT
    asset_id,
    'unknown',
    0.5,
    'Its alarms are unlike any that the recommender has seen, so the repair is unknown.',
    'Read its alarm log',
    as_of + to_seconds(3600 * setting('worklist.check_hours')::DOUBLE),
    model_version
FROM advice
WHERE status = 'abstained'

UNION ALL

SELECT
    asset_id,
    'watch',
    1 - usual / today,
    printf('%d alarms in 24 h, against %.1f a day before. Most often: %s.',
           today, usual, coalesce(kinds.description, alarm)),
    'Read its alarm log',
    build_as_of() + to_seconds(3600 * setting('worklist.check_hours')::DOUBLE),
    NULL
FROM counted
JOIN commonest USING (asset_id)
LEFT JOIN alarm_kinds AS kinds USING (alarm)
WHERE today >= setting('worklist.surge_alarms')::INTEGER
    AND today >= setting('worklist.surge_factor')::DOUBLE * usual
