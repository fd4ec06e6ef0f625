"""The healthy history that limits are learned from: a bounded sample, away from defects."""

import ibis
import ibis.expr.types as ir
from ibis import _

from warehouse.index.grid import epoch_us, step_of

MAX_SAMPLE = 12_000
"""About the most intervals of one asset that are looked at."""
BLOCK_STEPS = 251
"""The sample is made of unbroken blocks; a prime length keeps them out of step with the day."""
DOWNTIME_HOURS = 24
"""How long an asset is taken to be down after a defect that has no `ended_at`."""


def strides(readings: ir.Table, signals: ir.Table) -> ir.Table:
    """Per asset, one in how many blocks to take, and how many rows that gives.

    `signals` has the `cutoff` up to which each asset is read.
    """
    rows = readings.join(signals, ["asset_id", "tag"]).filter(_.ts <= _.cutoff)
    counts = rows.group_by("asset_no", "signal_no", "interval_seconds").aggregate(
        n=_.count(), seconds=(epoch_us(rows.ts.max()) - epoch_us(rows.ts.min())) / 1e6
    )
    counts = counts.mutate(n=ibis.least(_.n, _.seconds / _.interval_seconds + 1))
    # By the median, so that tags that are young or slow beside the others are not thinned out.
    return counts.group_by("asset_no").aggregate(
        stride=(_.n.median() / MAX_SAMPLE).ceil(),
        size=ibis.least(_.n.max(), MAX_SAMPLE) * _.count(),
    )


def sample(readings: ir.Table, signals: ir.Table) -> ir.Table:
    """`signals` also has each asset's `stride`."""
    rows = readings.join(signals, ["asset_id", "tag"]).filter(_.ts <= _.cutoff)
    chosen = rows.filter((step_of(rows) // BLOCK_STEPS) % rows.stride == 0)
    # Some loggers write the largest number there is for a bad reading, and its square overflows.
    return chosen.filter(_.value.abs() < 1e30).select("asset_id", "tag", "ts", "value")


def away_from_defects(
    values: ir.Table, defects: ir.Table, signals: ir.Table, margin_days: float
) -> ir.Table:
    """Without the run-up to each defect and its downtime.

    The run-up is at most half of the time since the defect before, or since the first reading, so
    that an asset with a short life keeps the healthy start of it.
    """
    starts = signals.group_by("asset_id", "asset_no").aggregate(first_ts=_.first_ts.min())
    defects = defects.select("asset_id", "ts", "ended_at").join(starts, "asset_id")
    found = epoch_us(defects.ts)
    previous = found.lag().over(group_by="asset_no", order_by="ts")
    run = ibis.greatest(found - ibis.coalesce(previous, epoch_us(defects.first_ts)), 0)
    periods = defects.select(
        "asset_no",
        start=found - ibis.least(run / 2, margin_days * 86400e6),
        end=ibis.coalesce(epoch_us(defects.ended_at), found + DOWNTIME_HOURS * 3_600_000_000),
    )
    within = epoch_us(values.ts).between(periods.start, periods.end)
    return values.anti_join(periods, [values.asset_no == periods.asset_no, within])
