"""Running `bins` and `woe` on one training side, and handing the result to the learners."""

from dataclasses import dataclass

import ibis.expr.types as ir
import numpy as np
import polars as pl
from ibis import _

from udfs.risk.evidence import DEFECT, FOLDS, NO_DEFECT, Cases, Evidence
from warehouse.build import Build
from warehouse.risk import bins, woe
from warehouse.risk.features import slot
from warehouse.risk.register import YEAR_DAYS
from warehouse.risk.study import Study

MOST_ROWS = 80_000
"""Of a learner. The bins and their WOE come from all cases."""
_OTHERS_PER_EVENT = 8
_FEWEST_OTHERS = 8_000
_HALF_LIFE_YEARS = 2
"""Defect rates drift, so calibration heeds recent snapshots most."""


@dataclass(frozen=True)
class Weighed:
    bins: pl.DataFrame
    """One row per `code`: the columns of `bins.SCHEMA`, and `assets`."""
    weights: pl.DataFrame
    """The rows of `woe.weigh` from all folds."""
    evidence: Evidence
    training: Cases
    """The defects, and a sample of the other cases."""
    test: Cases


def weigh(build: Build, study: Study, cases: ir.Table, most_rows: int = MOST_ROWS) -> Weighed:
    """Learn from the `cases` that are not `is_test`, and bin those that are."""
    made, binned = cut(build, study, cases)
    training, columns = binned.filter(~_.is_test), [slot(number) for number in study.features]
    made, weights, evidence = tally(build, study, made, training)
    sample = _sample(training, evidence, most_rows, study.snapshots.window_days)
    test = binned.filter(_.is_test).mutate(weight=1)
    return Weighed(
        made, weights, evidence, _fetch(build, sample, columns), _fetch(build, test, columns)
    )


def cut(build: Build, study: Study, cases: ir.Table) -> tuple[pl.DataFrame, ir.Table]:
    """The bins of the training side, and all cases in them."""
    made = bins.learn(build, cases.filter(~_.is_test), study.features, study.spellings)
    build.stage("risk_bins", made.to_arrow())
    binned = bins.assign(build.to_sql(cases), study.features, made, "risk_bins")
    return made, build.stage("risk_binned", binned)


def tally(
    build: Build, study: Study, made: pl.DataFrame, training: ir.Table
) -> tuple[pl.DataFrame, pl.DataFrame, Evidence]:
    """The first three fields of `Weighed`."""
    columns = [slot(number) for number in study.features]
    made = made.with_row_index("code").cast({"code": pl.Int32})
    starts = made.filter(position=0)["code"].to_list()
    counts = build.stage("risk_counts", woe.count(training, columns, starts))
    targets = 1 + len(study.levels)
    weights = woe.weigh(counts, len(columns), len(study.levels), build.settings.risk.smoothing)
    weights = _frame(build, weights)
    values = np.zeros((targets, FOLDS + 1, len(made)), np.float32)
    values[weights["target"], weights["left_out"], weights["code"]] = weights["woe"]
    weights = weights.filter(left_out=FOLDS).drop("left_out").sort("target", "code")

    made = made.join(_frame(build, woe.assets(counts)), "code", "left").sort("code")
    tallies = made.join(weights.filter(target=DEFECT), "code", "left").sort("code").fill_null(0)
    evidence = Evidence(
        np.array([*starts, len(made)]),
        np.array([not feature.is_category for feature in study.features.values()]),
        tallies["n"].to_numpy(),
        tallies["events"].to_numpy(),
        values,
    )
    return made, weights, evidence


def _sample(cases: ir.Table, evidence: Evidence, most: int, window_days: float) -> ir.Table:
    events = int(evidence.events[evidence.span(0)].sum())
    others = int(evidence.n[evidence.span(0)].sum()) - events
    kept_events = min(events, most // 4)
    kept_others = min(max(_FEWEST_OTHERS, _OTHERS_PER_EVENT * events), most - kept_events)
    share = (cases.outcome == NO_DEFECT).ifelse(
        min(1.0, kept_others / max(others, 1)), kept_events / events if events else 1.0
    )
    fading = max(0.5, 0.5 ** (window_days / YEAR_DAYS / _HALF_LIFE_YEARS))
    age = cases.snapshot - cases.snapshot.min()
    weight = (age * float(np.log(fading))).exp() / share
    return cases.mutate(weight=weight, share=share).filter(_.draw < _.share)


def _fetch(build: Build, cases: ir.Table, columns: list[str]) -> Cases:
    fields = ("outcome", "fold", "weight")
    rows = build.fetch(cases.order_by("asset", "snapshot").select(*fields, *columns))
    positions = np.stack([rows[name].to_numpy() for name in columns]).T
    outcome, fold, weight = (rows[name].to_numpy() for name in fields)
    return Cases(positions, outcome, fold, weight.astype(float))


def _frame(build: Build, rows: ir.Table) -> pl.DataFrame:
    """With the types that Ibis promises: DuckDB's sums are wider."""
    return pl.DataFrame(build.fetch(rows).cast(rows.schema().to_pyarrow()))
