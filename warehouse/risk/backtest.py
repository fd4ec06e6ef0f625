"""Measuring the model on cases that it did not learn from.

Each trial learns its bins, WOE, learner and calibration anew from its own training side.
"""

from collections.abc import Iterator
from dataclasses import astuple, dataclass, replace

import ibis.expr.types as ir
import numpy as np
from ibis import _

from udfs.risk import fitting, measures
from udfs.risk.classifier import Classifier
from udfs.risk.evidence import DEFECT, FIRST_LEVEL, FOLDS, NO_DEFECT
from udfs.risk.fitting import Recipe
from udfs.risk.model import level_probabilities
from warehouse.build import Build
from warehouse.models.trained import Metric
from warehouse.risk.study import FEWEST_DEFECTIVE, Study
from warehouse.risk.weighing import Weighed, weigh

_ENOUGH_EVENTS = 150
"""The held-back assets rotate until they have had this many defects, or all have had a turn."""
_LEAD = 1
"""In standard errors of the log loss: less may be luck."""
_RANKING_LEAD = 1.5
_PRECISION_LEAD = 2
"""With few defects the log loss is noisy. So it also counts if the defects are found sooner, in
standard errors, or if the average precision is this many times the baseline's."""


@dataclass(frozen=True)
class Forecasts:
    """What the model and its baseline said of held-back cases, and what happened."""

    is_event: np.ndarray
    learner: np.ndarray
    baseline: np.ndarray
    levels: np.ndarray
    """Of the defects that have one."""
    level_learner: np.ndarray
    level_baseline: np.ndarray

    @property
    def is_measurable(self) -> bool:
        return 0 < self.is_event.sum() < len(self.is_event)

    def beats_baseline(self) -> bool:
        if not self.is_measurable:
            return False
        both = (self.learner, self.baseline)
        ours, theirs = (measures.average_precision(p, self.is_event) for p in both)
        loss = measures.lead(*(measures.log_losses(p, self.is_event) for p in both))
        ranking = measures.lead(*(measures.places(p, self.is_event) for p in both))
        is_clear = loss > _LEAD or ranking > _RANKING_LEAD or ours > _PRECISION_LEAD * theirs
        return ours > theirs and loss > -_LEAD and is_clear

    @property
    def loss(self) -> float:
        return float(measures.log_losses(self.learner, self.is_event).mean())

    def beats_level_frequencies(self) -> bool:
        both = (self.level_learner, self.level_baseline)
        return measures.lead(*(measures.level_losses(p, self.levels) for p in both)) > _LEAD

    def metrics(self, split: str, baseline: str) -> Iterator[Metric]:
        if self.is_measurable:
            theirs = measures.of_occurrence(self.baseline, self.is_event)
            for name, value in measures.of_occurrence(self.learner, self.is_event).items():
                yield Metric(name, value, baseline, theirs[name], split, None, len(self.is_event))
        if len(np.unique(self.levels)) > 1:
            theirs = measures.of_levels(self.level_baseline, self.levels)
            for name, value in measures.of_levels(self.level_learner, self.levels).items():
                n = len(self.levels)
                yield Metric(name, value, "class frequencies", theirs[name], split, "level", n)


def run(build: Build, study: Study, recipe: Recipe) -> tuple[Recipe, dict[str, Forecasts]]:
    """The recipe with its learner chosen, and the forecasts by split, the deciding one first."""
    results, by_time = {}, can_split_by_time(build, study)
    if by_time:
        build.progress("backtest by time")
        recipe, results["time"] = _trial(build, study, split(study, by_time), recipe)
    turns: list[Forecasts] = []
    for part in range(FOLDS):
        build.progress("backtest on unseen assets")
        recipe, forecasts = _trial(build, study, split(study, by_time, part), recipe)
        turns.append(forecasts)
        if by_time or sum(turn.is_event.sum() for turn in turns) >= _ENOUGH_EVENTS:
            break
    pooled = (np.concatenate(arrays) for arrays in zip(*map(astuple, turns), strict=True))
    return recipe, results | {"unseen_assets": Forecasts(*pooled)}


def can_split_by_time(build: Build, study: Study) -> bool:
    defects = study.cases.filter(_.outcome != NO_DEFECT)
    sides = defects.aggregate(
        test=_.count(where=_.snapshot == 0), training=_.count(where=_.snapshot > 0)
    )
    return min(build.fetch(sides).to_pylist()[0].values()) >= FEWEST_DEFECTIVE


def split(study: Study, by_time: bool, part: int | None = None) -> ir.Table:
    """Test on the newest snapshot, on one part of the assets, or on that part at that snapshot.

    The window of every earlier snapshot has closed by the newest one.
    """
    held = ([_.snapshot == 0] if by_time else []) + ([] if part is None else [_.part == part])
    return study.cases.filter(held[0] == held[-1]).mutate(is_test=held[0])


def fit_levels(weighed: Weighed, recipe: Recipe | None) -> list[Classifier]:
    """One classifier per level; with no recipe, each level's frequency."""
    evidence, cases = weighed.evidence, weighed.training
    return [
        fitting.fit(evidence, cases, target, recipe) if recipe else fitting.constant(cases, target)
        for target in range(1, len(evidence.woe))
    ]


def fit_baseline(weighed: Weighed, study: Study) -> Classifier:
    sources = [(feature.kind, feature.column) for feature in study.features.values()]
    age = sources.index(wanted) if (wanted := ("age", "commissioned_on")) in sources else None
    return fitting.age_alone(weighed.evidence, weighed.training, age)


def _trial(build: Build, study: Study, cases: ir.Table, recipe: Recipe) -> tuple[Recipe, Forecasts]:
    weighed = weigh(build, study, cases)
    learner = fitting.fit(weighed.evidence, weighed.training, DEFECT, recipe)
    if recipe.algorithm == "auto":
        recipe = replace(recipe, algorithm=learner.algorithm if learner.members else "blend")
    test, is_event = weighed.test.labelled(DEFECT)
    graded = test.where(test.outcome >= FIRST_LEVEL)
    return recipe, Forecasts(
        is_event,
        learner.probability(test.bins),
        fit_baseline(weighed, study).probability(test.bins),
        graded.outcome - FIRST_LEVEL,
        level_probabilities(fit_levels(weighed, recipe), graded.bins),
        level_probabilities(fit_levels(weighed, None), graded.bins),
    )
