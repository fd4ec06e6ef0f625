"""Which alarm follows which: a first-order Markov chain over each asset's alarms."""

import ibis
import ibis.expr.types as ir

from warehouse.alarms.common import SECOND, micros


def next_alarms(events: ir.Table, assets: ir.Table) -> ir.Table:
    """One chain per asset type, since two makers can mean different things by one code."""
    events = events.filter(~events.is_maintenance)
    in_order = ibis.window(group_by="asset_id", order_by=["ts", "alarm"])
    steps = events.select(
        "asset_id",
        "alarm",
        next_alarm=events.alarm.lead().over(in_order),
        gap=(micros(events.ts.lead().over(in_order)) - micros(events.ts)) / SECOND,
    )
    steps = steps.filter(steps.next_alarm.notnull())
    steps = steps.left_join(assets.select("asset_id", "asset_type"), "asset_id")
    state = ["asset_type", "alarm"]
    pairs = steps.group_by(*state, "next_alarm").agg(
        transitions=steps.count(), median_gap_seconds=steps.gap.median()
    )
    likeliest_first = ibis.window(group_by=state, order_by=[ibis.desc("transitions"), "next_alarm"])
    return pairs.mutate(
        rank=ibis.row_number().over(likeliest_first) + 1,
        probability=pairs.transitions / pairs.transitions.sum().over(group_by=state),
    )
