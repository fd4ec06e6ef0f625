"""Lining up an asset's tags on its intervals.

Interval number `step` holds the times in `((step - 1) × interval, step × interval]`. It has rows
only if the asset has a reading in it, and they carry the time of the last such reading: regular
data keeps its own timestamps, and no row holds anything later than its time.
"""

import ibis
import ibis.expr.types as ir
from ibis import _


@ibis.udf.scalar.builtin(signature=((ibis.dtype("timestamp('UTC')"),), ibis.dtype("int64")))
def epoch_us(ts: ir.TimestampValue) -> ir.IntegerValue:
    """Ibis's own epoch goes through the session's time zone, slowly, and drops fractions."""


def step_of(rows: ir.Table) -> ir.IntegerValue:
    return (epoch_us(rows.ts) / (rows.interval_seconds * 1e6)).ceil()


def line_up(readings: ir.Table, signals: ir.Table) -> ir.Table:
    """One row per signal and interval in which it was measured or is held.

    `signals` is `internal.signals` with an `asset_no` and a `signal_no`, which stand in for the
    names here because integers group and sort faster.
    """
    rows = readings.select("asset_id", "tag", "ts", "value").join(signals, ["asset_id", "tag"])
    cells = rows.group_by("asset_no", "signal_no", step=step_of(rows)).aggregate(
        ts=_.ts.max(),
        value=_.value.mean(),
        low=_.value.min(),
        high=_.value.max(),
        last=_.value.argmax(_.ts),
    )
    steps = steps_of(cells)
    cells = _with_state(cells, signals)
    rows = cells.drop("last").union(_held_values(cells, steps, signals))
    return rows.join(steps, ["asset_no", "step"])


def steps_of(cells: ir.Table) -> ir.Table:
    return cells.group_by("asset_no", "step").aggregate(ts=_.ts.max())


def hold(cells: ir.Table, steps: ir.Table) -> ir.Table:
    """Copies of each cell for the following steps, until its signal's next cell or `hold_steps`."""
    order = ibis.window(group_by="signal_no", order_by="step")
    ends = steps.group_by("asset_no").aggregate(end=_.step.max() + 1)
    cells = cells.join(ends, "asset_no").mutate(
        end=ibis.least(_.step.lead().over(order), _.step + _.hold_steps + 1, _.end)
    )
    holes = cells.filter(_.end > _.step + 1)
    copies = holes.mutate(step=ibis.range(holes.step + 1, holes.end).unnest())
    return copies.drop("end")


def _with_state(cells: ir.Table, signals: ir.Table) -> ir.Table:
    """A cell is frozen if it repeats the only value of the whole block of steps before its own."""
    cells = cells.join(signals.select("signal_no", "frozen_steps", "sample_steps"), "signal_no")
    cells = cells.mutate(block=_.step // _.frozen_steps)
    blocks = cells.group_by("signal_no", "block", "frozen_steps", "sample_steps").aggregate(
        n=_.count(), stuck_at=_.low.min(), high=_.high.max()
    )
    flat = blocks.filter(_.stuck_at == _.high, _.n * _.sample_steps >= 0.75 * _.frozen_steps)
    cells = cells.left_join(
        flat.select("signal_no", "stuck_at", block=_.block + 1), ["signal_no", "block"]
    )
    is_single = cells.low == cells.high
    return cells.select(
        "asset_no",
        "signal_no",
        "step",
        "last",
        value=is_single.ifelse(cells.low, cells.value),
        state=(is_single & (cells.low == cells.stuck_at)).ifelse("frozen", "measured"),
        low=is_single.ifelse(ibis.null("float64"), cells.low),
        high=is_single.ifelse(ibis.null("float64"), cells.high),
        last_move=ibis.null("float64"),
    )


def _held_values(cells: ir.Table, steps: ir.Table, signals: ir.Table) -> ir.Table:
    # A signal with a reading in every step of its asset need not be sorted to find its holes.
    counts = cells.group_by("asset_no", "signal_no").aggregate(n=_.count())
    complete = steps.group_by("asset_no").aggregate(n_steps=_.count())
    with_holes = counts.join(complete, "asset_no").filter(_.n < _.n_steps)
    wanted = signals.semi_join(with_holes, "signal_no")
    cells = cells.join(wanted.select("signal_no", "hold_steps", "is_on_change"), "signal_no")
    order = ibis.window(group_by="signal_no", order_by="step")
    follows = cells.step - cells.step.lag().over(order) <= cells.hold_steps
    move = follows.ifelse(cells["last"] - cells["last"].lag().over(order), ibis.null())
    cells = cells.mutate(last_move=cells.is_on_change.ifelse(0.0, move))
    return hold(cells, steps).select(
        "asset_no",
        "signal_no",
        "step",
        value=_["last"],
        state=(_.state == "frozen").ifelse("frozen", "held"),
        low=ibis.null("float64"),
        high=ibis.null("float64"),
        last_move=_.last_move,
    )
