-- Condition tags that have not moved for a week, or ever. This catches the dead sensors that the
-- index takes at their word, since it has never seen them move.
WITH days AS (
    SELECT asset_id, tag, ts, last_ts, n, low, high,
           arg_max(high, ts) OVER (PARTITION BY asset_id, tag) AS value
    FROM internal.stretches
    WHERE kind = 'read' AND ts <= build_as_of()
), marked AS (
    SELECT *, max(ts) FILTER (low <> value OR high <> value) OVER (PARTITION BY asset_id, tag)
              AS moved_at
    FROM days
)
SELECT asset_id, tag, value, min(ts) AS first_ts, max(last_ts) AS last_ts, sum(n) AS n
FROM marked
JOIN tag_limits USING (asset_id, tag)
JOIN internal.signals USING (asset_id, tag)
WHERE (moved_at IS NULL OR ts > moved_at) AND role = 'condition' AND NOT is_on_change
GROUP BY asset_id, tag, value, moved_at
HAVING sum(n) >= 24 AND (moved_at IS NULL OR epoch(max(last_ts)) - epoch(min(ts)) >= 7 * 86400)
