"""A daily summary of each tag's readings, so that `data_quality` need not read them all."""

from datetime import timedelta

import ibis
import ibis.expr.types as ir
from ibis import _

from warehouse.build import Build
from warehouse.index.grid import epoch_us, step_of
from warehouse.storage.scope import EPOCH, Scope

DAY = timedelta(days=1)
EXTREME_SPANS = 5
"""A reading is extreme this many times as far from nominal as the limit is."""


def update_stretches(build: Build) -> None:
    if not build.store.parts("internal.tag_series") and not build.store.parts("internal.stretches"):
        return
    signals = build.stage(
        "checked_signals",
        """SELECT *, row_number() OVER ()::INT AS signal_no
           FROM internal.signals JOIN internal.tag_rules USING (asset_id, tag, first_ts)""",
    )
    days = [scope.align(DAY) for scope in build.changes()]
    for piece in build.store.slices("internal.tag_series", days):
        # A day that was cut goes to the piece in which it ends.
        start, end = (time and time - (time - EPOCH) % DAY for time in (piece.start, piece.end))
        if start is None or start != end:
            scope = Scope(piece.asset_ids, start, end)
            series = scope.filter(build.table("internal.tag_series"))
            build.store.replace("internal.stretches", scope, stretches(series, signals))


def stretches(series: ir.Table, signals: ir.Table) -> ir.Table:
    rows = series.filter(_.state != "held").join(signals, ["asset_id", "tag"])
    rows = rows.mutate(
        day=epoch_us(rows.ts) // (DAY // timedelta(microseconds=1)),
        step=step_of(rows),
        low=ibis.coalesce(_.low, _.value),
        high=ibis.coalesce(_.high, _.value),
    )
    span = ibis.greatest(rows.low_span, rows.high_span)
    middle = rows.is_learned.ifelse(ibis.coalesce(rows.expected, rows.nominal), rows.nominal)
    is_extreme = ibis.greatest(rows.high - middle, middle - rows.low) > EXTREME_SPANS * span
    # Load and on/off signals rest at 0 or 1 for good reason.
    is_frozen = (rows.state == "frozen") & ((rows.role == "condition") | ~rows.value.isin([0, 1]))
    summary = {
        "ts": _.ts.min(),
        "last_ts": _.ts.max(),
        "n": _.count(),
        "low": _.low.min(),
        "high": _.high.max(),
    }
    # Most days lack too few steps to hold a gap, and need no sorting.
    days = rows.group_by("signal_no", "day", "hold_steps").aggregate(
        **summary, missing=_.step.max() - _.step.min() + 1 - _.count()
    )
    is_whole = days.missing <= days.hold_steps
    broken = rows.semi_join(days.filter(~is_whole), ["signal_no", "day"])
    columns = ("signal_no", "day", "step", "hold_steps", "ts", "low", "high")
    marked = ibis.union(
        broken.select(*columns, kind=ibis.literal("read")),
        rows.filter(is_frozen).select(*columns, kind=ibis.literal("frozen")),
        rows.filter(is_extreme).select(*columns, kind=ibis.literal("extreme")),
    )
    order = {"group_by": ["signal_no", "kind", "day"], "order_by": "step"}
    is_start = marked.step - marked.step.lag().over(**order) > marked.hold_steps + 1
    marked = marked.mutate(start=is_start.ifelse(1, 0))
    marked = marked.mutate(run=_.start.sum().over(ibis.cumulative_window(**order)))
    runs = marked.group_by("signal_no", "kind", "day", "run").aggregate(**summary)
    whole = days.filter(is_whole).mutate(kind=ibis.literal("read"))
    found = ibis.union(*(part.select("signal_no", "kind", *summary) for part in (whole, runs)))
    return found.join(signals.select("signal_no", "asset_id", "tag"), "signal_no")
