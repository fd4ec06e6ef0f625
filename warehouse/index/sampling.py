"""Each asset's interval and each tag's hold, from the first readings of each tag.

They depend on those readings alone, not on the order of arrival, so they stay fixed as data grows
and any split of the data gives the same grid.
"""

from dataclasses import replace

import ibis
import ibis.expr.types as ir
from ibis import _

from warehouse.build import Build
from warehouse.quoting import literal

FIRST_READINGS = 64
ROUND_SECONDS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200, 86400]
HELD_SAMPLES = 3
MAX_ROWS_PER_READING = 10
"""One fast tag among many slow ones does not set the interval if it would cost more than this."""


def first_readings(readings: ir.Table, signals: ir.Table) -> ir.Table:
    order = ibis.window(group_by=["asset_id", "tag"], order_by="ts")
    wanted = readings.select("asset_id", "tag", "ts", "value").semi_join(
        signals, ["asset_id", "tag"]
    )
    return wanted.mutate(place=ibis.row_number().over(order)).filter(_.place < FIRST_READINGS)


def update_sampling(build: Build) -> None:
    """Look again at the tags whose first readings may have changed."""
    scopes = build.changes()
    unsettled = " OR ".join(
        f"""({replace(scope, start=None, end=None).condition()}
             AND (n < {FIRST_READINGS} OR {replace(scope, end=None).condition("last_ts")}))"""
        for scope in scopes
    )
    arrived = " UNION ".join(
        f"""SELECT DISTINCT asset_id, tag FROM ({build.store.scan("readings", scope)})
            WHERE ts <= {literal(build.as_of)}"""
        for scope in scopes
    )
    pending = build.stage(
        "pending_signals",
        f"""({arrived}) EXCEPT SELECT asset_id, tag FROM internal.sampling
            UNION SELECT asset_id, tag FROM internal.sampling WHERE {unsettled}""",
    )
    if not build.value("SELECT count(*) FROM pending_signals"):
        return
    build.stage("first_readings", first_readings(build.table("readings"), pending))
    build.write(
        "internal.sampling",
        """WITH steps AS (
               SELECT asset_id, tag, ts, place,
                      (epoch_us(ts) - lag(epoch_us(ts)) OVER signal) / 1e6 AS gap,
                      value <> lag(value) OVER signal AS is_change
               FROM first_readings WINDOW signal AS (PARTITION BY asset_id, tag ORDER BY ts)
           )
           SELECT asset_id, tag, min(ts) AS first_ts, max(ts) AS last_ts, count(*) AS n,
                  quantile_disc(gap, 0.25) AS gap_seconds,
                  coalesce(quantile_disc(gap, 0.6) <= 1.25 * gap_seconds, false) AS is_regular,
                  -- Up to the last change, for a sensor that sticks within its first readings.
                  CASE WHEN count_if(is_change) >= 12
                       THEN count_if(is_change) / max(place) FILTER (is_change) END AS change_rate
           FROM steps GROUP BY asset_id, tag
           UNION ALL BY NAME
           FROM internal.sampling ANTI JOIN pending_signals USING (asset_id, tag)""",
    )


def signals(interval_seconds: int | None, max_hold_hours: float) -> str:
    """The query of `internal.signals`."""
    return f"""
        WITH rounded AS (
            SELECT *, list_max(list_filter({ROUND_SECONDS}, lambda s: s <= 1.1 * gap_seconds))
                      AS round_gap
            FROM internal.sampling
        ), gaps AS (
            SELECT *,
                   CASE WHEN gap_seconds < 1 THEN 1
                        WHEN is_regular AND gap_seconds > 1.1 * round_gap THEN round(gap_seconds)
                        ELSE round_gap END AS gap,
                   -- A tag that starts later has no say, so that the interval stays as it is.
                   first_ts <= coalesce(min(last_ts) FILTER (n = {FIRST_READINGS}) OVER asset,
                                        first_ts) AS is_early
            FROM rounded WINDOW asset AS (PARTITION BY asset_id)
        ), voters AS (
            SELECT asset_id, gap, 1 / avg(1 / gap) OVER asset AS mean_gap, is_regular AND n > 4
                   AS is_clocked
            FROM gaps WHERE is_early AND gap IS NOT NULL WINDOW asset AS (PARTITION BY asset_id)
        ), intervals AS (
            SELECT asset_id, coalesce(min(gap) FILTER (is_clocked), min(gap)) AS seconds
            FROM voters WHERE gap * {MAX_ROWS_PER_READING} >= mean_gap GROUP BY asset_id
        ), placed AS (
            SELECT gaps.*,
                   coalesce({interval_seconds or "NULL"}, seconds, 3600) AS interval_seconds,
                   NOT (is_regular AND (n > 4 OR gap <= interval_seconds)) AS is_on_change,
                   greatest(gap, interval_seconds) / interval_seconds AS sample_steps,
                   {max_hold_hours * 3600} / interval_seconds AS longest_steps,
                   -- The less often a healthy tag moves, the longer it may rest.
                   CASE WHEN change_rate >= 0.75 THEN 12 WHEN change_rate >= 0.4 THEN 72
                        WHEN change_rate >= 0.15 THEN 288 END AS resting_samples
            FROM gaps LEFT JOIN intervals USING (asset_id)
        )
        SELECT asset_id, tag, first_ts, interval_seconds, is_on_change, sample_steps,
               floor(CASE WHEN is_on_change THEN greatest(longest_steps, 1)
                          ELSE greatest(1.5 * sample_steps,
                                        least({HELD_SAMPLES} * sample_steps, longest_steps))
                     END) AS hold_steps,
               CASE WHEN NOT is_on_change THEN ceil(resting_samples * sample_steps)
               END AS frozen_steps
        FROM placed"""
