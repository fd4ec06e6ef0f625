"""Reducing messages to templates: the readings go, and the numbers that name something stay.

A template depends on its message alone, so later data never renames an alarm that a model knows.
The patterns use no look-around or back-reference, on which DuckDB and Spark differ.
"""

import ibis
import ibis.expr.types as ir

from warehouse.alarms.common import DAY, micros

_NAMING_WORDS = ("alarm", "code", "err", "error", "event", "fault", "id")
_UNITS = (
    "%|[°º][cf]?|deg|degc|degrees|[km]?w|[km]wh|[km]var?|rpm|m/s|m?bar|[km]?pa|psi|hz|mm|nm"
    "|ms|secs?|seconds|minutes"
)
_NUMBER = r"[-+]?\d+(?:[.,]\d+)?"
_READINGS = (
    r"\d{4}[-/]\d\d[-/]\d\d|\d\d?[-/.]\d\d?[-/.]\d{4}|\b\d\d?:\d\d:\d\d",
    rf"{_NUMBER} ?(?:{_UNITS})(?:$|[^a-z0-9])",
    r"(?:[-+]?\d+\.\d+(?:e[-+]?\d+)?| -\d+(?:\.\d+)?)(?:[av]\b)?",
    r"\b\d{3,} ?[av]\b",  # a shorter one names a thing: feeder 3A, the 24 V supply
    r"[:=] ?(?:-\d+|\d{2,}|\d ?[av]\b)(?: ?[av]\b)?",  # "pump: 2" names a pump
    r"\d+/ *#",  # the first of 31/50°C
)
_QUANTITY_AT_END = r"(?:time|temp|speed|pressure|level|value|count)[a-z]*\.? ?\d{2,}$"


def template(message: ir.StringValue) -> ir.StringValue:
    """`Hub fan 1, Temp: 35°C` gives `hub fan 1 temp #`."""
    text = message.lower().re_replace(r"\s+", " ").strip()
    for word in _NAMING_WORDS:
        text = text.re_replace(rf"\b{word} ?[:=]", f"{word} ")
    for pattern in _READINGS:
        text = text.re_replace(pattern, " # ")
    text = ibis.ifelse(text.re_search(_QUANTITY_AT_END), text.re_replace(r"\d+$", " #"), text)
    text = text.re_replace(r"[^\pL\pM\pN#<>+]+", " ").re_replace(r"#[# ]*", "# ").strip()
    return text.nullif("").fill_null(message)


def name(code: ir.StringValue, template: ir.StringValue) -> ir.StringValue:
    return ibis.coalesce(code, template, "(no text)")


def with_template(rows: ir.Table, wanted: ir.Table) -> ir.Table:
    """Add `description` where the message is one of `wanted`'s. It is worked out once for each."""
    wordings = wanted.select(wording="message").distinct()
    wordings = wordings.mutate(description=template(wordings.wording))
    joined = rows.left_join(wordings, rows.message == wordings.wording)
    return joined.select(*rows.columns, "description")


def named(alarms: ir.Table) -> ir.Table:
    """The alarms with their names as `alarm`."""
    rows = with_template(alarms, alarms.filter(alarms.code.isnull()))
    return rows.select(*alarms.columns, alarm=name(rows.code, rows.description))


def wordings(alarms: ir.Table) -> ir.Table:
    """Each month's messages, with their templates."""
    # By day first: finding the month of a zoned time is slow.
    days = alarms.group_by("code", "message", day=micros(alarms.ts) // DAY).agg(
        first_at=alarms.ts.min(), n=alarms.count()
    )
    rows = days.group_by("code", "message", month=days.first_at.truncate("M")).agg(
        first_at=days.first_at.min(), n=days.n.sum()
    )
    return rows.mutate(description=template(rows.message))


def kinds(by_month: ir.Table) -> ir.Table:
    """`alarm_kinds`."""
    wordings = by_month.group_by("code", "message", "description").agg(
        first_at=by_month.first_at.min(), n=by_month.n.sum()
    )
    wordings = wordings.mutate(alarm=name(wordings.code, wordings.description))
    kind = ibis.window(group_by="alarm")
    oldest_first = ibis.window(
        group_by="alarm", order_by=[wordings.message.isnull(), "first_at", "message"]
    )
    ranked = wordings.mutate(
        wordings=wordings.message.count().over(kind),
        alarms=wordings.n.sum().over(kind),
        place=ibis.row_number().over(oldest_first),
    )
    first = ranked.filter(ranked.place == 0)
    return first.select("alarm", "description", "wordings", "alarms", example="message")
