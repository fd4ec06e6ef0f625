WITH signals AS (
    SELECT asset_id, tag, role, problem, limit_low >= limit_high AS is_inverted,
           sample_steps * interval_seconds AS sample_seconds,
           (hold_steps + 1) * interval_seconds AS gap_seconds,
           greatest(hold_steps * interval_seconds, setting('condition.stale_hours')::DOUBLE * 3600)
               AS stale_seconds
    FROM internal.signals JOIN tag_limits USING (asset_id, tag)
), stretches AS (
    SELECT asset_id, tag, kind, ts, last_ts, n, low, high, extremity, role, gap_seconds,
           sample_seconds,
           lag(last_ts) OVER kin AS previous_ts,
           epoch(ts) - epoch(previous_ts) AS seconds_before,
           epoch(lead(ts) OVER kin) - epoch(last_ts) AS seconds_after,
           max(last_ts) OVER (PARTITION BY asset_id, tag) AS newest_ts
    FROM internal.stretches JOIN signals USING (asset_id, tag)
    WHERE ts <= build_as_of()
    WINDOW kin AS (PARTITION BY asset_id, tag, kind ORDER BY ts)
), histories AS (
    SELECT asset_id, tag, max(last_ts) AS last_ts,
           epoch(build_as_of()) - epoch(max(last_ts)) AS silent_seconds,
           silent_seconds > max(stale_seconds) AS is_stale
    FROM stretches JOIN signals USING (asset_id, tag)
    WHERE kind = 'read'
    GROUP BY asset_id, tag
), gaps AS (
    SELECT asset_id, tag, 'gap' AS problem, min(previous_ts) AS first_ts, max(ts) AS last_ts,
           count(*) AS n, false AS is_current,
           format('no readings for {:.4g} h in all, {:.4g} h at the longest',
                  sum(seconds_before) / 3600, max(seconds_before) / 3600) AS detail
    FROM stretches WHERE kind = 'read' AND seconds_before > gap_seconds
    GROUP BY asset_id, tag
), stuck AS (
    -- A load rests at its rating for hours, and at 0 for longer, for good reason.
    SELECT asset_id, tag, min(ts) AS first_ts, max(last_ts) AS last_ts, sum(n) AS n,
           max(last_ts) = max(newest_ts) AS is_current, arg_max(high, ts) AS value
    FROM stretches
    WHERE kind = 'frozen' AND (role = 'condition' OR high <> 0)
    GROUP BY asset_id, tag, role
    HAVING role = 'condition' OR max(n * sample_seconds) >= 20 * 3600
    UNION ALL
    SELECT asset_id, tag, first_ts, last_ts, n, true, value FROM internal.still_tags
), frozen AS (
    SELECT asset_id, tag, 'frozen' AS problem, min(first_ts) AS first_ts, max(last_ts) AS last_ts,
           max(n) AS n, bool_or(is_current) AS is_current,
           format('stuck on one value, last on {:g}', arg_max(value, stuck.last_ts)) AS detail
    FROM stuck GROUP BY asset_id, tag
), spikes AS (
    -- An extreme reading is a spike once the next one has come back; one that stays is an alert.
    SELECT asset_id, tag, 'spike' AS problem, min(ts) AS first_ts, max(ts) AS last_ts,
           count(*) AS n, false AS is_current,
           format('lone readings far outside the limits, from {:g} to {:g}', min(low), max(high))
               AS detail
    FROM stretches
    WHERE kind = 'far' AND extremity > 1 AND n <= 2 AND last_ts < newest_ts
      AND coalesce(least(seconds_before, seconds_after) > gap_seconds, true)
    GROUP BY asset_id, tag
), stale AS (
    -- A feed that stopped as a whole is one problem, not one for each tag.
    SELECT asset_id, if(is_whole_feed, NULL, tag) AS stale_tag, 'stale' AS problem,
           max(last_ts) AS first_ts, build_as_of() AS until_ts, NULL AS n, true AS is_current,
           format('no readings for the last {:.1f} h', min(silent_seconds) / 3600) AS detail
    FROM (SELECT *, bool_and(is_stale) OVER (PARTITION BY asset_id) AS is_whole_feed FROM histories)
    WHERE is_stale
    GROUP BY asset_id, stale_tag
), bad_limits AS (
    SELECT asset_id, tag,
           if(is_inverted OR signals.problem LIKE 'nominal%', 'inverted_limits', 'no_limits'),
           NULL, NULL, NULL, true, signals.problem
    FROM signals WHERE signals.problem IS NOT NULL
), unread_bad_limits AS (
    SELECT asset_id, tag, 'inverted_limits', NULL, NULL, NULL, true,
           'limit_low is not below limit_high'
    FROM (SELECT DISTINCT asset_id, tag FROM tags ANTI JOIN signals USING (tag)
          WHERE limit_low >= limit_high)
)
FROM gaps UNION ALL FROM frozen UNION ALL FROM spikes
UNION ALL FROM stale UNION ALL FROM bad_limits UNION ALL FROM unread_bad_limits
