"""From the health tables to `condition_features`. No step looks ahead."""

import ibis
import ibis.expr.types as ir

from warehouse.schema.features import LOWEST_TCI, TRENDS

HOURLY = ("asset_id", "tag", "ts", "value", "tci", "residual")
_LARGEST = 1e30
"""Features are single precision, and a difference of two must still fit."""


def hourly(tag_values: ir.Table, tag_health: ir.Table, asset_health: ir.Table) -> ir.Table:
    """Each tag, and with a NULL tag each asset's index, by the hour that it falls in."""
    keys = ["asset_id", "tag", "ts"]
    values = _by_hour(tag_values.filter(tag_values.state != "frozen"))
    values = values.group_by(keys).agg(value=values.value.mean())
    health = _by_hour(tag_health.filter(tag_health.state != "frozen"))
    health = health.group_by(keys).agg(tci=health.tci.min(), residual=health.residual.mean())
    index = _by_hour(asset_health.filter(asset_health.tci.notnull()))
    index = index.group_by("asset_id", "ts").agg(
        value=index.tci.clip(lower=LOWEST_TCI).mean(), tci=index.tci.min()
    )
    index = index.mutate(tag=ibis.null("string"), residual=ibis.null("float64"))
    rows = values.left_join(health, keys).select(*HOURLY).union(index.select(*HOURLY))
    return rows.mutate(
        value=rows.value.clip(-_LARGEST, _LARGEST).cast("float32"),
        tci=rows.tci.clip(lower=LOWEST_TCI).cast("float32"),
        residual=rows.residual.clip(-_LARGEST, _LARGEST).cast("float32"),
    )


def with_trends(rows: ir.Table) -> ir.Table:
    """Hourly rows with their trailing means and slopes."""
    rows = rows.mutate(hour=(rows.ts.epoch_seconds() / 3600).cast("int64"))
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


def _by_hour(rows: ir.Table) -> ir.Table:
    """The rows, each stamped with the first whole hour that is not before it."""
    start = rows.ts.truncate("h")
    end = ibis.ifelse(start == rows.ts, start, start + ibis.interval(hours=1))
    return rows.mutate(ts=end.cast(rows.ts.type()))
