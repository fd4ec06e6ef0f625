"""A daily summary of each tag's readings, so that `data_quality` need not read them all."""

from datetime import timedelta

import ibis
import ibis.expr.types as ir
from ibis import _

from warehouse.build import Build
from warehouse.index import tci
from warehouse.index.grid import SIGNAL, epoch_us, step_of
from warehouse.storage.scope import EPOCH, Scope

DAY = timedelta(days=1)
_SUMMARY = {
    "ts": _.ts.min(),
    "last_ts": _.ts.max(),
    "n": _.count(),
    "low": _.low.min(),
    "high": _.high.max(),
    "extremity": _.extremity.max(),
}
_FAR = 0.5
"""Of the way to extreme. A lone reading stands out only if its neighbours are not this far."""


def update_stretches(build: Build) -> None:
    if not build.store.parts("internal.tag_series") and not build.store.parts("internal.stretches"):
        return
    build.stage(
        "ruled_signals",
        """SELECT *, row_number() OVER ()::INT AS signal_no
           FROM internal.signals JOIN internal.tag_rules USING (asset_id, tag, first_ts)""",
    )
    signals = build.stage("checked_signals", tci.with_extremes(build.table("ruled_signals")))
    changed = [scope.align(DAY) for scope in build.changes()]
    for piece in build.store.slices("internal.tag_series", changed):
        # A day that was cut goes to the piece in which it ends.
        start, end = (time and time - (time - EPOCH) % DAY for time in (piece.start, piece.end))
        if start is None or start != end:
            scope = Scope(piece.asset_ids, start, end)
            rows = measured(scope.filter(build.table("internal.tag_series")), signals)
            days = build.stage("checked_days", by_day(rows))
            found = days.filter(_.is_whole).select(
                "signal_no", *_SUMMARY, kind=ibis.literal("read")
            )
            # Most days are plain, and need neither sorting nor a second look.
            if build.value("SELECT NOT bool_and(is_plain) FROM checked_days"):
                found = found.union(runs(rows, days).select(*found.columns))
            named = found.join(signals.select("signal_no", *SIGNAL), "signal_no")
            build.store.replace("internal.stretches", scope, named)


def measured(series: ir.Table, signals: ir.Table) -> ir.Table:
    rows = series.filter(_.state != "held").join(signals, SIGNAL)
    low, high = ibis.coalesce(rows.low, rows.value), ibis.coalesce(rows.high, rows.value)
    usual = tci.usual(rows)
    return rows.mutate(
        day=epoch_us(rows.ts) // (DAY // timedelta(microseconds=1)),
        step=step_of(rows),
        low=low,
        high=high,
        extremity=ibis.greatest((usual - low) / rows.below, (high - usual) / rows.above),
        is_frozen=rows.state == "frozen",
    ).select(
        "signal_no", "hold_steps", "ts", "day", "step", "low", "high", "extremity", "is_frozen"
    )


def by_day(rows: ir.Table) -> ir.Table:
    """A day `is_whole` if it lacks too few steps to hold a gap."""
    days = rows.group_by("signal_no", "day", "hold_steps").aggregate(
        **_SUMMARY, steps=_.step.max() - _.step.min() + 1, is_frozen=_.is_frozen.any()
    )
    is_whole = days.steps - days.n <= days.hold_steps
    is_near = days.extremity.fill_null(0) <= _FAR
    return days.mutate(is_whole=is_whole, is_plain=is_whole & is_near & ~days.is_frozen)


def runs(rows: ir.Table, days: ir.Table) -> ir.Table:
    """The unbroken runs of each kind in the days that are not plain."""
    odd = days.filter(~_.is_plain).select("signal_no", "day", "is_whole")
    rows = rows.join(odd, ["signal_no", "day"])
    kinds = {"read": ~_.is_whole, "frozen": _.is_frozen, "far": _.extremity > _FAR}
    marked = ibis.union(
        *(rows.filter(is_kind).mutate(kind=ibis.literal(kind)) for kind, is_kind in kinds.items())
    )
    order = {"group_by": ["signal_no", "kind", "day"], "order_by": "step"}
    is_start = marked.step - marked.step.lag().over(**order) > marked.hold_steps + 1
    marked = marked.mutate(start=is_start.ifelse(1, 0))
    marked = marked.mutate(run=_.start.sum().over(ibis.cumulative_window(**order)))
    return marked.group_by("signal_no", "kind", "day", "run").aggregate(**_SUMMARY)
