"""Alarm floods by a sliding count, so that one which straddles two clock periods is found too."""

from datetime import datetime

import ibis
import ibis.expr.types as ir

from warehouse.alarms.common import MINUTE, SECOND, micros, with_site
from warehouse.alarms.templates import name, with_template
from warehouse.build import Build
from warehouse.expressions import build_as_of
from warehouse.quoting import literal
from warehouse.settings.alarms import AlarmSettings


def renew(build: Build, since: datetime) -> None:
    """Keep the floods that had ended by `since`, and find each site's later ones anew."""
    settings, is_over = build.settings.alarms, f"ended_at < {literal(since)}"
    resumed = f"""SELECT site, min(started_at) AS resume_at
                  FROM alarm_floods WHERE ({is_over}) IS NOT true GROUP BY site
                  HAVING resume_at < {literal(since)}"""
    resumes = dict(build.query(resumed))
    earliest = min(resumes.values(), default=since)
    alarms, events = (
        rows.filter(rows.ts >= earliest)
        for rows in map(build.table, ("alarms", "internal.alarm_events"))
    )
    assets = build.table("assets")
    counted = alarms if settings.floods_count_chatter else events
    counted = with_site(counted.select("asset_id", "ts"), assets)
    if resumes:
        counted = counted.filter(counted.ts >= counted.site.cases(*resumes.items(), else_=since))
    floods = build.stage("floods", periods(counted, build_as_of(), settings))
    build.stage("renewed", with_first_alarm(floods, alarms, assets))
    build.write("alarm_floods", f"FROM alarm_floods WHERE {is_over} UNION ALL BY NAME FROM renewed")


def periods(alarms: ir.Table, as_of: ir.TimestampScalar, settings: AlarmSettings) -> ir.Table:
    """One row per flood: its site, start, end and number of alarms."""
    period = round(settings.flood_minutes * MINUTE)
    turns = _turns(alarms, period, settings)

    # A surge opens a flood unless one is open, or has so lately closed that they share alarms.
    earlier = ibis.window(group_by="site", order_by="number", preceding=(None, 1))
    lulls = turns.mutate(spell=turns.is_lull.cast("int64").sum().over(earlier).fill_null(0))
    spells = lulls.group_by("site", "spell").agg(
        started_at=lulls.surge_from.min(),
        first=lulls.number.min(where=lulls.surge_from.notnull()) - settings.flood_start,
        last=lulls.number.max(),
        last_from=lulls.lull_from.max(),
    )
    spells = spells.filter(spells.started_at.notnull())
    in_order = ibis.window(group_by="site", order_by="spell")
    is_new = (spells["first"] > spells["last"].lag().over(in_order)).fill_null(True)
    spells = spells.mutate(is_new=is_new.cast("int64"))
    so_far = ibis.cumulative_window(group_by="site", order_by="spell")
    spells = spells.mutate(flood=spells.is_new.sum().over(so_far))
    floods = spells.group_by("site", "flood").agg(
        started_at=spells.started_at.min(),
        last_from=spells.last_from.max(),
        alarms=spells["last"].max() - spells["first"].min() + 1,
    )
    ended_at = floods.last_from + ibis.interval(seconds=round(period / SECOND))
    return floods.select(
        "site", "started_at", "alarms", ended_at=ibis.ifelse(ended_at <= as_of, ended_at, None)
    )


def _turns(alarms: ir.Table, period: int, settings: AlarmSettings) -> ir.Table:
    """The alarms at which a site's count surges above the start, or after which it will lull.

    There are more than n alarms in a period exactly if the one n places back is inside it. Looking
    back by places is much quicker than counting over a range.
    """
    in_order = ibis.window(group_by="site", order_by="ts")
    rows = alarms.select(
        "site",
        "ts",
        number=ibis.row_number().over(in_order),
        surge_from=alarms.ts.lag(settings.flood_start).over(in_order),
        lull_from=alarms.ts.lag(settings.flood_end - 1).over(in_order),
        next_ts=alarms.ts.lead().over(in_order),
    )
    is_surge = (micros(rows.ts) - micros(rows.surge_from) < period).fill_null(False)
    falls_at = micros(rows.lull_from) + period
    is_lull = (micros(rows.ts) <= falls_at) & (micros(rows.next_ts) > falls_at).fill_null(True)
    return rows.filter(is_surge | is_lull).select(
        "site",
        "number",
        "lull_from",
        surge_from=ibis.ifelse(is_surge, rows.surge_from, None),
        is_lull=is_lull,
    )


def with_first_alarm(floods: ir.Table, alarms: ir.Table, assets: ir.Table) -> ir.Table:
    """`alarm_floods`."""
    opening = with_site(alarms.semi_join(floods, alarms.ts == floods.started_at), assets)
    opening = with_template(opening, opening)
    opening = opening.select(
        "site",
        "description",
        started_at="ts",
        first_asset_id="asset_id",
        first_alarm=name(opening.code, opening.description),
    )
    by_name = ibis.window(
        group_by=["site", "started_at"], order_by=["first_alarm", "first_asset_id", "description"]
    )
    opening = opening.mutate(place=ibis.row_number().over(by_name))
    return floods.join(opening.filter(opening.place == 0).drop("place"), ["site", "started_at"])
