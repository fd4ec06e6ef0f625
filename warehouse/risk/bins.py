"""Cutting features into bins, without a look at the outcomes, and putting cases into them."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

import ibis.expr.types as ir
import numpy as np
import polars as pl
from ibis import _

from udfs.risk.evidence import FIRST_VALUE, MISSING, UNSEEN
from warehouse.build import Build
from warehouse.quoting import literal
from warehouse.risk.features import Feature, slot

RARE = "(rare)"
SCHEMA = pl.Schema(
    [
        ("feature", pl.String()),
        ("position", pl.Int32()),
        ("bin", pl.String()),
        ("lower_bound", pl.Float64()),
        ("members", pl.List(pl.String)),
    ]
)

_QUANTILES = np.concatenate([np.arange(1, 16) / 16, 1 - 0.5 ** np.arange(5, 12)])
"""Sixteenths, and ever finer steps up the tail, where counts of earlier defects have their risk."""
_FEW_VALUES = 32
_MOST_VALUES = 20_000
_SAMPLE = 50_000


def learn(
    build: Build,
    cases: ir.Table,
    features: Mapping[int, Feature],
    spellings: Mapping[int, Mapping[str, str]],
) -> pl.DataFrame:
    """Every bin of every feature, in order, with the columns of `SCHEMA`."""
    sizes = build.fetch(cases.snapshot.value_counts(name="n"))["n"].to_numpy()
    fewest_assets = int(np.clip(sizes.max() // 100, 5, 35))
    share = min(1, _SAMPLE / sizes.sum())
    fewest_rows = fewest_assets * max(1, share * len(sizes))
    numbers = [slot(k) for k, feature in features.items() if not feature.is_category]
    sample = build.fetch(cases.filter(_.draw <= share).select("draw", *numbers))
    values = _value_counts(build, cases, [k for k, f in features.items() if f.is_category])

    rows = []
    for number, feature in features.items():
        if feature.is_category:
            made = _categories(values.filter(number=number), spellings[number], fewest_assets)
        else:
            made = _ranges(sample[slot(number)].drop_null().to_numpy(), fewest_rows)
        entries = [{"bin": "(unseen)"}, {"bin": "(missing)"}, *made]
        rows += [{"feature": feature.name, "position": k, **row} for k, row in enumerate(entries)]
    return pl.DataFrame(rows, SCHEMA)


def assign(cases: str, features: Mapping[int, Feature], bins: pl.DataFrame, stored: str) -> str:
    """The query `cases` with each feature's value replaced by its bin's position.

    `stored` is a relation with the rows of `bins`. This is text because Ibis takes longer to build
    its thousand branches than DuckDB to run them.
    """
    positions, joins = [], []
    for number, feature in features.items():
        value, own = slot(number), bins.filter(feature=feature.name)
        if not feature.is_category:
            edges = own["lower_bound"].drop_nulls().sort().to_list()
            position = _bisection(value, edges, FIRST_VALUE)
        elif own["members"].list.len().sum() <= _FEW_VALUES:  # a short list beats a join
            listed = own.filter(pl.col("members").list.len() > 0).explode("members")
            members = ", ".join(map(literal, listed["members"]))
            position = f"{listed['position'].to_list()}[list_position([{members}], {value})]"
        else:
            position = f"{value}_bins.position"
            joins.append(
                f"""LEFT JOIN (
                    SELECT position, unnest(members) AS member FROM {stored}
                    WHERE feature = {literal(feature.name)}
                ) AS {value}_bins ON {value}_bins.member = {value}"""
            )
        position = f"if({value} IS NULL, {MISSING}, coalesce({position}, {UNSEEN}))"
        positions.append(f"{position}::SMALLINT AS {value}")
    return f"SELECT cases.* REPLACE ({', '.join(positions)}) FROM ({cases}) cases {' '.join(joins)}"


def _bisection(value: str, edges: Sequence[float], first: int) -> str:
    if not edges:
        return str(first)
    half = len(edges) // 2
    below = _bisection(value, edges[:half], first)
    above = _bisection(value, edges[half + 1 :], first + half + 1)
    return f"CASE WHEN {value} < {edges[half]:.17e} THEN {below} ELSE {above} END"


def _value_counts(build: Build, cases: ir.Table, numbers: list[int]) -> pl.DataFrame:
    """The most assets that had each value at one snapshot."""
    if not numbers:
        return pl.DataFrame()
    rows = build.to_sql(cases)
    counts = " UNION ALL ".join(
        f"""SELECT {number} AS number, {slot(number)} AS value, count(*) AS n FROM cases
            GROUP BY snapshot, {slot(number)}"""
        for number in numbers
    )
    most = f"""WITH cases AS NOT MATERIALIZED ({rows})
               SELECT number, value, max(n) AS n FROM ({counts}) GROUP BY number, value"""
    return pl.DataFrame(build.fetch(most)).drop_nulls()


def _categories(
    counts: pl.DataFrame, spellings: Mapping[str, str], fewest: int
) -> Iterator[dict[str, Any]]:
    values = counts.sort("n", "value", descending=[True, False])["value"].to_list()
    common = min(int((counts["n"] >= fewest).sum()), _MOST_VALUES)
    for value in values[:common]:
        yield {"bin": spellings.get(value, value), "members": [value]}
    yield {"bin": RARE, "members": values[common:]}


def _ranges(values: np.ndarray, fewest: float) -> Iterator[dict[str, Any]]:
    """A range holds its lower bound and not its upper one."""
    values = np.sort(values.astype(float))
    distinct = np.unique(values)
    is_whole = bool((distinct == distinct.round()).all())
    cuts = distinct[1:] if len(distinct) <= _FEW_VALUES else _round_cuts(values, distinct)
    edges, below = [], 0
    for cut, count in zip(cuts, np.searchsorted(values, cuts), strict=True):
        if count - below >= fewest and len(values) - count >= fewest:
            edges.append(float(cut))
            below = count
    for low, high in pairwise([None, *edges, None]):
        yield {"bin": _range_words(low, high, is_whole), "lower_bound": low}


def _round_cuts(values: np.ndarray, distinct: np.ndarray) -> np.ndarray:
    """Just above each quantile, so that a much-repeated value is cut off, in few digits."""
    quantiles = np.quantile(values, _QUANTILES, method="lower")
    cuts = np.unique(distinct[np.searchsorted(distinct[:-1], quantiles, "right")])
    lower = np.concatenate([distinct[:1], cuts[:-1]])
    rounded = []
    for cut, gap in zip(cuts, cuts - lower, strict=True):
        rounded.append(round(float(cut), int(np.ceil(-np.log10(gap / 2)))))
    return np.unique(rounded)


def _range_words(low: float | None, high: float | None, is_whole: bool) -> str:
    if low is None:
        return "any value" if high is None else f"under {high:.10g}"
    if high is None:
        return f"{low:.10g} or more"
    if is_whole and high - low == 1:
        return f"{low:.10g}"
    return f"{low:.10g} to {high - 1:.10g}" if is_whole else f"{low:.10g} to under {high:.10g}"
