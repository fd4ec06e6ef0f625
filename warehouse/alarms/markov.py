"""Which alarm follows which: a first-order Markov chain over each asset's alarms."""

from datetime import timedelta

import ibis
import ibis.expr.types as ir

from warehouse.alarms.common import SECOND, micros, month_of

_STATE = ["asset_type", "alarm"]
"""There is one chain per asset type, since two makers can mean different things by one code."""
_PRECISION = 1_000_000
"""Logarithms are summed as integers, so that the order of the sum does not matter."""


def steps(events: ir.Table, assets: ir.Table, within: timedelta) -> ir.Table:
    """The transitions of each month."""
    events = events.filter(~events.is_maintenance)
    in_order = ibis.window(group_by="asset_id", order_by=["ts", "alarm"])
    pairs = events.select(
        "asset_id",
        month=month_of(events.ts),
        alarm=events.alarm.lag().over(in_order),
        next_alarm=events.alarm,
        gap=(micros(events.ts) - micros(events.ts.lag().over(in_order))) / SECOND,
    )
    pairs = pairs.filter(pairs.gap <= within.total_seconds())
    pairs = pairs.left_join(assets.select("asset_id", "asset_type"), "asset_id")
    return pairs.group_by("month", *_STATE, "next_alarm").agg(
        transitions=pairs.count(), log_gaps=((1 + pairs.gap).ln() * _PRECISION).cast("int64").sum()
    )


def chain(steps: ir.Table) -> ir.Table:
    """`next_alarms`."""
    pairs = steps.group_by(*_STATE, "next_alarm").agg(
        transitions=steps.transitions.sum(), log_gaps=steps.log_gaps.sum()
    )
    likeliest_first = ibis.window(
        group_by=_STATE, order_by=[ibis.desc("transitions"), "next_alarm"]
    )
    return pairs.mutate(
        rank=ibis.row_number().over(likeliest_first) + 1,
        probability=pairs.transitions / pairs.transitions.sum().over(group_by=_STATE),
        typical_gap_seconds=((pairs.log_gaps / pairs.transitions / _PRECISION).exp() - 1).round(),
    )
