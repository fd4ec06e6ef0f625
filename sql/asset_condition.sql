WITH newest AS (
    SELECT asset_id, max(ts) AS ts, arg_max_null(tci, ts) AS tci,
           arg_max_null(worst_tag, ts) AS worst_tag, arg_max(coverage, ts) AS coverage,
           arg_max(is_alert, ts) AS was_alert
    FROM asset_health WHERE ts <= build_as_of() GROUP BY asset_id
), aged AS (
    SELECT newest.*, epoch(build_as_of()) - epoch(ts) > stale_seconds AS is_stale
    FROM newest JOIN asset_intervals USING (asset_id)
)
SELECT asset_id, ts,
       CASE WHEN is_stale OR tci IS NULL THEN 'unknown'
            WHEN was_alert THEN 'alert'
            WHEN tci <= 0 THEN 'beyond limit'
            WHEN coverage < 1 THEN 'partial'
            ELSE 'healthy' END AS state,
       is_stale, if(is_stale, NULL, tci) AS tci, worst_tag,
       if(is_stale, 0, coverage) AS coverage, was_alert
FROM aged
