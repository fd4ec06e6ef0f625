"""Each asset's alarms without chatter, marked where a crew was at work, and cut into sequences."""

import re

import ibis
import ibis.expr.types as ir

from warehouse.alarms.common import HOUR, MINUTE, SECOND, described, micros
from warehouse.settings.alarms import AlarmSettings


def repeats(alarms: ir.Table, times: int, settings: AlarmSettings) -> ir.BooleanValue:
    """Whether the asset raised the same alarm `times` more in the `chatter_seconds` before."""
    same_alarm = ibis.window(group_by=["asset_id", "alarm"], order_by="ts")
    gap = micros(alarms.ts) - micros(alarms.ts.lag(times).over(same_alarm))
    return (gap <= round(settings.chatter_seconds * SECOND)).fill_null(False)


def without_chatter(alarms: ir.Table, settings: AlarmSettings) -> ir.Table:
    """The first of each run of repeats, however long the run lasts."""
    marked = alarms.mutate(is_chatter=repeats(alarms, 1, settings))
    return marked.filter(~marked.is_chatter).select("asset_id", "ts", "alarm")


def crew_arrivals(alarms: ir.Table, repairs: ir.Table, settings: AlarmSettings) -> ir.Table:
    """When work began on an asset, by the repair log or by the alarm log's own signals."""
    arrivals = repairs.select("asset_id", "ts")
    signals = settings.maintenance_signals
    if not signals:
        return arrivals
    phrases = "|".join(map(re.escape, signals))
    is_signal = alarms.code.isin(signals) | alarms.message.re_search(rf"(?i)\b(?:{phrases})\b")
    return arrivals.union(alarms.filter(is_signal).select("asset_id", "ts"))


def mark_maintenance(alarms: ir.Table, arrivals: ir.Table, settings: AlarmSettings) -> ir.Table:
    """Add `is_maintenance`, from an arrival until `maintenance_hours` after it."""
    stay = round(settings.maintenance_hours * HOUR)
    if not stay:
        return alarms.mutate(is_maintenance=False)
    # Time is cut into blocks as long as a stay. A stay covers the end of one block and the start
    # of the next, so an equality join does the work of a range join.
    at = micros(arrivals.ts)
    stays = arrivals.select("asset_id", block=at // stay, busy_from=at, busy_until=at - stay).union(
        arrivals.select(
            "asset_id", block=at // stay + 1, busy_from=at + 2 * stay, busy_until=at + stay
        )
    )
    blocks = stays.group_by("asset_id", "block").agg(
        busy_from=stays.busy_from.min(), busy_until=stays.busy_until.max()
    )
    joined = alarms.mutate(block=micros(alarms.ts) // stay).left_join(blocks, ["asset_id", "block"])
    is_busy = (micros(joined.ts) >= joined.busy_from) | (micros(joined.ts) < joined.busy_until)
    return joined.select(*alarms.columns, is_maintenance=is_busy.fill_null(False))


def sequences(events: ir.Table, kinds: ir.Table, settings: AlarmSettings) -> ir.Table:
    """`alarm_sequences`."""
    in_order = ibis.window(group_by="asset_id", order_by=["ts", "alarm"])
    rows = events.mutate(
        gap=micros(events.ts) - micros(events.ts.lag().over(in_order)),
        number=ibis.row_number().over(in_order),
    )
    is_first = rows.gap.isnull() | (rows.gap > round(settings.sequence_gap_minutes * MINUTE))
    # Of the rows so far, those that start no sequence are subtracted to leave its number. A
    # running sum or maximum says the same, but costs DuckDB more than the further sort.
    rows = rows.mutate(is_first=is_first)
    alike = ibis.row_number().over(group_by=["asset_id", "is_first"], order_by="number")
    rows = rows.mutate(alike=alike)
    rows = rows.mutate(
        sequence=ibis.ifelse(rows.is_first, rows.alike, rows.number - rows.alike - 1)
    )
    in_sequence = ibis.window(group_by=["asset_id", "sequence"], order_by="number")
    rows = rows.select(
        *events.columns,
        gap_seconds=rows.gap / SECOND,
        sequence_start=rows.ts.nth(0).over(in_sequence),
        position=ibis.row_number().over(in_sequence) + 1,
    )
    return described(rows, kinds)
