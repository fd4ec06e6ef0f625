"""What is expected of a tag in its context, and the level that its learned limits judge."""

import ibis
import ibis.expr.types as ir
from ibis import _

LAGGED_STEPS = 6
"""A bearing warms slowly, so its expected value also follows the context's mean over this many."""
FARTHEST_RANGES = 3
"""A context tag this many times its learned range outside it tells nothing: it counts as out."""


def with_lagged(values: ir.Table) -> ir.Table:
    recent = ibis.range_window(LAGGED_STEPS - 1, 0, group_by="signal_no", order_by="step")
    return values.mutate(
        recent=_.value.mean().over(recent),
        recent_low=_.value.min().over(recent),
        recent_high=_.value.max().over(recent),
    )


def with_expected(values: ir.Table, terms: ir.Table) -> ir.Table:
    """`expected` is NULL for a tag that has no terms, and while one of its context tags is out.

    `doubt` grows from 0 as the context leaves the range that was learned from.
    """
    context = values.select("signal_no", "step", "value").semi_join(
        terms.select(signal_no=_.context_no), "signal_no"
    )
    context = with_lagged(context).rename(context_no="signal_no").join(terms, "context_no")
    context = context.mutate(
        excess=ibis.greatest(_.recent_high - _.highest, _.lowest - _.recent_low, 0)
    ).filter(_.excess <= FARTHEST_RANGES * (_.highest - _.lowest))
    # Outside the learned range a parabola would run away, so only the straight part goes on.
    inside = ibis.greatest(ibis.least(context.value, context.highest), context.lowest)
    inside -= context.center
    term = (
        context.linear * (context.value - context.center)
        + context.square * inside * inside
        + context.lagged * (context.recent - context.center)
    )
    sums = context.group_by("signal_no", "step").aggregate(
        expected=term.sum() + context.intercept.max(),
        doubt=(context.doubt * context.excess).sum(),
        n_missing=_.n_terms.max() - _.count(),
    )
    known = sums.filter(_.n_missing == 0).drop("n_missing")
    rows = values.left_join(known, ["signal_no", "step"])
    return rows.select(*values.columns, "expected", "doubt")


def with_level(values: ir.Table, signals: ir.Table, smoothing_seconds: int) -> ir.Table:
    """`level` is nominal plus the residual, smoothed where the signal `is_smoothed`."""
    columns = values.columns
    rows = values.join(
        signals.select("signal_no", "interval_seconds", "nominal", "blind_scale", "is_smoothed"),
        "signal_no",
    )
    # While the context is out, a tag is judged by its wider spread without context. In a context
    # that was never learned from, such as the first winter, it is judged by something between.
    blind, trust = (_.value - _.nominal) * _.blind_scale, 1 / (1 + _.doubt)
    residual = ibis.coalesce(trust * (_.value - _.expected) + (1 - trust) * blind, blind)
    plain = rows.filter(~_.is_smoothed).select(*columns, level=_.nominal + residual)
    if not smoothing_seconds:
        return plain
    fast = rows.filter(_.is_smoothed).mutate(
        residual=ibis.coalesce(residual, _.value - _.nominal), second=_.step * _.interval_seconds
    )
    span = ibis.range_window(smoothing_seconds - 1, 0, group_by="signal_no", order_by="second")
    fast = fast.mutate(
        n=_.residual.count().over(span),
        total=_.residual.sum().over(span),
        extremes=_.residual.min().over(span) + _.residual.max().over(span),
    )
    # Without its two extremes, one wild reading does not linger in the mean. A window that is not
    # full is scaled to be no noisier than a full one.
    full = (smoothing_seconds / fast.interval_seconds).ceil() - 2
    mean = (fast.n > 2).ifelse(
        (fast.total - fast.extremes) / ((fast.n - 2) * full).abs().sqrt(),
        fast.total / (fast.n * full).sqrt(),
    )
    return plain.union(fast.select(*columns, level=fast.nominal + mean))
