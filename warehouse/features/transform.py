"""From the lined-up readings and the index to `condition_features`. No step looks ahead."""

import ibis
import ibis.expr.types as ir
from ibis import _

from warehouse.index import tci
from warehouse.index.grid import SIGNAL, epoch_us
from warehouse.schema.features import LOWEST_TCI, TRENDS

HOURLY = ("asset_id", "tag", "ts", "value", "tci", "residual")
_LARGEST = 1e30
"""Features are single precision, and a difference of two must still fit."""


def hourly(series: ir.Table, rules: ir.Table, health: ir.Table, tolerance: float) -> ir.Table:
    """Each tag, and with a NULL tag each asset's index, by the hour that it falls in."""
    tags = tci.score_tags(series, tci.with_extremes(rules), tolerance)
    is_condition = tags.role == "condition"
    # A load or a switch rests for good reason.
    is_known = ~is_condition | (tags.state != "frozen")
    # One wild reading must not own a week's mean, and so raise a week's warning.
    lowest, highest = tci.usual(tags) - tags.below, tci.usual(tags) + tags.above
    value = ibis.least(ibis.greatest(tags.value, lowest), highest)
    tags = tags.filter(is_known).select(
        *SIGNAL,
        hour=_hour(tags),
        value=value,
        tci=is_condition.ifelse(tci.capped(tags.margin), ibis.null()),
        residual=is_condition.ifelse(value - tci.expected(tags), ibis.null()),
    )
    tags = tags.group_by(*SIGNAL, "hour").aggregate(
        value=_.value.mean(), tci=_.tci.min(), residual=_.residual.mean()
    )
    index = health.filter(_.tci.notnull()).mutate(hour=_hour)
    # An excursion counts in full only once it has lasted.
    index = index.group_by("asset_id", "hour").aggregate(
        value=ibis.greatest(_.tci, _.is_alert.ifelse(LOWEST_TCI, 0)).mean(), tci=_.tci.min()
    )
    index = index.mutate(tag=ibis.null("string"), residual=ibis.null("float64"))
    rows = tags.union(index.select(*tags.columns))
    rows = rows.mutate(ts=(_.hour * 3600).as_timestamp("s").cast(series.ts.type())).select(*HOURLY)
    return rows.mutate(
        value=rows.value.clip(-_LARGEST, _LARGEST).cast("float32"),
        tci=rows.tci.clip(lower=LOWEST_TCI).cast("float32"),
        residual=rows.residual.clip(-_LARGEST, _LARGEST).cast("float32"),
    )


def with_trends(rows: ir.Table) -> ir.Table:
    """Hourly rows with their trailing means and slopes."""
    rows = rows.mutate(hour=_hour)
    trends = {}
    for name, statistic, column, hours in TRENDS:
        window = ibis.range_window(
            preceding=hours - 1, following=0, group_by=["asset_id", "tag"], order_by="hour"
        )
        value, time = rows[column].cast("float64"), rows.hour.cast("float64")
        if statistic == "mean":
            trend = value.mean().over(window)
        else:
            # A line through less than a quarter of the window is noise.
            spread = time.var(how="pop").over(window)
            slope = value.cov(time, how="pop").over(window) / spread.nullif(0)
            trend = ibis.ifelse(spread > (hours / 4) ** 2 / 12, slope, ibis.null("float64"))
        trends[name] = trend.cast("float32")
    return rows.select(*HOURLY, **trends)


def _hour(rows: ir.Table) -> ir.IntegerValue:
    """The first whole hour since 1970 that is not before the row."""
    return (epoch_us(rows.ts) / 3.6e9).ceil()
