"""Fitting one classifier: try the candidates on held-back assets, keep one, calibrate it."""

import os
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from udfs.calibration import Platt, logit
from udfs.risk import encoding
from udfs.risk.classifier import Classifier, Scorer, margin_of
from udfs.risk.encoding import Column, Encoding
from udfs.risk.evidence import DEFECT, FOLDS, Cases, Evidence
from udfs.risk.learners import LEARNERS, Task, compact, one_thread_each
from udfs.risk.measures import lead, log_losses

FEWEST_EVENTS = 10
AGE_ALONE, FLEET_RATE = "age alone", "fleet rate"

_MEMBERS = {"blend": ("linear", "xgboost")} | {name: (name,) for name in LEARNERS}
_PREFERRED = ("blend", "linear", "xgboost", "forest", "svm", "mlp")
_PLENTY = 3000
"""With this many cases of the rarer class, one held-back fold is enough to choose and calibrate."""
_CLEAR_LEAD = 2
"""In standard errors. The winner of a closer race is luck, so the preferred candidate stays."""


@dataclass(frozen=True)
class Recipe:
    algorithm: str = "auto"
    encoding: str = "woe"
    balancing: str = "none"
    budget_seconds: float = 0
    forest_trees: tuple[int, int] = (110, 150)
    forest_features: tuple[int, int] = (15, 17)
    """For occurrence, and for the levels."""
    seed: int = 0
    is_trial: bool = False
    """Learn from two folds and calibrate on the third: a quarter of the work."""


@one_thread_each()
def fit(evidence: Evidence, cases: Cases, target: int, recipe: Recipe) -> Classifier:
    cases, labels = cases.labelled(target)
    if not is_learnable(cases, labels):
        return constant(cases, target)
    screened = encoding.screen(evidence, cases, target)
    algorithms = _candidates(recipe, len(labels) * len(screened))
    designs = {
        learner: _design(evidence, target, screened, learner, recipe)
        for algorithm in algorithms
        for learner in _MEMBERS[algorithm]
    }
    if not all(designs.values()):
        return constant(cases, target)
    return _best(designs, {name: _MEMBERS[name] for name in algorithms}, cases, target, recipe)


@one_thread_each()
def age_alone(evidence: Evidence, cases: Cases, age: int | None) -> Classifier:
    """The baseline: risk rises, or falls, steadily with age. Without ages it is the fleet's."""
    if age is None or not is_learnable(*cases.labelled(DEFECT)):
        return constant(cases, DEFECT)
    designs = {"linear": [encoding.trend(evidence, age)]}
    return _best(designs, {AGE_ALONE: ("linear",)}, cases, DEFECT, Recipe())


def constant(cases: Cases, target: int) -> Classifier:
    cases, labels = cases.labelled(target)
    rate = (cases.weight @ labels + 0.5) / (cases.weight.sum() + 1)
    return Classifier(FLEET_RATE, (), Platt(intercept=float(logit(rate, floor=1e-9))))


def paper_tasks(
    evidence: Evidence, cases: Cases, targets: Sequence[int], recipe: Recipe
) -> list[Task]:
    """What the paper's forest learns from, for those of `targets` that can be learned."""
    tasks = []
    for target in targets:
        labelled, labels = cases.labelled(target)
        if is_learnable(labelled, labels):
            columns = _design(evidence, target, {}, "paper_forest", replace(recipe, encoding="woe"))
            rows = encoding.training_matrix(columns, labelled)
            tasks.append(Task(rows, labels, (True,) * len(columns), recipe.seed, (1, 1)))
    return tasks


def is_learnable(cases: Cases, labels: np.ndarray) -> bool:
    counts = np.bincount(FOLDS * labels + cases.fold, minlength=2 * FOLDS).reshape(2, FOLDS)
    totals = counts.sum(axis=1, keepdims=True)
    return bool(totals.min() >= FEWEST_EVENTS and (totals - counts).min() >= 2)


def _candidates(recipe: Recipe, cells: int) -> list[str]:
    """Those that fit the budget. Cost is estimated, so a busy machine picks the same."""
    if recipe.algorithm != "auto":
        return [recipe.algorithm]
    chosen: list[str] = []
    for algorithm in _PREFERRED:
        learners = {learner for name in (*chosen, algorithm) for learner in _MEMBERS[name]}
        seconds = sum(LEARNERS[name].seconds for name in learners) * (FOLDS - 1) * cells / 1e6
        if seconds <= recipe.budget_seconds or learners <= set(_MEMBERS[_PREFERRED[0]]):
            chosen.append(algorithm)
    return chosen


def _design(
    evidence: Evidence,
    target: int,
    screened: dict[int, tuple[bool, bool]],
    learner: str,
    recipe: Recipe,
) -> list[Column]:
    is_one_hot, for_trees = recipe.encoding == "one_hot", LEARNERS[learner].is_trees
    if learner == "paper_forest":  # the paper keeps every feature, and weighs numbers too
        screened = dict.fromkeys(range(len(evidence.is_number)), (True, False))
        for_trees = is_one_hot
    return list(
        encoding.design(evidence, target, screened, is_one_hot=is_one_hot, for_trees=for_trees)
    )


def _best(
    designs: dict[str, list[Column]],
    candidates: dict[str, Sequence[str]],
    cases: Cases,
    target: int,
    recipe: Recipe,
) -> Classifier:
    _, labels = cases.labelled(target)
    matrices = {name: encoding.training_matrix(columns, cases) for name, columns in designs.items()}
    size = (recipe.forest_trees[target != DEFECT], recipe.forest_features[target != DEFECT])

    def learn(learner: str, held_fold: int) -> Scorer:
        is_used = cases.fold != held_fold
        is_woe = tuple(column.is_woe for column in designs[learner])
        task = Task(matrices[learner][is_used], labels[is_used], is_woe, recipe.seed, size)
        return compact(LEARNERS[learner].fit(task.balanced(recipe.balancing)))

    scorers: dict[tuple[str, int], Scorer] = {}

    def learn_all(learners: Iterable[str], held_folds: Iterable[int]) -> None:
        jobs = [job for job in product(learners, held_folds) if job not in scorers]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            scorers.update(zip(jobs, pool.map(lambda job: learn(*job), jobs), strict=True))

    has_plenty = np.bincount(labels).min() >= _PLENTY
    folds = [0] if recipe.is_trial or has_plenty else list(range(FOLDS))
    served = 0 if recipe.is_trial else FOLDS  # no case is in fold FOLDS
    # With no race to wait for, the served fit runs beside the others.
    learn_all(designs, {*folds, served} if len(candidates) == 1 else folds)
    margins = {name: np.zeros(len(labels)) for name in designs}
    for name, fold in product(designs, folds):
        is_held = cases.fold == fold
        margins[name][is_held] = margin_of(scorers[name, fold], matrices[name][is_held])

    is_held = np.isin(cases.fold, folds)
    held, weights = labels[is_held], cases.weight[is_held]
    platts, losses = {}, {}
    for algorithm, members in candidates.items():
        margin = np.mean([margins[name][is_held] for name in members], axis=0)
        platts[algorithm] = Platt.fit(margin, held, weights)
        losses[algorithm] = weights * log_losses(platts[algorithm](margin), held)
    winner = next(iter(candidates))
    for algorithm in candidates:
        if lead(losses[algorithm], losses[winner]) > _CLEAR_LEAD:
            winner = algorithm

    learn_all(candidates[winner], [served])
    chosen = tuple(
        (Encoding.of(designs[name]), scorers[name, served]) for name in candidates[winner]
    )
    return Classifier(winner, chosen, platts[winner])
