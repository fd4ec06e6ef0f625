"""The training set: one case per asset and snapshot, with its features and its outcome."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import ibis
import ibis.expr.types as ir
import polars as pl
import pyarrow as pa
from ibis import _

from udfs.risk.evidence import FIRST_LEVEL, FOLDS, NO_DEFECT, NO_LEVEL
from warehouse.build import Build
from warehouse.errors import NotEnoughData
from warehouse.risk import columns, features, snapshots
from warehouse.risk.features import Feature
from warehouse.risk.register import cleaned, spelling
from warehouse.risk.snapshots import MOST_CASES, Snapshots

FEWEST_DEFECTIVE = 10
_MOST_LEVELS = 12
_PRIME = 2**31 - 1


@dataclass(frozen=True)
class Study:
    cases: ir.Table
    """The features, and `asset`, `snapshot`, `outcome`, `fold`, `part`, `draw`, `is_last` and
    `has_defect`; see `_labelled`."""
    features: dict[int, Feature]
    """By the number of their column in `cases`."""
    left_out: dict[str, str]
    """Register columns that are not features, with the reason."""
    levels: list[str]
    snapshots: Snapshots
    spellings: dict[int, dict[str, str]]
    """Per category: the usual spelling of each value."""


@contextmanager
def studying(build: Build) -> Iterator[Study]:
    """A study for the length of the block, after which its memory is free for other assets."""
    try:
        yield _prepare(build)
    finally:
        staged = "SELECT table_name FROM duckdb_tables() WHERE temporary AND table_name ^@ 'risk_'"
        for (name,) in build.query(staged):
            build.query(f"DROP TABLE temp.{name}")


def _prepare(build: Build) -> Study:
    register = cleaned(build.table("assets"), build.table("clean_assets"))
    n_assets = build.value("SELECT count(*) FROM clean_assets")
    if n_assets:
        columns.named(build, "ignore", register.columns)
    bare = features.attributes(register, [])
    events = {
        name: build.stage(f"risk_{name}", features.own_events(build.table(name), bare))
        for name in ("defects", "repairs")
    }
    defective = build.value("SELECT count(DISTINCT asset_id) FROM risk_defects")
    if defective < FEWEST_DEFECTIVE:
        raise NotEnoughData(
            f"Needs a register (assets) and dated defects on at least {FEWEST_DEFECTIVE} of its "
            f"assets; found {n_assets:,} assets, {defective} of them with a defect."
        )
    defect_days = build.fetch(events["defects"].select("on"))["on"].to_numpy()
    plan = snapshots.plan(defect_days, build.settings.risk.horizon_days, n_assets)

    defects = build.table("defects")
    levels = _usual_spellings(build, {0: defects.level})[0]
    levels = dict(list(levels.items())[:_MOST_LEVELS])
    present = {"defects"} | ({"levels"} if len(levels) > 1 else set())
    if build.value("SELECT count(*) FROM risk_repairs"):
        present.add("repairs")
    chosen, left_out = columns.choose(build, register, present, snapshots.as_time(plan.days[0]))

    assets = build.stage("risk_assets", _numbered(features.attributes(register, chosen)))
    dates = pa.table({"snapshot": range(len(plan.days)), "day": plan.days})
    dates = build.stage("risk_snapshots", dates)
    fleet = features.in_service(assets, dates)
    share = MOST_CASES / (n_assets * len(plan.days))
    cases = fleet if share >= 1 else fleet.filter(_random(_.asset, 0) < share * _PRIME)
    pasts = features.histories(events, dates, build.settings.risk.horizon_days)
    peers = build.stage("risk_peers", features.peers(fleet, pasts, chosen))
    cases = features.describe(cases, pasts, peers, chosen)
    cases = _labelled(cases, events["defects"], dates, plan, list(levels), build.settings.seed)

    texts = {k: register[f.column] for k, f in enumerate(chosen) if f.kind == "category"}
    spellings = _usual_spellings(build, texts)
    spellings |= {k: levels for k, f in enumerate(chosen) if f.kind == "level"}
    cases = build.stage("risk_cases", cases)
    return Study(cases, dict(enumerate(chosen)), left_out, list(levels.values()), plan, spellings)


def _labelled(
    cases: ir.Table,
    defects: ir.Table,
    dates: ir.Table,
    plan: Snapshots,
    levels: Sequence[str],
    seed: int,
) -> ir.Table:
    """The outcome is the first defect in the window after the snapshot.

    All of an asset's cases share a `fold`, for WOE and calibration, and a `part`, which a backtest
    holds back. `draw` is uniform, for sampling. `has_defect` looks at the whole record.
    """
    graded = [(level, FIRST_LEVEL + number) for number, level in enumerate(levels)]
    outcome = defects.level.cases(*graded, else_=NO_LEVEL) if graded else ibis.literal(NO_LEVEL)
    following = defects.mutate(outcome=outcome).join(
        dates, [defects.on > dates.day, defects.on <= dates.day + plan.window_days]
    )
    first = following.group_by("asset_id", "snapshot").aggregate(outcome=_.outcome.argmin(_.on))
    ever = defects.group_by("asset_id").aggregate(defects=_.count())
    rows = features.attach(cases, first, "first", asset_id="asset_id", snapshot="snapshot")
    rows = features.attach(rows, ever, "ever", asset_id="asset_id")
    lot = _random(rows.asset, seed + 1)
    return rows.select(
        *(name for name in cases.columns if name not in ("asset_id", "started", "ended", "day")),
        outcome=rows.first_outcome.fill_null(NO_DEFECT).cast("int8"),
        fold=(lot % FOLDS).cast("int8"),
        part=(lot // FOLDS % FOLDS).cast("int8"),
        draw=_random(lot, rows.snapshot + 1) / _PRIME,
        is_last=(rows.snapshot == 0) | (rows.ended <= rows.day + plan.window_days),
        has_defect=rows.ever_defects.notnull(),
    )


def _numbered(assets: ir.Table) -> ir.Table:
    return assets.mutate(asset=ibis.row_number().over(order_by="asset_id"))


def _random(number: ir.Value, salt: int | ir.Value) -> ir.IntegerValue:
    """A whole number below `_PRIME` that looks random. Unlike a hash, on any engine."""
    mixed = (
        (number.cast("int64") + 1) * 1_103_515_245 + salt * ibis.literal(48_271, "int64")
    ) % _PRIME
    return (mixed * mixed + 12_345) % _PRIME


def _usual_spellings(build: Build, texts: dict[int, ir.Value]) -> dict[int, dict[str, str]]:
    """Per column: each value's most frequent spelling, the most frequent value first."""
    if not texts:
        return {}
    counts = [
        features.as_text(text).name("text").value_counts(name="n").mutate(number=number)
        for number, text in texts.items()
    ]
    rows = ibis.union(*(count.cast({"number": "int32"}) for count in counts))
    found = pl.DataFrame(build.fetch(rows.mutate(value=spelling(rows.text)))).drop_nulls()
    usual = (
        found.sort("n", "text", descending=[True, False])
        .group_by("number", "value")
        .agg(pl.col("text").first().str.strip_chars(), pl.col("n").sum())
        .sort("n", "value", descending=[True, False])
    )
    return {
        number: dict(usual.filter(number=number).select("value", "text").iter_rows())
        for number in texts
    }
