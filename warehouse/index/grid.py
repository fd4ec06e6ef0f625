"""Lining up an asset's tags on its intervals.

Interval number `step` holds the times in `((step - 1) × interval, step × interval]`. It has rows
only if the asset has a reading in it, and they carry the time of the last such reading: regular
data keeps its own timestamps, and no row holds anything later than its time.
"""

import ibis
import ibis.expr.types as ir
from ibis import _

SIGNAL = ["asset_id", "tag"]
_NO_NUMBER = ibis.null("float64")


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
    cells = _cells(readings, signals)
    steps = steps_of(cells)
    measured = cells.drop("ts", "last").mutate(last_move=_NO_NUMBER, state=ibis.literal("measured"))
    rows = measured.union(_held(cells, steps, signals)).join(steps, ["asset_no", "step"])
    return _with_frozen(rows, cells, signals)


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
    return holes.mutate(step=ibis.range(holes.step + 1, holes.end).unnest()).drop("end")


def _cells(readings: ir.Table, signals: ir.Table) -> ir.Table:
    """Each signal's readings by step. `low` and `high` are NULL where they equal `value`."""
    rows = readings.select("asset_id", "tag", "ts", "value").join(signals, SIGNAL)
    rows = rows.mutate(step=step_of(rows))
    # Readings that all fall at the same point of their intervals never share one, and grouping
    # them would be the dearest part of the index.
    phase = epoch_us(rows.ts) % (rows.interval_seconds * 1_000_000)
    phases = rows.group_by("signal_no").aggregate(is_single=phase.min() == phase.max())
    rows = rows.join(phases, "signal_no")
    keys = ("asset_no", "signal_no", "step")
    singles = rows.filter(_.is_single).select(
        *keys, "ts", "value", last=_.value, low=_NO_NUMBER, high=_NO_NUMBER
    )
    groups = rows.filter(~_.is_single).group_by(*keys)
    several = groups.aggregate(
        ts=_.ts.max(),
        value=_.value.mean(),
        last=_.value.argmax(_.ts),
        low=_.value.min(),
        high=_.value.max(),
    )
    is_level = several.low == several.high
    return singles.union(
        several.mutate(
            value=is_level.ifelse(several.low, several.value),
            low=is_level.ifelse(_NO_NUMBER, several.low),
            high=is_level.ifelse(_NO_NUMBER, several.high),
        )
    )


def _held(cells: ir.Table, steps: ir.Table, signals: ir.Table) -> ir.Table:
    # A signal with a reading in every step of its asset need not be sorted to find its holes.
    counts = cells.group_by("asset_no", "signal_no").aggregate(n=_.count())
    complete = steps.group_by("asset_no").aggregate(n_steps=_.count())
    with_holes = counts.join(complete, "asset_no").filter(_.n < _.n_steps)
    wanted = signals.semi_join(with_holes, "signal_no")
    cells = cells.join(wanted.select("signal_no", "hold_steps", "is_on_change"), "signal_no")
    order = ibis.window(group_by="signal_no", order_by="step")
    follows = cells.step - cells.step.lag().over(order) <= cells.hold_steps
    move = follows.ifelse(cells["last"] - cells["last"].lag().over(order), _NO_NUMBER)
    # A tag that is logged on change vouches for its value by its silence.
    cells = cells.mutate(last_move=cells.is_on_change.ifelse(0.0, move))
    return hold(cells, steps).select(
        "asset_no",
        "signal_no",
        "step",
        value=_["last"],
        low=_NO_NUMBER,
        high=_NO_NUMBER,
        last_move=_.last_move,
        state=ibis.literal("held"),
    )


def _with_frozen(rows: ir.Table, cells: ir.Table, signals: ir.Table) -> ir.Table:
    """A row is frozen if it repeats the only value of the whole block of steps before its own."""
    lengths = signals.select("signal_no", "frozen_steps", "sample_steps")
    blocks = (
        cells.join(lengths, "signal_no")
        .group_by("signal_no", block=_.step // _.frozen_steps)
        .aggregate(
            stuck_at=ibis.coalesce(_.low, _.value).min(),
            high=ibis.coalesce(_.high, _.value).max(),
            n=_.count(),
        )
        .filter(_.stuck_at == _.high)
    )
    flat = blocks.join(lengths, "signal_no").filter(_.n * _.sample_steps >= 0.75 * _.frozen_steps)
    joined = rows.join(lengths, "signal_no").mutate(block=_.step // _.frozen_steps)
    joined = joined.left_join(
        flat.select("signal_no", "stuck_at", block=_.block + 1), ["signal_no", "block"]
    )
    is_frozen = joined.low.isnull() & (joined.value == joined.stuck_at)
    return joined.mutate(state=is_frozen.ifelse("frozen", joined.state)).select(*rows.columns)
