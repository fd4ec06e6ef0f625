"""The paper's Tables 5 to 8 on the user's data: every learner under both encodings."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pyarrow as pa

from udfs.risk import fitting, measures
from udfs.risk.classifier import Classifier
from udfs.risk.evidence import DEFECT, FIRST_LEVEL
from udfs.risk.fitting import Recipe
from udfs.risk.model import level_probabilities
from udfs.risk.search import search
from warehouse.build import Build, Request, Turn
from warehouse.drafting import drafting
from warehouse.errors import NotEnoughData, UserError
from warehouse.quoting import literal
from warehouse.risk import backtest, leaks
from warehouse.risk.study import studying
from warehouse.risk.training import recipe_of
from warehouse.risk.weighing import Weighed, weigh
from warehouse.schema.risk import RISK_COMPARISON
from warehouse.storage.folder import Folder

ALGORITHMS = ("linear", "xgboost", "svm", "mlp", "paper_forest", "forest", "blend")
_PAPER_TABLES = {
    ("defect", "one_hot"): 5,
    ("defect", "woe"): 6,
    ("level", "one_hot"): 7,
    ("level", "woe"): 8,
}

Row = dict[str, Any]


def compare(folder: Folder, balancings: Sequence[str], most_rows: int, searches: bool) -> None:
    """Publish `risk_comparison` and, with `searches`, `risk_search`. No served model changes."""
    if not folder.warehouse.exists():
        raise UserError(f"{folder.root} has no warehouse yet. Run: gridvitals build {folder.root}")
    with drafting(folder, Request()) as build:
        build.turn = Turn("compare")
        # Every other table stays as the last build left it, and so must the clock.
        build.as_of = build.value("SELECT build_as_of()") or build.as_of
        weighed, baseline, split = _trial(build, most_rows)
        recipe = replace(recipe_of(build), is_trial=True)
        if searches:
            recipe = _search(build, weighed, recipe)
        rows = list(_rows(build, weighed, baseline, recipe, balancings))
        names = [c.name for c in RISK_COMPARISON.columns if c.name not in ("split", "as_of")]
        table = build.to_sql(pa.table({name: [row.get(name) for row in rows] for name in names}))
        stamps = f"{literal(split)} AS split, build_as_of() AS as_of"
        build.write("risk_comparison", f"SELECT *, {stamps} FROM ({table})")


def _trial(build: Build, most_rows: int) -> tuple[Weighed, Classifier, str]:
    """The backtest's own split, with its baseline."""
    build.progress("features")
    try:
        with studying(build) as whole:
            study, _ = leaks.without_leaks(build, whole)
            by_time = backtest.can_split_by_time(build, study)
            cases = backtest.split(study, by_time, None if by_time else 0)
            weighed = weigh(build, study, cases, most_rows)
    except NotEnoughData as need:
        raise UserError(f"There is nothing to compare. {need}") from None
    is_event = weighed.test.labelled(DEFECT)[1]
    is_learnable = fitting.is_learnable(*weighed.training.labelled(DEFECT))
    if not is_learnable or is_event.all() or not is_event.any():
        raise UserError(
            "There is nothing to compare. Too few assets have a defect, or too few have none, to "
            "learn from some and test on others."
        )
    return weighed, backtest.fit_baseline(weighed, study), "time" if by_time else "unseen_assets"


def _search(build: Build, weighed: Weighed, recipe: Recipe) -> Recipe:
    """The recipe with the forest sizes that the search chose."""
    trees, features, rows = list(recipe.forest_trees), list(recipe.forest_features), []
    targets = {"defect": [DEFECT], "level": list(range(1, len(weighed.evidence.woe)))}
    for place, (target, numbers) in enumerate(targets.items()):
        tasks = fitting.paper_tasks(weighed.evidence, weighed.training, numbers, recipe)
        if len(tasks) <= place:  # levels need two to choose between
            continue
        build.progress(f"searching the size of the {target} forest")
        points = search(tasks)
        [chosen] = (point for point in points if point.is_chosen)
        trees[place], features[place] = chosen.trees, chosen.features
        rows += [{"target": target, **point._asdict()} for point in points]
    build.write("risk_search", pa.Table.from_pylist(rows))
    return replace(
        recipe, forest_trees=(trees[0], trees[1]), forest_features=(features[0], features[1])
    )


def _rows(
    build: Build, weighed: Weighed, baseline: Classifier, recipe: Recipe, balancings: Sequence[str]
) -> Iterator[Row]:
    yield {"target": "defect", "algorithm": baseline.algorithm, **_occurrence(weighed, [baseline])}
    outcomes = weighed.test.outcome
    has_levels = len(np.unique(outcomes[outcomes >= FIRST_LEVEL])) > 1
    if has_levels:
        usual = backtest.fit_levels(weighed, None)
        yield {"target": "level", "algorithm": "class frequencies", **_levels(weighed, usual)}
    for (target, encoding), balancing, algorithm in product(_PAPER_TABLES, balancings, ALGORITHMS):
        if target == "level" and not has_levels:
            return
        build.progress(f"{target}: {algorithm}, {encoding}, balancing {balancing}")
        choice: Row = {"algorithm": algorithm, "encoding": encoding, "balancing": balancing}
        tried, started = replace(recipe, **choice), time.perf_counter()
        if target == "level":
            fitted = backtest.fit_levels(weighed, tried)
        else:
            fitted = [fitting.fit(weighed.evidence, weighed.training, DEFECT, tried)]
        # With nothing to learn from, a row would show the baseline under a learner's name.
        if any(classifier.members for classifier in fitted):
            yield {
                "paper_table": _PAPER_TABLES[target, encoding],
                "target": target,
                "train_seconds": time.perf_counter() - started,
                **choice,
                **(_levels if target == "level" else _occurrence)(weighed, fitted),
            }


def _occurrence(weighed: Weighed, fitted: list[Classifier]) -> Row:
    test, is_event = weighed.test.labelled(DEFECT)
    said = fitted[0].probability(test.bins)
    # The paper decides at one half between balanced classes. At the true ratio, that is here.
    fleet_rate = fitting.constant(weighed.training, DEFECT).probability(test.bins)
    decisions = measures.of_decisions(said > fleet_rate, is_event)
    return {"n": len(said), **decisions, **measures.of_occurrence(said, is_event)}


def _levels(weighed: Weighed, fitted: list[Classifier]) -> Row:
    graded = weighed.test.where(weighed.test.outcome >= FIRST_LEVEL)
    said, levels = level_probabilities(fitted, graded.bins), graded.outcome - FIRST_LEVEL
    decisions = measures.of_decisions(said.argmax(axis=1), levels)
    return {"n": len(said), **decisions, "log_loss": measures.level_losses(said, levels).mean()}
