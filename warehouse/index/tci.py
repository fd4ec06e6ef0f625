"""The technical condition index of a tag, and its roll-up into components and assets."""

import ibis
import ibis.expr.types as ir
from ibis import _

from warehouse.index.grid import SIGNAL, epoch_us

GIVEN_SPANS, LEARNED_SPANS = 2, 5
"""A reading is extreme this many times as far from nominal as a given or a learned limit is."""
_MAX_MEMBERS = 2**24


def margin(low: ir.Value, high: ir.Value, rules: ir.Table, tolerance: float) -> ir.Value:
    """The index before it is capped at 1, of an interval's lowest and highest reading.

    A side without a limit is NULL, which `least` skips. So is a side whose limit is the nominal
    value, such as no vibration, until it is passed; it then takes the other side's span.
    """
    above, below = low - rules.limit_low, rules.limit_high - high
    low_span = ibis.coalesce(rules.low_span, (above < 0).ifelse(rules.high_span, ibis.null()))
    high_span = ibis.coalesce(rules.high_span, (below < 0).ifelse(rules.low_span, ibis.null()))
    return ibis.least(above / low_span, below / high_span) / (1 - tolerance)


def with_extremes(rules: ir.Table) -> ir.Table:
    """The rules, with how far `below` and `above` its usual value a reading is extreme.

    A side that has no span of its own allows much more, but not the -9999 of a broken sensor.
    """
    spans = rules.is_learned.ifelse(LEARNED_SPANS, GIVEN_SPANS)
    other = ibis.coalesce(rules.low_span, rules.high_span)
    wide = LEARNED_SPANS * (other + rules.nominal.abs())
    below, above = (
        (rules.role == "condition").ifelse(ibis.coalesce(spans * span, wide), ibis.null())
        for span in (rules.low_span, rules.high_span)
    )
    return rules.mutate(below=below, above=above)


def usual(rows: ir.Table) -> ir.Value:
    """What extremes are measured from; NULL while the context that a tag follows is out."""
    return (rows.is_learned & rows.has_context).ifelse(rows.expected, rows.nominal)


def expected(rows: ir.Table) -> ir.Value:
    return rows.has_context.ifelse(rows.expected, rows.nominal)


def score_tags(series: ir.Table, rules: ir.Table, tolerance: float) -> ir.Table:
    """`internal.tag_series` joined to its tags' rules, with `margin` and `is_beyond`."""
    rows = series.join(rules, SIGNAL)
    low, high = (
        ibis.coalesce(rows.is_learned.ifelse(rows.level, reading), rows.value)
        for reading in (rows.low, rows.high)
    )
    rows = rows.mutate(margin=margin(low, high, rows, tolerance), judged=low)
    # A stuck sensor proves nothing healthy, but one that is stuck beyond a limit may be right.
    is_stuck = (rows.state == "frozen") | (rows.value == rows.constant)
    # Holding one wild reading must not turn it into a sustained excursion.
    before = rows.judged - rows.last_move
    was_beyond = (before <= rows.limit_low) | (before >= rows.limit_high)
    return rows.mutate(
        margin=(is_stuck & (rows.margin > 0)).ifelse(ibis.null(), rows.margin),
        is_beyond=(rows.margin <= 0).ifelse((rows.state != "held") | was_beyond, False),
    )


def capped(margin: ir.Value) -> ir.Value:
    return (margin > 1).ifelse(1.0, margin)


def tag_health(series: ir.Table, rules: ir.Table, tolerance: float) -> ir.Table:
    rows = score_tags(series, rules.filter(_.role == "condition"), tolerance)
    return rows.select(
        *SIGNAL,
        "ts",
        "component",
        tci=capped(rows.margin),
        value=rows.value,
        expected=expected(rows),
        residual=rows.value - expected(rows),
        state=(rows.value == rows.constant).ifelse("frozen", rows.state),
    )


def ranked(margin: ir.Value, number: ir.Value) -> ir.Value:
    """An integer that orders members by margin and then by number, and from which `worst_no`
    reads the number back. Its minimum is cheaper than an argmin, and has no ties."""
    bounded = (margin.abs() > 5e4).ifelse(margin.sign() * 5e4, margin)
    return (bounded * 1e7).cast("int64") * _MAX_MEMBERS + number


def worst_no(groups: ir.Table) -> ir.Value:
    return groups.worst & (_MAX_MEMBERS - 1)


def combine(members: ir.Table) -> dict[str, ir.Value]:
    """The aggregates that make a group of members, whose `tci`, `weight` and `ranked` `worst` are
    NULL where they are unknown.

    The index is the weighted harmonic mean, or the lowest member if that is 0 or less, where the
    mean has a pole.
    """
    lowest = members.tci.min()
    mean = members.weight.sum() / (members.weight / members.tci.nullif(0)).sum()
    return {"tci": (lowest <= 0).ifelse(lowest, capped(mean)), "worst": members.worst.min()}


def components(scored: ir.Table, *keys: str) -> ir.Table:
    """Tags combined by `keys` and time. A component weighs the mean of its known tags' weights."""
    tags = scored.select(
        *keys,
        "ts",
        "is_beyond",
        tci=capped(scored.margin),
        weight=_.margin.notnull().ifelse(_.weight, ibis.null()),
        worst=ranked(scored.margin, scored.tag_no),
    )
    return tags.group_by(*keys, "ts").aggregate(
        **combine(tags),
        known_weight=tags.weight.sum(),
        weight=tags.weight.sum() / tags.weight.count().nullif(0),
        is_beyond=tags.is_beyond.any(),
    )


def with_coverage(groups: ir.Table, members: ir.Table, *keys: str) -> ir.Table:
    """`known_weight` as a share of the weight of the members that had ever been read by then."""
    order = ibis.window(group_by=keys, order_by="first_ts")
    joined = members.group_by(*keys, "first_ts").aggregate(weight=_.weight.sum())
    periods = joined.select(
        *keys,
        "first_ts",
        next_ts=_.first_ts.lead().over(order),
        total=_.weight.sum().over(ibis.cumulative_window(group_by=keys, order_by="first_ts")),
    )
    rows = groups.join(periods, keys).filter(
        _.ts >= _.first_ts, _.next_ts.isnull() | (_.ts < _.next_ts)
    )
    # Sums of weights in another order differ in their last digit.
    share = rows.known_weight.fill_null(0) / rows.total
    return rows.select(*groups.columns, coverage=(share > 1 - 1e-12).ifelse(1.0, share))


def component_health(series: ir.Table, rules: ir.Table, tolerance: float) -> ir.Table:
    keys = ("asset_id", "component")
    groups = components(score_tags(series, _counted(rules), tolerance), *keys)
    groups = with_coverage(groups, _counted(rules), *keys)
    names = rules.select("asset_id", worst_no=_.tag_no, worst_tag=_.tag)
    named = groups.mutate(worst_no=worst_no(groups)).left_join(names, ["asset_id", "worst_no"])
    return named.select(*keys, "ts", "tci", "worst_tag", "coverage")


def asset_health(
    series: ir.Table, rules: ir.Table, tolerance: float, alert_count: int, alert_window: int
) -> ir.Table:
    """Each asset's index from its own tags.

    `rules` also has an `asset_no`, a `component_no` and the asset's `alert_seconds`.
    """
    parts = components(score_tags(series, _counted(rules), tolerance), "asset_no", "component_no")
    rows = parts.group_by("asset_no", "ts").aggregate(
        **combine(parts), known_weight=_.known_weight.sum(), is_beyond=_.is_beyond.any()
    )
    rows = with_coverage(rows, _counted(rules), "asset_no")
    rows = rows.join(rules.select("asset_no", "asset_id", "alert_seconds").distinct(), "asset_no")
    rows = rows.mutate(is_alert=_is_alert(rows, alert_count, alert_window), worst_no=worst_no(rows))
    names = rules.select(
        "asset_no", worst_no=_.tag_no, worst_tag=_.tag, worst_component=_.component
    )
    return rows.left_join(names, ["asset_no", "worst_no"]).select(
        "asset_id",
        "ts",
        "tci",
        "worst_tag",
        "worst_component",
        worst_asset_id=_.worst_tag.notnull().ifelse(_.asset_id, ibis.null()),
        coverage=_.coverage,
        is_alert=_.is_alert,
    )


def _counted(rules: ir.Table) -> ir.Table:
    return rules.filter(_.role == "condition", _.weight > 0)


def _is_alert(rows: ir.Table, count: int, window: int) -> ir.BooleanValue:
    """At least `count` of the last `window` rows, none of them too old, are beyond a limit."""
    order = ibis.window(group_by="asset_no", order_by="ts")
    now = epoch_us(rows.ts)
    beyond_at = rows.is_beyond.ifelse(now, ibis.null())
    oldest = now - rows.alert_seconds * 1_000_000
    recent = [beyond_at, *(beyond_at.lag(back).over(order) for back in range(1, window))]
    return rows.tci.notnull() & (sum((at >= oldest).ifelse(1, 0) for at in recent) >= count)
