"""Each asset's interval and each tag's hold, from the first readings of each tag.

They depend on those readings alone, not on the order of arrival, so they stay fixed as data grows
and any split of the data gives the same grid.
"""

from dataclasses import replace

import ibis
import ibis.expr.types as ir
from ibis import _

from warehouse.build import Build
from warehouse.index.grid import SIGNAL, epoch_us
from warehouse.quoting import literal
from warehouse.storage.scope import Scope

FIRST_READINGS = 64
ROUND_SECONDS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200, 86400]
HELD_SAMPLES = 3
MAX_ROWS_PER_READING = 10
"""One fast tag among many slow ones does not set the interval if it would cost more than this."""


def spans(readings: ir.Table, signals: ir.Table) -> ir.Table:
    """Each signal's count and period, with a guess of the time `until` which it takes twice
    `FIRST_READINGS`, so that its first readings are found without sorting them all."""
    rows = readings.semi_join(signals, SIGNAL)
    now = epoch_us(rows.ts)
    found = rows.group_by(SIGNAL).aggregate(n=_.count(), start=now.min(), end=now.max())
    return found.mutate(until=_.start + ((_.end - _.start) / _.n * 2 * FIRST_READINGS).ceil())


def first_readings(readings: ir.Table, spans: ir.Table) -> ir.Table:
    rows = readings.join(spans, SIGNAL)
    rows = rows.filter(epoch_us(rows.ts) <= rows.until).select(*SIGNAL, "ts", "value")
    order = ibis.window(group_by=SIGNAL, order_by="ts")
    return rows.mutate(place=ibis.row_number().over(order)).filter(_.place < FIRST_READINGS)


def update_sampling(build: Build) -> None:
    """Look again at the tags whose first readings may have changed."""
    scopes = build.changes()
    arrived = " UNION ".join(
        f"""SELECT DISTINCT asset_id, tag FROM ({build.store.scan("readings", scope)})
            WHERE ts <= {literal(build.as_of)}"""
        for scope in scopes
    )
    rewritten = " OR ".join(replace(scope, end=None).condition("last_ts") for scope in scopes)
    pending = build.stage(
        "pending_signals",
        f"""({arrived})
            EXCEPT SELECT asset_id, tag FROM internal.sampling WHERE n = {FIRST_READINGS}
            UNION SELECT asset_id, tag FROM internal.sampling WHERE {rewritten}""",
    )
    if not build.value("SELECT count(*) FROM pending_signals"):
        return
    known_from = build.value(
        """SELECT min(first_ts) FROM internal.sampling
           SEMI JOIN pending_signals USING (asset_id, tag)"""
    )
    start = scopes[0].start
    _stage_first_readings(build, Scope(start=start and min(start, known_from or start)), pending)
    build.write(
        "internal.sampling",
        f"""WITH steps AS (
               SELECT asset_id, tag, ts, value, place,
                      (epoch_us(ts) - lag(epoch_us(ts)) OVER signal) / 1e6 AS gap,
                      value <> lag(value) OVER signal AS is_change
               FROM first_readings WINDOW signal AS (PARTITION BY asset_id, tag ORDER BY ts)
           )
           SELECT asset_id, tag, min(ts) AS first_ts, max(ts) AS last_ts, count(*) AS n,
                  quantile_disc(gap, 0.25) AS gap_seconds,
                  coalesce(quantile_disc(gap, 0.6) <= 1.25 * gap_seconds, false) AS is_regular,
                  -- Up to the last change, for a sensor that sticks within its first readings.
                  CASE WHEN bool_and(value IN (0, 1)) THEN NULL
                       WHEN count_if(is_change) >= 12
                       THEN count_if(is_change) / max(place) FILTER (is_change)
                       WHEN bool_or(is_change) THEN 1 / {FIRST_READINGS} END AS change_rate
           FROM steps GROUP BY asset_id, tag
           UNION ALL BY NAME
           FROM internal.sampling ANTI JOIN pending_signals USING (asset_id, tag)""",
    )


def _stage_first_readings(build: Build, period: Scope, signals: ir.Table) -> None:
    readings = period.filter(build.table("readings"))
    guessed = build.stage("guessed_spans", spans(readings, signals))
    build.stage("first_readings", first_readings(readings, guessed))
    # A tag that was slow at first and fast later has too few readings before the guess.
    whole = build.stage(
        "whole_spans",
        f"""SELECT asset_id, tag, found < least(n, {FIRST_READINGS}) AS is_short,
                   if(is_short, "end", until) AS until
            FROM guessed_spans
            JOIN (SELECT asset_id, tag, count(*) AS found FROM first_readings GROUP BY ALL)
                 USING (asset_id, tag)""",
    )
    if build.value("SELECT bool_or(is_short) FROM whole_spans"):
        build.stage("first_readings", first_readings(readings, whole))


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
                   greatest(288, 86400 / interval_seconds / sample_steps) AS longest_rest,
                   CASE WHEN change_rate >= 0.75 THEN 12 WHEN change_rate >= 0.4 THEN 72
                        WHEN change_rate >= 0.15 THEN 288
                        WHEN change_rate > 0 THEN longest_rest END AS resting_samples
            FROM gaps LEFT JOIN intervals USING (asset_id)
        )
        SELECT asset_id, tag, first_ts, interval_seconds, is_on_change, sample_steps,
               floor(CASE WHEN is_on_change THEN greatest(longest_steps, 1)
                          ELSE greatest(1.5 * sample_steps,
                                        least({HELD_SAMPLES} * sample_steps, longest_steps))
                     END) AS hold_steps,
               CASE WHEN NOT is_on_change THEN ceil(resting_samples * sample_steps)
               END AS frozen_steps,
               CASE WHEN NOT is_on_change THEN ceil(longest_rest * sample_steps)
               END AS longest_rest_steps
        FROM placed"""
