"""The paper's search for the size of its forest, judged on out-of-bag cases.

The first trees of a forest are a smaller forest, so one forest per number of features answers for
every number of trees.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from math import isqrt
from typing import NamedTuple

import numpy as np

from udfs.risk.learners import Task, paper_forest

_STEP = 10
_PAPERS_FEATURES = 15
_DRAWS = 3
_CONVERGED = 1.01
"""More trees always help a little. The fewest that come this near the best score are chosen."""


class Point(NamedTuple):
    stage: str
    features: int
    trees: int
    oob_error: float
    oob_brier: float
    is_chosen: bool = False


def search(tasks: Sequence[Task], most_trees: int = 300) -> list[Point]:
    """The curves, a random search, and a grid around the best of both.

    `tasks` is the one of occurrence, or one per level on the same cases.
    """
    width, sizes = tasks[0].rows.shape[1], range(_STEP, most_trees + 1, _STEP)

    @cache
    def scores(features: int) -> dict[int, tuple[float, float]]:
        grown = [replace(task, forest_size=(most_trees, features)) for task in tasks]
        said = np.stack([out_of_bag(task) for task in grown], axis=-1)
        labels = np.stack([task.labels for task in tasks], axis=-1)
        return {trees: _errors(said[k], labels) for k, trees in enumerate(sizes)}

    def tried(stage: str, features: Iterable[int], trees: Sequence[int]) -> list[Point]:
        possible = sorted({min(max(int(number), 1), width) for number in features})
        return [Point(stage, k, n, *scores(k)[n]) for k in possible for n in trees]

    points = tried("curve", (isqrt(width), _PAPERS_FEATURES, width), sizes)
    rng = np.random.default_rng(tasks[0].seed)
    for features in rng.permutation(width)[:_DRAWS] + 1:
        points += tried("random", [features], [int(rng.choice(sizes))])
    centre = min(points, key=lambda point: point.oob_brier).features
    grid = tried("grid", (centre - 2, centre, centre + 2), sizes)
    best = min(point.oob_brier for point in grid)
    converged = (point for point in grid if point.oob_brier <= _CONVERGED * best)
    chosen = min(converged, key=lambda point: (point.trees, point.oob_brier))
    return points + [point._replace(is_chosen=point is chosen) for point in grid]


def out_of_bag(task: Task) -> np.ndarray:
    """Per ten trees and case: the mean vote of the trees so far that did not learn from it."""
    forest = paper_forest(task)
    votes, voters, means = np.zeros(len(task.rows)), np.zeros(len(task.rows)), []
    bags = zip(forest.estimators_, forest.estimators_samples_, strict=True)
    for count, (tree, bag) in enumerate(bags, 1):
        is_out = np.bincount(bag, minlength=len(task.rows)) == 0
        votes += is_out * tree.predict_proba(task.rows)[:, 1]
        voters += is_out
        if count % _STEP == 0:
            means.append(np.where(voters, votes / voters.clip(1), task.labels.mean()))
    return np.array(means)


def _errors(said: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    """The error rate, which the paper uses and "never" all but wins, and the Brier score."""
    if said.shape[1] == 1:
        is_wrong = (said > 0.5) != labels
    else:
        is_wrong = said.argmax(axis=1) != labels.argmax(axis=1)
    return float(is_wrong.mean()), float(np.square(said - labels).sum(axis=1).mean())
