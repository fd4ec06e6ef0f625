-- For the worklist: assets with fresh readings that are in alert or have an open warning.
WITH troubled AS (
    SELECT asset_id, condition.ts, condition.state = 'alert' AS is_alert, warnings.tag AS warned_tag,
        warnings.state, warnings.defect_type, warnings.probability, warnings.target,
        warnings.hours_left, warnings.hours_left_low, warnings.hours_left_high
    FROM asset_condition AS condition
    LEFT JOIN (FROM warnings WHERE is_open) AS warnings USING (asset_id)
    WHERE NOT condition.is_stale AND (condition.state = 'alert' OR warnings.is_open)
),

tags_now AS (
    SELECT asset_id, tag, tci, value, expected
    FROM tag_health
    SEMI JOIN troubled USING (asset_id, ts)
),

own_worst AS (
    SELECT asset_id, first(tag ORDER BY tci, tag) AS worst_tag, min(tci) AS tci
    FROM tags_now
    GROUP BY asset_id
),

-- A parent takes on the index of its children. It needs a crew only for trouble of its own.
own_trouble AS (
    SELECT
        troubled.* REPLACE (troubled.is_alert AND is_own AS is_alert),
        own_worst.tci,
        if(troubled.is_alert AND is_own, own_worst.worst_tag,
           coalesce(troubled.warned_tag, own_worst.worst_tag)) AS tag
    FROM troubled
    JOIN own_worst USING (asset_id)
    JOIN asset_health AS health USING (asset_id, ts),
    LATERAL (SELECT health.worst_asset_id = health.asset_id OR own_worst.tci <= 0 AS is_own)
    WHERE is_own OR troubled.probability IS NOT NULL
),

evidence AS (
    SELECT
        asset_id,
        nullif(limits.component, 'general') AS component,
        limits.unit,
        concat(if(limits.is_learned, 'learned ', ''),
               if(health.value < health.expected, 'lower ', ''), 'limit') AS limit_name,
        health.value,
        if(health.value >= health.expected, limits.limit_high, limits.limit_low)
            + if(limits.is_learned AND limits.has_context, health.expected - limits.nominal, 0)
            AS near_limit,
        list_transform([health.value, near_limit],
                       lambda x: printf(if(abs(x) < 9999, '%.4g', '%.0f'), x)) AS shown
    FROM own_trouble
    JOIN tags_now AS health USING (asset_id, tag)
    JOIN tag_limits AS limits USING (asset_id, tag)
),

leads AS (
    SELECT asset_id, defect_type, min(lead_hours) AS lead_hours
    FROM defect_probability
    SEMI JOIN own_trouble USING (asset_id, defect_type)
    GROUP BY asset_id, defect_type
),

past_defects AS (
    SELECT asset_id, ts, ended_at, defect_type, count(*) OVER (PARTITION BY defect_type) AS defects
    FROM defects
    SEMI JOIN own_trouble USING (defect_type)
    WHERE ts <= build_as_of()
),

-- The repair that followed most of the defects of a type, if one did.
usual_repairs AS (
    SELECT past.defect_type, done.action
    FROM past_defects AS past
    JOIN repair_actions AS done
        ON done.asset_id = past.asset_id
        AND done.ts BETWEEN past.ts AND coalesce(past.ended_at, past.ts) + INTERVAL 72 HOUR
    WHERE done.is_planned IS NOT true AND done.ts <= build_as_of()
    GROUP BY past.defect_type, done.action, past.defects
    HAVING count(*) >= 2 AND 2 * count(*) > past.defects
    QUALIFY row_number() OVER (
        PARTITION BY past.defect_type ORDER BY count(*) DESC, done.action
    ) = 1
)

SELECT
    asset_id,
    CASE
        WHEN is_alert OR state = 'close to failure' THEN 'now'
        WHEN state = 'warning' THEN 'soon'
        ELSE 'watch'
    END AS urgency,
    if(is_alert, 1, coalesce(probability, 1 - greatest(tci, 0))) AS strength,
    concat_ws(
        ' ',
        if(is_alert, 'In alert.', if(state = 'close to failure', 'Close to failure.', NULL)),
        printf('%.2g%% chance of %s', least(100 * probability, 99),
               if(defect_type = 'unspecified', 'a defect', defect_type))
            || concat(printf(' within %.0f h', lead_hours), '.'),
        coalesce(
            tag || ' is ' || shown[1]
                || concat(' ' || unit, ' (' || limit_name || ' ' || shown[2] || ')', '.'),
            'Look at ' || tag || '.'
        ),
        if(hours_left > 0, concat(
            if(target = 'limit', 'A limit is', 'A defect is'),
            printf(' expected in %.0f h', greatest(hours_left, 1)),
            coalesce(
                printf(' (likely %.0f to %.0f h).', floor(hours_left_low), ceil(hours_left_high)),
                printf(', perhaps within %.0f h.', greatest(floor(hours_left_low), 1))
            )
        ), NULL)
    ) AS reason,
    coalesce(
        usual_repairs.action,
        'Inspect ' || component || ': check ' || tag,
        'Check ' || tag,
        'Inspect the asset'
    ) AS action,
    -- The early end of the interval, so that nine in ten crews come in time.
    if(is_alert, build_as_of(), greatest(build_as_of(), ts + to_seconds(round(3600 * least(
        hours_left_low, lead_hours, setting('condition.watch_hours')::DOUBLE
    ))))) AS due_at,
    if(probability IS NULL, NULL, serving_version('defect_probability')) AS model_version
FROM own_trouble
LEFT JOIN evidence USING (asset_id)
LEFT JOIN leads USING (asset_id, defect_type)
LEFT JOIN usual_repairs USING (defect_type)
