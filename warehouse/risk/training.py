"""Training `defect_risk`: drop leaks, backtest, and fit what has earned its place."""

from collections.abc import Iterator
from dataclasses import asdict, replace

import numpy as np
import polars as pl
import pyarrow as pa

from udfs.risk import fitting, measures
from udfs.risk.evidence import DEFECT, NO_DEFECT
from udfs.risk.fitting import Recipe
from udfs.risk.model import RiskModel
from warehouse.build import Build
from warehouse.models.trained import Duel, Incumbent, Trained
from warehouse.risk import backtest, leaks, scoring, wording
from warehouse.risk.backtest import Forecasts
from warehouse.risk.register import DAY_SECONDS
from warehouse.risk.snapshots import as_time
from warehouse.risk.study import Study
from warehouse.risk.weighing import Weighed, weigh


def recipe_of(build: Build) -> Recipe:
    chosen = build.settings.risk.model_dump(include=set(Recipe.__dataclass_fields__))
    return Recipe(**chosen, seed=build.settings.seed)


def train(build: Build, study: Study, incumbent: Incumbent | None) -> Trained:
    study, leaking = leaks.without_leaks(build, study)
    recipe, results = backtest.run(build, study, recipe_of(build))
    split, deciding = next(iter(results.items()))
    wins, wins_levels = deciding.beats_baseline(), deciding.beats_level_frequencies()

    build.progress("final fit")
    weighed = weigh(build, study, study.cases.mutate(is_test=False))
    baseline = backtest.fit_baseline(weighed, study)
    learner = fitting.fit(weighed.evidence, weighed.training, DEFECT, recipe) if wins else baseline
    levels = backtest.fit_levels(weighed, recipe if wins_levels else None)
    features, horizon = list(study.features.values()), build.settings.risk.horizon_days
    model = RiskModel(
        [asdict(feature) for feature in features],
        learner,
        dict(zip(study.levels, levels, strict=True)),
        wording.reasons(weighed, features),
        horizon / study.snapshots.window_days,
    )

    duel = _duel(build, study, recipe, results, wins, incumbent)

    # The metrics are those of what is served.
    if not wins:
        results = {name: replace(r, learner=r.baseline) for name, r in results.items()}
    if not wins_levels:
        results = {name: replace(r, level_learner=r.level_baseline) for name, r in results.items()}
    notes = [
        _verdict(deciding, split, recipe.algorithm, baseline.algorithm, wins),
        *(f"Left out {name} as a likely leak: {sign}." for name, sign in leaking.items()),
        *(["List a column in risk.keep to use it all the same."] if leaking else []),
        *_caveats(build, study, wins_levels),
    ]
    return Trained(
        model.to_payload(),
        learner.algorithm,
        as_time(study.snapshots.days[-1]),
        [m for name, r in results.items() for m in r.metrics(name, baseline.algorithm)],
        {
            "horizon_days": horizon,
            "snapshots": len(study.snapshots.days),
            "encoding": recipe.encoding,
            "balancing": recipe.balancing,
            "level_algorithm": recipe.algorithm if wins_levels else "class frequencies",
        },
        " ".join(notes),
        duel,
        {
            "internal.woe": _lookup(weighed, study.levels),
            "internal.risk_features": _features(weighed, study, model),
            "internal.risk_gains": _gains(results[split]),
        },
    )


def _verdict(forecasts: Forecasts, split: str, learner: str, baseline: str, wins: bool) -> str:
    if not forecasts.is_measurable:
        return f"No backtest was possible, so the {baseline} baseline is served."
    ours, theirs = (
        measures.average_precision(said, forecasts.is_event)
        for said in (forecasts.learner, forecasts.baseline)
    )
    held_back = "the newest period" if split == "time" else "unseen assets"
    figures = (
        f"average precision {ours:.3f} against {theirs:.3f} for {baseline}, "
        f"on {held_back} with {forecasts.is_event.sum():,} defects."
    )
    if wins:
        return figures[0].upper() + figures[1:]
    return f"The baseline is served, as {learner} did not clearly beat it: {figures}"


def _caveats(build: Build, study: Study, wins_levels: bool) -> Iterator[str]:
    window, horizon = study.snapshots.window_days, build.settings.risk.horizon_days
    if window < 0.9 * horizon:
        yield f"Defects span only {window:.0f} days; their rate is stretched to {horizon}."
    silence = build.as_of.timestamp() / DAY_SECONDS - study.snapshots.days[0] - window
    if silence > horizon:
        yield f"The record of defects ends {silence:.0f} days before the as-of time."
    if len(study.levels) > 1 and not wins_levels:
        yield "No feature foretells the level, so each has its usual frequency."


def _duel(
    build: Build,
    study: Study,
    recipe: Recipe,
    results: dict[str, Forecasts],
    wins: bool,
    incumbent: Incumbent | None,
) -> Duel | None:
    """The challenger against the serving version, on the cases of the deciding backtest.

    Unless their whole window came after its data, the serving version has learned from them. Then
    its algorithm stands in for it, fitted to the same cases as the challenger's.
    """
    split, tried = next(iter(results.items()))
    if not incumbent or not tried.is_measurable:
        return None
    baseline = replace(tried, learner=tried.baseline)
    serving = RiskModel.from_payload(incumbent.payload)
    algorithm = serving.occurrence.algorithm
    if split == "time" and incumbent.data_end <= as_time(study.snapshots.days[0]):
        theirs = _loss_on_newest(build, study, incumbent, serving)
    elif algorithm in (fitting.AGE_ALONE, fitting.FLEET_RATE):
        theirs = baseline.loss
    elif algorithm == recipe.algorithm:
        theirs = tried.loss
    else:
        theirs = backtest.run(build, study, replace(recipe, algorithm=algorithm))[1][split].loss
    return Duel("log loss", (tried if wins else baseline).loss, theirs)


def _loss_on_newest(build: Build, study: Study, incumbent: Incumbent, model: RiskModel) -> float:
    cases = build.table("risk_cases").filter(lambda t: t.snapshot == 0)
    cases = cases.join(build.table("risk_assets").select("asset", "asset_id"), "asset")
    outcomes = build.to_sql(cases.select("asset_id", "outcome"))
    inputs = scoring.inputs_on(build, incumbent, study.snapshots.days[0])
    rows = build.fetch(f"SELECT outcome, bins FROM ({outcomes}) JOIN ({inputs}) USING (asset_id)")
    said = model.score(rows["bins"].combine_chunks()).to_numpy()
    return float(measures.log_losses(said, rows["outcome"].to_numpy() != NO_DEFECT).mean())


def _lookup(weighed: Weighed, levels: list[str]) -> pa.Table:
    """The very weights that the model was given, beside the bins that `scoring` reads."""
    targets = ["defect", *(f"{name} (level)" if name == "defect" else name for name in levels)]
    is_defect = pl.col("target") == DEFECT
    bins = weighed.bins.with_columns(upper_bound=pl.col("lower_bound").shift(-1).over("feature"))
    rows = weighed.weights.join(bins, "code").sort("target", "code")
    return rows.with_columns(
        target=pl.col("target").replace_strict(dict(enumerate(targets)), return_dtype=pl.String),
        members=pl.when(is_defect).then("members"),
        assets=pl.when(is_defect).then("assets"),
    ).to_arrow()


def _features(weighed: Weighed, study: Study, model: RiskModel) -> pa.Table:
    weights = weighed.weights.filter(target=DEFECT)
    per_bin = np.bincount(weights["code"], weights["information"], len(weighed.bins))
    information = np.add.reduceat(per_bin, weighed.evidence.starts[:-1])
    used = model.occurrence.features.union(*(level.features for level in model.levels.values()))
    rows = [
        (f.name, f.column, information[k], k in used, None if k in used else "adds nothing")
        for k, f in enumerate(study.features.values())
    ] + [(name, name, None, False, reason) for name, reason in study.left_out.items()]
    names = ["feature", "register_column", "information_value", "is_used", "note"]
    return pl.DataFrame(rows, names, orient="row", infer_schema_length=None).to_arrow()


def _gains(forecasts: Forecasts) -> pa.Table:
    found = {
        name: measures.gains(said, forecasts.is_event) if forecasts.is_measurable else [None] * 100
        for name, said in (
            ("share_found", forecasts.learner),
            ("share_found_by_age", forecasts.baseline),
        )
    }
    return pa.table({"share_inspected": measures.PERCENTS, **found})
