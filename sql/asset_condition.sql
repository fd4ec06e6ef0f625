WITH newest AS (
    SELECT asset_id, max(ts) AS ts FROM asset_health WHERE ts <= build_as_of() GROUP BY asset_id
), moving AS (
    SELECT asset_id, coalesce(sum(weight) FILTER (still.n IS NULL), 0) / sum(weight) AS share
    FROM tag_limits LEFT JOIN internal.still_tags AS still USING (asset_id, tag)
    WHERE role = 'condition' AND weight > 0
    GROUP BY asset_id
), aged AS (
    SELECT asset_id, ts, tci, worst_tag, is_alert,
           epoch(build_as_of()) - epoch(ts) > stale_seconds AS is_stale,
           if(is_stale, 0, least(coverage, share)) AS known,
           is_stale OR tci IS NULL OR (known = 0 AND tci > 0) AS is_unknown
    FROM asset_health
    JOIN newest USING (asset_id, ts)
    JOIN asset_intervals USING (asset_id)
    LEFT JOIN moving USING (asset_id)
)
SELECT asset_id, ts,
       CASE WHEN is_unknown THEN 'unknown'
            WHEN is_alert THEN 'alert'
            WHEN tci <= 0 THEN 'beyond limit'
            WHEN known < 1 THEN 'partial'
            ELSE 'within limits' END AS state,
       is_stale, if(is_unknown, NULL, tci) AS tci, worst_tag, known AS coverage,
       is_alert AS was_alert
FROM aged
