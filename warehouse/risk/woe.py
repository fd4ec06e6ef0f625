"""Weight of evidence: ln(a bin's share of the events / its share of the other cases).

Positive means risky. A training case gets the value from the two folds that it is not in, and an
asset that is scored gets the value from all three.
"""

from collections.abc import Sequence

import ibis
import ibis.expr.types as ir
from ibis import _

from udfs.risk.evidence import DEFECT, FIRST_LEVEL, FOLDS, NO_DEFECT


def count(binned: ir.Table, columns: Sequence[str], starts: Sequence[int]) -> ir.Table:
    """Cases per bin, fold, snapshot and outcome. `code` numbers all columns' bins in one run."""
    codes = ibis.array(
        [binned[name].cast("int32") + start for name, start in zip(columns, starts, strict=True)]
    )
    cells = binned.select("fold", "snapshot", "outcome", code=codes.unnest())
    return cells.group_by("code", "fold", "snapshot", "outcome").aggregate(n=_.count())


def weigh(counts: ir.Table, n_features: int, n_levels: int, smoothing: float) -> ir.Table:
    """Per target, code and fold left out: n, events and woe. Fold `FOLDS` leaves none out.

    Each bin gains made-up cases at the overall rate, as many as hold `smoothing` of the rarer
    class. So no WOE is infinite, and a bin with little evidence stays near 0 at any class ratio.
    """
    rows = counts.mutate(target=_each(1 + n_levels)).mutate(left_out=_each(FOLDS + 1))
    rows = rows.filter(_.fold != _.left_out, (_.target == DEFECT) | (_.outcome >= FIRST_LEVEL))
    is_event = (rows.target == DEFECT).ifelse(
        rows.outcome != NO_DEFECT, rows.outcome == FIRST_LEVEL + rows.target - 1
    )
    bins = rows.group_by("target", "left_out", "code").aggregate(
        n=rows.n.sum(), events=is_event.ifelse(rows.n, 0).sum()
    )
    whole = ibis.window(group_by=["target", "left_out"])
    bins = bins.mutate(
        all_events=_.events.sum().over(whole) / n_features,
        all_others=(_.n - _.events).sum().over(whole) / n_features,
    ).filter(_.all_events > 0, _.all_others > 0)
    extra = smoothing / ibis.least(bins.all_events, bins.all_others)
    event_share = bins.events / bins.all_events
    other_share = (bins.n - bins.events) / bins.all_others
    woe = ((event_share + extra) / (other_share + extra)).ln()
    return bins.select(
        "target",
        "left_out",
        "code",
        "n",
        "events",
        woe=woe,
        information=(event_share - other_share) * woe,
    )


def assets(counts: ir.Table) -> ir.Table:
    """Per code: the most assets that it held at one snapshot."""
    at_once = counts.group_by("code", "snapshot").aggregate(n=_.n.sum())
    return at_once.group_by("code").aggregate(assets=_.n.max())


def _each(count: int) -> ir.IntegerColumn:
    return ibis.array(list(range(count))).unnest()
