-- Condition tags that have not moved for a week, or ever. This catches the dead sensors that the
-- index takes at their word, since it has never seen them move.
WITH days AS NOT MATERIALIZED (
    FROM internal.stretches WHERE kind = 'read' AND ts <= build_as_of()
), watched AS (
    SELECT asset_id, tag, max(ts) FILTER (low < high) AS moved_at
    FROM days
    JOIN tag_limits USING (asset_id, tag)
    JOIN internal.signals USING (asset_id, tag)
    WHERE role = 'condition' AND NOT is_on_change
    GROUP BY asset_id, tag
)
SELECT asset_id, tag, min(low) AS value, min(ts) AS first_ts, max(last_ts) AS last_ts, sum(n) AS n
FROM days JOIN watched USING (asset_id, tag)
WHERE moved_at IS NULL OR ts > moved_at
GROUP BY asset_id, tag, moved_at
HAVING min(low) = max(high) AND sum(n) >= 24
   AND (moved_at IS NULL OR epoch(max(last_ts)) - epoch(min(ts)) >= 7 * 86400)
