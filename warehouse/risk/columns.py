"""Which of the register's columns are features, and of what kind."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from datetime import datetime

import ibis.expr.types as ir
import polars as pl

from warehouse.build import Build
from warehouse.errors import UserError, suggestion
from warehouse.risk.features import DATE_PARTS, Feature

GROUPS = ("model", "manufacturer", "site")
"""Assets that share one of these share a history."""
FIXED = {
    **dict.fromkeys(("asset_type", *GROUPS, "parent_id"), "category"),
    "commissioned_on": "date",
    "latitude": "number",
    "longitude": "number",
}
"""Columns whose kind is known, and which no defect changes."""

_SAMPLE = 5000
_ID_NAME = re.compile(r"(?i:serial|(\b|_)(id|no|nr|num|number|code|key|ref)\W*$)|(ID|[a-z]Id)$")


def named(build: Build, setting: str, columns: Sequence[str]) -> set[str]:
    """The register's columns that a setting lists, under their own names or the export's."""
    aliases = {column.casefold(): column for column in columns}
    known = list(columns)
    for source in build.settings.source:
        if source.table == "assets":
            mapped = {theirs: ours for ours, theirs in source.columns.items()}
            for theirs, ours in (dict.fromkeys(source.ignore, "") | mapped).items():
                if isinstance(theirs, str):
                    aliases.setdefault(theirs.casefold(), ours)
                    known.append(theirs)
    names = getattr(build.settings.risk, setting)
    for name in names:
        if name.casefold() not in aliases:
            raise UserError(
                f'{build.folder.settings}: risk.{setting}: the register has no column "{name}".'
                + suggestion(name, known)
            )
    return {aliases[name.casefold()] for name in names}


def choose(
    build: Build, register: ir.Table, events: Collection[str], newest_snapshot: datetime
) -> tuple[list[Feature], dict[str, str]]:
    """The features, and why each other column is left out. `events` have rows."""
    ignored, kept = (named(build, setting, register.columns) for setting in ("ignore", "keep"))
    names = [name for name in register.columns if name not in ("asset_id", "retired_on")]
    nested = {name for name in names if register[name].type().is_nested()}
    left_out = dict.fromkeys(sorted(nested), "not a plain value")
    left_out |= {name: "listed in risk.ignore" for name in names if name in ignored}
    names = [name for name in names if name not in left_out]

    counts = {f"{what} {k}": getattr(register[name], what)() for k, name in enumerate(names)
              for what in ("count", "nunique")}  # fmt: skip
    [found] = build.fetch(register.aggregate(rows=register.count(), **counts)).to_pylist()
    shuffled = register.order_by(register.asset_id.hexdigest("md5")).limit(_SAMPLE)
    sample = pl.DataFrame(build.fetch(shuffled.drop(*nested)))
    is_old = (sample["commissioned_on"] <= newest_snapshot).fill_null(True)

    kinds = {}
    for k, name in enumerate(names):
        n, distinct = found[f"count {k}"], found[f"nunique {k}"]
        if not n:
            continue
        values = _parsed(sample[name])
        kind = FIXED.get(name) or _kind(values)
        if distinct == 1 and n == found["rows"] and kind != "date":
            left_out[name] = "the same for every asset"
        elif name in FIXED or name in kept:
            kinds[name] = kind
        elif flaw := _flaw(values.filter(is_old), kind, n, distinct, newest_snapshot):
            left_out[name] = flaw
        else:
            kinds[name] = kind
    return _distinct_names(list(_features(kinds, events)), register.columns), left_out


def _parsed(values: pl.Series) -> pl.Series:
    """Numbers and dates that were written as text. A code such as 007 stays text."""
    if values.dtype.is_numeric():
        return values.cast(pl.Float64)
    if values.dtype in (pl.Date, pl.Datetime):
        return values.cast(pl.Datetime("us", "UTC"))
    text = values.cast(pl.String, strict=False).str.strip_chars()
    numbers = text.cast(pl.Float64, strict=False)
    dates = text.str.head(10).str.replace_all("/", "-").str.to_date("%Y-%m-%d", strict=False)
    if numbers.count() > 0.8 * text.count() and not text.str.contains(r"^0\d").any():
        return numbers
    return dates.cast(pl.Datetime("us", "UTC")) if dates.count() > 0.8 * text.count() else text


def _kind(values: pl.Series) -> str:
    if values.dtype == pl.Datetime:
        return "date"
    is_code = _ID_NAME.search(values.name) and _is_whole(values)
    return "number" if values.dtype.is_numeric() and not is_code else "category"


def _flaw(values: pl.Series, kind: str, n: int, distinct: int, snapshot: datetime) -> str | None:
    if not values.count():
        return None
    if kind == "date":
        is_renewed = (values > snapshot).sum() > values.count() / 4
        return "mostly recent dates: what it said in the past is lost" if is_renewed else None
    if kind == "number":
        low, high = values.drop_nulls().sort().gather([0, -1])
        is_counter = distinct == n > 20 and _is_whole(values) and high - low < 2 * n
        return "an id" if is_counter else None
    if distinct > 20 and distinct > n * (0.05 if _ID_NAME.search(values.name) else 0.5):
        return "an id or free text"
    spaces = values.cast(pl.String).str.count_matches(" ").sum() / values.count()
    return "free text" if distinct > 50 and spaces >= 6 else None


def _is_whole(values: pl.Series) -> bool:
    return values.dtype.is_numeric() and (values == values.round()).all()


def _features(kinds: dict[str, str], events: Collection[str]) -> Iterator[Feature]:
    for column, kind in kinds.items():
        if kind != "date":
            yield Feature(column, kind, column)
            continue
        yield Feature("age" if column == "commissioned_on" else f"{column}_age", "age", column)
        yield from (Feature(f"{column}_{part}", part, column) for part in DATE_PARTS)
    for table in ("defects", "repairs"):
        if table in events:
            event = table.removesuffix("s")
            yield Feature(f"earlier_{table}", "count", None, table)
            yield Feature(f"recent_{table}", "recent", None, table)
            yield Feature(f"years_since_{event}", "since", None, table)
            for group in GROUPS:
                if group in kinds:
                    yield Feature(f"{group}_{event}_ratio", "ratio", group, table)
    if "levels" in events:
        yield Feature("last_defect_level", "level", None, "defects")


def _distinct_names(features: list[Feature], columns: Sequence[str]) -> list[Feature]:
    """A user's column keeps its name; a derived feature of the same name gives way."""
    taken = {column.casefold() for column in columns}
    for number, feature in enumerate(features):
        if feature.name != feature.column:
            while features[number].name.casefold() in taken:
                features[number] = replace(feature, name=f"{features[number].name} (derived)")
            taken.add(features[number].name.casefold())
    return features
