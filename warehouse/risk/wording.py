"""The words in which a bin is given as a reason."""

import polars as pl

from udfs.risk.evidence import MISSING
from udfs.risk.reasons import Reasons
from warehouse.risk.bins import RARE
from warehouse.risk.features import Feature
from warehouse.risk.weighing import Weighed

_LEAST_RATIO = 1.15
_FEWEST_DEFECTS = 3
_WORDS = {
    "category": "{column} {bin}",
    "number": "{column} {bin}",
    "age": "{column} {bin} years ago",
    "year": "{column} {bin}",
    "month": "{column} in month {bin}",
    "day": "{column} on day {bin} of the month",
    "weekday": "{column} on weekday {bin}",
    "count": "earlier {events} {bin}",
    "recent": "recent {events} {bin}",
    "since": "last {event} {bin} years ago",
    "level": "last defect was {bin}",
    "ratio": "{events} of the same {column} at {bin} times the expected",
}


def reasons(weighed: Weighed, features: list[Feature]) -> Reasons:
    """Such as "manufacturer X: 3.1× the fleet's rate, 412 assets"."""
    evidence, by_name = weighed.evidence, {feature.name: feature for feature in features}
    fleet_rate = evidence.events.sum() / max(evidence.n.sum(), 1)
    risky = weighed.bins.with_columns(
        ratio=pl.Series(evidence.events / evidence.n.clip(1) / (fleet_rate or 1)),
        events=pl.Series(evidence.events),
    ).filter(pl.col("ratio") >= _LEAST_RATIO, pl.col("events") >= _FEWEST_DEFECTS)
    phrases: list[str | None] = [None] * len(weighed.bins)
    for row in risky.iter_rows(named=True):
        if subject := _subject(by_name[row["feature"]], row["position"], row["bin"]):
            evidence_words = f"{row['ratio']:.1f}× the fleet's rate, {row['assets']:,} assets"
            phrases[row["code"]] = f"{subject}: {evidence_words}"
    topics = [(feature.column, None if feature.column else feature.events) for feature in features]
    return Reasons(phrases, evidence.starts[:-1].tolist(), [topics.index(t) for t in topics])


def _subject(feature: Feature, position: int, bin: str) -> str | None:
    if position == MISSING:
        return None if feature.events else f"no {feature.column} recorded"
    if bin == RARE:
        return None if feature.events else f"an uncommon {feature.column}"
    if (feature.kind, feature.column) == ("age", "commissioned_on"):
        return f"age {bin} years"
    if feature.kind == "year":
        bin = bin.replace("under", "before").replace("or more", "or later")
    events = feature.events or ""
    return _WORDS[feature.kind].format(
        column=feature.column, bin=bin, events=events, event=events.removesuffix("s")
    )
