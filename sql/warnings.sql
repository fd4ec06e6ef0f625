WITH remaining AS (
    -- A defect that is already open has 0 hours left, and is past warning of.
    SELECT asset_id, as_of, target, hours, hours_low, hours_high, tag
    FROM time_remaining
    WHERE NOT is_stale AND hours IS NOT NULL AND NOT (target = 'defect' AND hours = 0)
        -- Age alone says nothing of an asset's condition.
        AND method IS DISTINCT FROM 'age alone'
    QUALIFY row_number() OVER (PARTITION BY asset_id ORDER BY hours, target) = 1
),

signals AS (
    SELECT asset_id, ts, 'probability' AS signal, tag, defect_type, probability
    FROM defect_probability
    WHERE is_warning AND ts <= build_as_of()
    UNION ALL BY NAME
    -- A parent's alert repeats that of the asset below it.
    SELECT health.asset_id, ts, 'index' AS signal, worst_tag AS tag, tci, limits.is_learned
    FROM asset_health AS health
    LEFT JOIN tag_limits AS limits ON limits.asset_id = health.asset_id AND limits.tag = worst_tag
    WHERE is_alert AND ts <= build_as_of()
        AND coalesce(worst_asset_id, health.asset_id) = health.asset_id
    UNION ALL BY NAME
    -- One reading past a limit gives 0 hours too; that case is left to the debounced alert.
    SELECT asset_id, as_of AS ts, 'time remaining' AS signal, tag
    FROM remaining
    WHERE hours > 0 AND hours <= setting('condition.watch_hours')::DOUBLE
),

marked AS (
    SELECT
        signals.*,
        greatest(setting('condition.quiet_hours')::DOUBLE * 3600, 1.5 * interval_seconds) AS quiet,
        epoch(ts) - lag(epoch(ts)) OVER (PARTITION BY asset_id ORDER BY ts) AS pause
    FROM signals
    JOIN asset_intervals USING (asset_id)
    WHERE has_readings
),

numbered AS (
    SELECT *, count(*) FILTER (pause > quiet) OVER (PARTITION BY asset_id ORDER BY ts) AS episode
    FROM marked
),

episodes AS (
    SELECT
        asset_id,
        min(ts) AS started_at,
        max(ts) AS last_ts,
        max(quiet) AS quiet,
        string_agg(DISTINCT signal, ', ' ORDER BY signal) AS signals,
        min(ts) FILTER (signal = 'probability') AS warned_at,
        max({'probability': probability, 'defect_type': defect_type, 'tag': tag})
            FILTER (signal = 'probability') AS peak,
        min({'tci': tci, 'tag': tag}) FILTER (signal = 'index') AS lowest,
        bool_or(NOT is_learned) AS passed_given_limit
    FROM numbered
    GROUP BY asset_id, episode
),

scored_until AS (
    SELECT asset_id, max(ts) AS ts FROM defect_probability WHERE ts <= build_as_of() GROUP BY asset_id
),

newest_scores AS (
    SELECT
        asset_id,
        ts,
        bool_or(threshold IS NOT NULL) AS can_warn,
        arg_max(
            {'probability': probability, 'defect_type': defect_type, 'tag': tag},
            (is_warning, probability, defect_type)
        ) AS score,
        bool_or(is_warning) AS is_warning
    FROM defect_probability
    JOIN scored_until USING (asset_id, ts)
    GROUP BY asset_id, ts
),

last_defects AS (
    SELECT asset_id, max(ts) AS ts FROM defects WHERE ts <= build_as_of() GROUP BY asset_id
),

placed AS (
    SELECT
        episodes.*,
        now.is_stale,
        now.tci,
        now.worst_tag,
        now.was_alert,
        scores.can_warn,
        -- Scores are hourly, and stop when too many tags are missing.
        if(epoch(scores.ts) > epoch(now.ts) - 3600, scores.score, NULL) AS score,
        scores.is_warning AND epoch(scores.ts) > epoch(now.ts) - 3600
            AS is_warning,
        -- Readings that stop at a failure end the episode; a feed that dies does not.
        epoch(now.ts) - epoch(last_ts) <= quiet
            AND NOT coalesce(now.is_stale AND last_defects.ts >= now.ts, false) AS is_open
    FROM episodes
    JOIN asset_condition AS now USING (asset_id)
    LEFT JOIN newest_scores AS scores USING (asset_id)
    LEFT JOIN last_defects USING (asset_id)
),

evidence AS (
    SELECT
        placed.*,
        remaining.* EXCLUDE (asset_id, tag),
        remaining.tag AS limit_tag,
        if(is_open, is_warning, peak IS NOT NULL) AS model_warns,
        if(is_open, was_alert, lowest IS NOT NULL) AS index_alerts,
        hours > 0 AND hours <= setting('condition.close_hours')::DOUBLE AS time_is_short
    FROM placed
    LEFT JOIN remaining ON remaining.asset_id = placed.asset_id AND is_open
)

SELECT
    asset_id,
    started_at,
    if(is_open, NULL, last_ts) AS ended_at,
    is_open,
    is_open AND is_stale AS is_stale,
    CASE
        WHEN model_warns AND (index_alerts OR time_is_short) THEN 'close to failure'
        -- Past a learned limit an asset is unusual, which alone does not mean that it will fail.
        WHEN index_alerts AND passed_given_limit AND can_warn IS NOT true THEN 'close to failure'
        WHEN model_warns OR index_alerts OR time_is_short THEN 'warning'
        ELSE 'watch'
    END AS state,
    if(is_open AND peak IS NOT NULL, score, peak).defect_type AS defect_type,
    if(is_open, score, peak).probability AS probability,
    if(is_open, tci, lowest.tci) AS tci,
    hours AS hours_left,
    hours_low AS hours_left_low,
    hours_high AS hours_left_high,
    target,
    CASE
        WHEN is_open AND model_warns THEN score.tag
        WHEN is_open AND index_alerts THEN worst_tag
        ELSE coalesce(limit_tag, peak.tag, lowest.tag, worst_tag)
    END AS tag,
    signals,
    NOT is_open AND coalesce(warned_at <= (
        SELECT max(data_end) FROM internal.defect_scorers
        WHERE model_version = serving_version('defect_probability')
    ), false) AS is_hindsight
FROM evidence
