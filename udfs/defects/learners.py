"""The ways to learn a scorer: the tuned vote, the paper's vote and the two baselines."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from udfs.calibration import Platt, logit, sigmoid
from udfs.defects import members
from udfs.defects.events import Policy, choose_threshold
from udfs.defects.examples import Examples
from udfs.defects.members import Lesson
from udfs.defects.scorer import Logistic, Scorer, vote
from udfs.features import MEASURES

Learner = Callable[[Examples, np.ndarray, Examples | None], Scorer]
"""From the examples known at a time, all inputs, and in a backtest the examples that come next."""

STRENGTHS = (0.1, 1.0, 0.01)
TREES: tuple[dict[str, Any], ...] = (
    {"method": "boosting", "max_depth": 3, "min_child_weight": 5},
    {"method": "forest", "n_estimators": 30, "max_depth": 8, "min_samples_leaf": 10},
    {"method": "boosting", "max_depth": 2, "min_child_weight": 20},
    {"method": "boosting", "max_depth": 5, "min_child_weight": 2},
    {"method": "forest", "n_estimators": 60, "max_depth": 12, "min_samples_leaf": 3},
)
"""The candidates, in the order in which a budget admits them."""
BOLD_SHARES = (0.5, 0.25, 0.75, 0.1, 0.9)
_POSITIVE_SHARE = 0.25
"""The voters learn at this class ratio, and their log odds are shifted back to the true one."""


@dataclass(frozen=True)
class Plan:
    policy: Policy
    seed: int
    strengths: Sequence[float] = STRENGTHS
    trees: Sequence[dict[str, Any]] = TREES
    test_from: float = -np.inf
    """No earlier hour counts in a backtest."""


class TunedVote:
    """A learner that tunes on what its candidates said of later hours in earlier calls.

    Called fold after fold, it thus chooses its members, weights, calibration and threshold from
    out-of-sample scores of the past alone, and fits each candidate only once a fold.
    """

    def __init__(self, plan: Plan, rows: int) -> None:
        self.plan = plan
        self.chosen: dict[str, Any] = {}
        self._cautious = np.zeros((len(plan.strengths), rows))
        self._bold = np.zeros((len(plan.trees), rows))
        self._shift = np.zeros(rows)
        self._scored_from = np.inf

    def __call__(self, known: Examples, inputs: np.ndarray, ahead: Examples | None) -> Scorer:
        plan, past = self.plan, known.between(self._scored_from, np.inf)
        cautious, bold, share = self._choose(past)
        calibration, threshold = Platt(), None
        if len(past.events):
            scores = self._scores(past.row, cautious, bold, share)
            calibration = members.calibrate(past, scores, plan.seed)
            threshold = choose_threshold(past, calibration(scores), plan.policy)
        self.chosen = {"C": plan.strengths[cautious], **plan.trees[bold], "bold_share": share}

        lesson = Lesson.of(known, inputs, plan.seed, _POSITIVE_SHARE)
        lesson = lesson.using(members.screen(known, inputs, plan.seed))
        shift = float(np.diff(logit(np.array([_POSITIVE_SHARE, known.rate]), floor=1e-9))[0])
        lines = [members.logistic(lesson, strength) for strength in plan.strengths]
        if ahead is None:
            forest = members.trees(lesson, **plan.trees[bold])
        else:
            forests = [members.trees(lesson, **parameters) for parameters in plan.trees]
            later = inputs[np.ix_(ahead.row, lesson.columns)]
            self._cautious[:, ahead.row] = [line.predict(later) for line in lines]
            self._bold[:, ahead.row] = [candidate.predict(later) for candidate in forests]
            self._shift[ahead.row], forest = shift, forests[bold]
            self._scored_from = min(self._scored_from, ahead.start)
        shifted = Platt(calibration.slope, calibration.intercept + calibration.slope * shift)
        return Scorer("vote", lesson.columns, lines[cautious], shifted, threshold, forest, share)

    def _choose(self, past: Examples) -> tuple[int, int, float]:
        choices = list(product(range(len(self._cautious)), range(len(self._bold)), BOLD_SHARES))
        if not len(past.events):
            return choices[0]
        chosen, weights = members.thin(past, self.plan.seed)
        sample = replace(past.take(chosen), weight=weights)
        return min(choices, key=lambda c: log_loss(sample, sigmoid(self._scores(sample.row, *c))))

    def _scores(self, rows: np.ndarray, cautious: int, bold: int, share: float) -> np.ndarray:
        voted = vote(self._cautious[cautious, rows], self._bold[bold, rows], share)
        return voted + self._shift[rows]


def paper_vote(plan: Plan, known: Examples, inputs: np.ndarray, _: Examples | None) -> Scorer:
    """The published configuration: values and on/off signals only, untuned and uncalibrated."""
    values = np.arange(MEASURES.index("value"), inputs.shape[1], len(MEASURES))[1:]
    lesson = Lesson.of(known, inputs, plan.seed, known.rate).using(values)
    # The paper counts every row as a case.
    line = members.logistic(lesson, C=100 * known.weight.sum() / lesson.weights.sum())
    forest = members.trees(lesson, "forest", n_estimators=15, max_depth=12, max_features=0.363)
    return Scorer("paper_vote", values, line, Platt(), 0.2, forest, 8 / (8 + 2.5))


def index_alone(plan: Plan, known: Examples, inputs: np.ndarray, _: Examples | None) -> Scorer:
    """The lower the asset's index over the last hours, the likelier a defect."""
    column = np.array([MEASURES.index("mean_6h")])
    index = inputs[known.row[:, None], column]
    if np.isnan(index).all():
        return base_rate(plan, known, inputs, None)
    line = Logistic(np.nanmean(index, 0, float), np.ones(1), -np.ones(1), np.zeros(1))
    scores = line.contributions(index)[:, 0]
    calibration = members.calibrate(known, scores, plan.seed)
    if calibration.slope * np.ptp(scores) < 0.1:
        return base_rate(plan, known, inputs, None)
    threshold = choose_threshold(known, calibration(scores), plan.policy)
    return Scorer("index_alone", column, line, calibration, threshold)


def base_rate(plan: Plan, known: Examples, inputs: np.ndarray, _: Examples | None) -> Scorer:
    """How often this defect has followed, whatever the readings say. It never warns."""
    line = Logistic(np.zeros(0), np.zeros(0), np.zeros(0), np.zeros(1))
    level = float(logit(np.array(known.rate), floor=1e-9))
    return Scorer("base_rate", np.zeros(0, int), line, Platt(1, level))


def log_loss(examples: Examples, probability: np.ndarray) -> float:
    given = np.where(examples.is_positive, probability, 1 - probability)
    return -float(np.average(np.log(np.maximum(given, 1e-9)), weights=examples.weight))
