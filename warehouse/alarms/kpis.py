"""The operator's load by ISA-18.2, per site and month. It counts chatter: the operator hears it."""

import ibis
import ibis.expr.types as ir

from warehouse.alarms.common import HOUR, MINUTE, described, micros, month_of, with_site
from warehouse.alarms.sequences import repeats
from warehouse.settings.alarms import AlarmSettings

_SITE_MONTH = ["site", "month"]


def tallies(
    alarms: ir.Table, assets: ir.Table, as_of: ir.TimestampScalar, settings: AlarmSettings
) -> ir.Table:
    """The counts of each kind of alarm. `alarms` are named."""
    stale = round(settings.stale_hours * HOUR)
    again_at = alarms.ts.lead().over(ibis.window(group_by=["asset_id", "alarm"], order_by="ts"))
    rows = alarms.mutate(
        month=month_of(alarms.ts),
        again_at=again_at,
        is_chatter=repeats(alarms, 1, settings),
        is_chattering=repeats(alarms, settings.chattering_count - 1, settings),
    )
    is_ended = rows.cleared_at.notnull()
    is_long = micros(ibis.least(rows.cleared_at.fill_null(as_of), as_of)) - micros(rows.ts) > stale
    # An alarm that came again had ended. The look ahead is bounded, so that old months stand.
    came_again = (micros(rows.again_at) - micros(rows.ts) <= stale) | (
        month_of(rows.again_at) == rows.month
    )
    by_asset = rows.group_by("asset_id", "alarm", "month").agg(
        alarms=rows.count(),
        chatter=rows.count(where=rows.is_chatter),
        ended=rows.count(where=is_ended),
        stale=rows.count(where=is_ended & is_long),
        lingering=rows.count(where=~is_ended & is_long & ~came_again.fill_null(False)),
        is_chattering=rows.is_chattering.any(),
    )
    by_asset = with_site(by_asset, assets)
    worst_first = ibis.window(
        group_by=[*_SITE_MONTH, "alarm"], order_by=[ibis.desc("alarms"), "asset_id"]
    )
    by_asset = by_asset.mutate(
        place=ibis.row_number().over(worst_first),
        logs_ends=(by_asset.ended > 0).any().over(group_by=["asset_id", "month"]),
    )
    return by_asset.group_by(*_SITE_MONTH, "alarm").agg(
        alarms=by_asset.alarms.sum(),
        chatter=by_asset.chatter.sum(),
        ended=by_asset.ended.sum(),
        stale=by_asset.stale.sum(where=by_asset.logs_ends),
        lingering=by_asset.lingering.sum(where=by_asset.logs_ends),
        is_chattering=by_asset.is_chattering.any(),
        worst_asset_id=by_asset.asset_id.max(where=by_asset.place == 0),
    )


def _with_stale(tallies: ir.Table) -> ir.Table:
    """Logs leave the end empty for an alarm that is active, and also for a mere status message.

    A kind whose other alarms mostly have no end is of the second sort.
    """
    kind = ibis.window(group_by=["site", "alarm"])
    has_ends = 2 * tallies.ended.sum().over(kind) >= tallies.alarms.sum().over(kind) - 1
    return tallies.mutate(stale_alarms=tallies.stale + ibis.ifelse(has_ends, tallies.lingering, 0))


def offenders(tallies: ir.Table, kinds: ir.Table) -> ir.Table:
    """`alarm_offenders`."""
    tallies = _with_stale(tallies)
    worst_first = ibis.window(group_by=_SITE_MONTH, order_by=[ibis.desc("alarms"), "alarm"])
    ranked = tallies.mutate(
        rank=ibis.row_number().over(worst_first) + 1,
        share=tallies.alarms / tallies.alarms.sum().over(group_by=_SITE_MONTH),
    )
    return described(ranked.filter(ranked["rank"] <= 10), kinds)


def kpis(
    peaks: ir.Table,
    tallies: ir.Table,
    offenders: ir.Table,
    floods: ir.Table,
    settings: AlarmSettings,
) -> ir.Table:
    """`alarm_kpis`."""
    months, tallies = _covered(peaks), _with_stale(tallies)
    counts = tallies.group_by(_SITE_MONTH).agg(
        alarms=tallies.alarms.sum(),
        chatter=tallies.chatter.sum(),
        stale_alarms=tallies.stale_alarms.sum(),
        chattering_alarms=tallies.count(where=tallies.is_chattering),
    )
    top_ten = offenders.group_by(_SITE_MONTH).agg(top_ten_share=offenders.share.sum())
    rows = months.join(counts, _SITE_MONTH).join(top_ten, _SITE_MONTH)
    rows = rows.left_join(_flooded(months, floods), _SITE_MONTH)
    span = rows.end - rows.start
    rate, flood_share = rows.alarms / (span / HOUR), rows.flooded.fill_null(0) / span
    return rows.mutate(
        hours=span / HOUR,
        alarms_per_hour=rate,
        rating=ibis.cases(
            (rate <= settings.acceptable_per_hour, "acceptable"),
            (rate <= settings.manageable_per_hour, "manageable"),
            else_="overloaded",
        ),
        floods=rows.floods.fill_null(0),
        flood_share=flood_share,
        is_flood_share_met=flood_share < settings.max_flood_share,
        is_top_ten_share_met=rows.top_ten_share <= settings.max_top_ten_share,
    )


def peaks(alarms: ir.Table, assets: ir.Table) -> ir.Table:
    """Each site's and month's busiest ten minutes, and its first and last hour with an alarm."""
    alarms = with_site(alarms, assets)
    periods = alarms.group_by("site", period=micros(alarms.ts) // (10 * MINUTE)).agg(
        n=alarms.count(), ts=alarms.ts.min()
    )
    return periods.group_by("site", month=month_of(periods.ts)).agg(
        peak_10_minutes=periods.n.max(),
        first_hour=periods.period.min() // 6,
        last_hour=periods.period.max() // 6,
    )


def _covered(months: ir.Table) -> ir.Table:
    """The part of each month that lies between the site's first and last hour."""
    log_start = months.first_hour.min().over(group_by="site") * HOUR
    log_end = (months.last_hour.max().over(group_by="site") + 1) * HOUR
    return months.select(
        *_SITE_MONTH,
        "peak_10_minutes",
        start=ibis.greatest(micros(months.month), log_start),
        end=ibis.least(micros(months.month + ibis.interval(months=1)), log_end),
    )


def _flooded(months: ir.Table, floods: ir.Table) -> ir.Table:
    """Each month's floods, and its microseconds in flood. A flood may reach into the next month."""
    pairs = months.join(floods, "site")
    began = micros(pairs.started_at)
    overlap = ibis.least(micros(pairs.ended_at).fill_null(pairs.end), pairs.end) - ibis.greatest(
        began, pairs.start
    )
    return pairs.group_by(_SITE_MONTH).agg(
        floods=pairs.count(where=(began >= pairs.start) & (began < pairs.end)),
        flooded=overlap.clip(lower=0).sum(),
    )
