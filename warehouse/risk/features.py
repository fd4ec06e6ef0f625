"""What is known of an asset at a snapshot date.

A user's column may have any name, so the transforms never use one: feature `k` is column `xk`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import ibis
import ibis.expr.types as ir
from ibis import _

from warehouse.risk.register import DAY_SECONDS, YEAR_DAYS, days, possible, spelling

DATE_PARTS = ("year", "month", "day", "weekday")
_INTO_THE_DAY = 13.5 / 24
"""A date is stored as its local midnight; this much later it is that date in UTC too."""


@dataclass(frozen=True)
class Feature:
    name: str
    kind: str
    """Of a column: `category`, `number`, `age` or one of `DATE_PARTS`. Of an asset's events:
    `count`, `recent`, `since` or `level`. Of the events of those that share a column: `ratio`."""
    column: str | None = None
    events: str | None = None
    """`defects` or `repairs`."""

    @property
    def is_category(self) -> bool:
        return self.kind in ("category", "level")


def slot(number: int) -> str:
    return f"x{number}"


def attributes(register: ir.Table, features: Sequence[Feature]) -> ir.Table:
    """Per asset: its days in service, and what each feature of a column needs of the register."""
    values = {
        slot(number): _attribute(register, feature)
        for number, feature in enumerate(features)
        if feature.column
    }
    started, ended = days(register.commissioned_on), days(register.retired_on)
    return register.select("asset_id", started=started, ended=ended, **values)


def as_text(value: ir.Value) -> ir.StringValue:
    """A code reads the same whether the export made it a number or text."""
    text = value.cast("string")
    return text.re_replace(r"\.0$", "") if value.type().is_floating() else text


def in_service(assets: ir.Table, snapshots: ir.Table) -> ir.Table:
    """One row per asset and snapshot (`snapshot`, `day`) at which it is in service."""
    return assets.cross_join(snapshots).filter(
        (_.started <= _.day).fill_null(True), (_.ended > _.day).fill_null(True)
    )


def own_events(events: ir.Table, assets: ir.Table) -> ir.Table:
    """One row per asset and time. What happened before its commissioning was to a predecessor."""
    level = spelling(events.level) if "level" in events.columns else ibis.null("string")
    rows = events.select("asset_id", on=days(possible(events.ts)), level=level)
    rows = rows.join(assets.select("asset_id", "started"), "asset_id")
    rows = rows.filter(_.on >= _.started.coalesce(_.on))
    return rows.group_by("asset_id", "on").aggregate(level=_.level.min())


def histories(
    events: Mapping[str, ir.Table], snapshots: ir.Table, horizon_days: float
) -> dict[str, ir.Table]:
    """Per kind of event: one row per asset and snapshot by which it had one."""
    return {
        kind: rows.join(snapshots, rows.on <= snapshots.day)
        .group_by("asset_id", "snapshot")
        .aggregate(
            total=_.count(),
            recent=(_.on > _.day - horizon_days).ifelse(1, 0).sum(),
            latest=_.on.max(),
            level=_.level.argmax(_.on, where=_.level.notnull()),
        )
        for kind, rows in events.items()
    }


def peers(fleet: ir.Table, pasts: Mapping[str, ir.Table], features: Sequence[Feature]) -> ir.Table:
    """Per snapshot: the assets and their events so far, in the fleet and in each group of it.

    A `grouping` is a kind of event, for the whole fleet, or the slot of a `ratio` feature.
    """
    parts = []
    for kind in _kinds(features):
        members = attach(fleet, pasts[kind], "own", asset_id="asset_id", snapshot="snapshot")
        groupings = {kind: ibis.literal("")} | {name: _[name] for name in _ratios(features, kind)}
        parts += [
            members.group_by("snapshot", member=member)
            .aggregate(assets=_.count(), total=_.own_total.fill_null(0).sum())
            .mutate(grouping=ibis.literal(name))
            for name, member in groupings.items()
        ]
    return ibis.union(*parts)


def describe(
    cases: ir.Table, pasts: Mapping[str, ir.Table], peers: ir.Table, features: Sequence[Feature]
) -> ir.Table:
    """`cases`, from `in_service`, with every feature's value. Nothing after its `day` is in one."""
    rows = cases
    for kind in _kinds(features):
        rate = peers.filter(_.grouping == kind).select("snapshot", rate=_.total / _.assets)
        rows = attach(rows, pasts[kind], kind, asset_id="asset_id", snapshot="snapshot")
        rows = attach(rows, rate.filter(_.rate > 0), f"fleet_{kind}", snapshot="snapshot")
        for name in _ratios(features, kind):
            group = peers.filter(_.grouping == name)
            rows = attach(rows, group, name, snapshot="snapshot", member=name)
    values = {slot(k): _value(rows, slot(k), feature) for k, feature in enumerate(features)}
    return rows.select(**({name: rows[name] for name in cases.columns} | values))


def attach(rows: ir.Table, other: ir.Table, prefix: str, /, **keys: str) -> ir.Table:
    """A left join that adds `other`'s columns as `PREFIX_NAME`. `keys` are theirs = ours."""
    pairs = [(ours, f"{prefix}_{theirs}") for theirs, ours in keys.items()]
    return rows.left_join(other.rename(f"{prefix}_{{name}}"), pairs)


def _value(rows: ir.Table, name: str, feature: Feature) -> ir.Value:
    if feature.kind in ("category", "number"):
        return rows[name]
    if not feature.events:
        return _of_date(rows[name], rows.day, feature)
    if feature.kind == "level":
        return rows[f"{feature.events}_level"]
    if feature.kind == "since":
        return (rows.day - rows[f"{feature.events}_latest"]) / YEAR_DAYS
    own = rows[f"{feature.events}_{'recent' if feature.kind == 'recent' else 'total'}"].fill_null(0)
    rate = rows[f"fleet_{feature.events}_rate"]
    if feature.kind == "ratio":
        # One event more on each side draws a small group towards the fleet's rate.
        total, assets = (rows[f"{name}_{count}"].fill_null(0) for count in ("total", "assets"))
        return rows[name].notnull().ifelse((total - own + 1) / (assets * rate + 1), None)
    return rate.notnull().ifelse(own, None)  # before the fleet's first event, a count is unknown


def _attribute(register: ir.Table, feature: Feature) -> ir.Value:
    is_category = feature.kind in ("category", "ratio")
    if feature.column not in register.columns:
        return ibis.null("string" if is_category else "float64")
    value = register[feature.column]
    if is_category:
        return spelling(as_text(value))
    if feature.kind == "number":
        number = (value if value.type().is_numeric() else as_text(value)).try_cast("float64")
        return (number.isnan() | number.isinf()).ifelse(None, number)
    time = value if value.type().is_timestamp() else as_text(value).try_cast("timestamp('UTC')")
    return days(possible(time.cast("timestamp('UTC')")))


def _of_date(date: ir.Value, today: ir.Value, feature: Feature) -> ir.Value:
    time = ((date + _INTO_THE_DAY) * DAY_SECONDS * 1000).cast("int64").as_timestamp("ms")
    if feature.kind == "age":
        value = (today - date) / YEAR_DAYS
    elif feature.kind == "weekday":
        value = time.day_of_week.index() + 1
    else:
        value = getattr(time, feature.kind)()
    return (date <= today).ifelse(value, None)


def _kinds(features: Sequence[Feature]) -> list[str]:
    return sorted({feature.events for feature in features if feature.events})


def _ratios(features: Sequence[Feature], kind: str) -> list[str]:
    return [slot(k) for k, f in enumerate(features) if (f.events, f.kind) == (kind, "ratio")]
