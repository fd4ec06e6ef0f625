"""Fitting the voters. Neighbouring hours say much the same, so evidence is counted in defects."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from udfs.calibration import Platt
from udfs.defects.examples import Examples
from udfs.defects.scorer import Logistic, standardise
from udfs.trees.forest import Forest

CASES_PER_DEFECT = 5
"""How many independent observations the hours before one defect are taken to be worth."""
_MOST_POSITIVES, _MOST_NEGATIVES = 800, 3200
_FEWEST_INPUTS, _MOST_INPUTS = 4, 48
_MOST_PERIODS, _HOURS_PER_PERIOD = 300, 24
_STANDS_OUT = 4
"""Standard errors. Among some hundred inputs, chance seldom reaches it."""


def thin(examples: Examples, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Positions of a bounded sample, and weights that restore the true class ratio, in cases."""
    random, weights = np.random.default_rng(seed), np.zeros(len(examples))
    for is_positive, most in ((True, _MOST_POSITIVES), (False, _MOST_NEGATIVES)):
        group = np.flatnonzero(examples.is_positive == is_positive)
        kept = random.choice(group, min(most, len(group)), replace=False)
        if len(kept):
            own = examples.weight[kept]
            weights[kept] = own * examples.weight[group].sum() / own.sum()
    chosen = np.flatnonzero(weights)
    cases = CASES_PER_DEFECT * max(1, len(examples.events))
    return chosen, weights[chosen] * cases / weights[examples.is_positive].sum()


def calibrate(examples: Examples, scores: np.ndarray, seed: int) -> Platt:
    chosen, weights = thin(examples, seed)
    return Platt.fit(scores[chosen], examples.is_positive[chosen], weights)


@dataclass(frozen=True)
class Lesson:
    """What a voter learns from."""

    columns: np.ndarray
    inputs: np.ndarray
    labels: np.ndarray
    weights: np.ndarray
    centre: np.ndarray
    scale: np.ndarray
    seed: int

    @classmethod
    def of(cls, examples: Examples, inputs: np.ndarray, seed: int, positive_share: float) -> Self:
        chosen, weights = thin(examples, seed)
        labels, rows = examples.is_positive[chosen], inputs[examples.row[chosen]]
        odds = positive_share / (1 - positive_share)
        weights[~labels] *= weights[labels].sum() / weights[~labels].sum() / odds
        present = np.ma.masked_invalid(rows.astype(float))
        centre, scale = present.mean(0).filled(0), present.std(0).filled(0)
        scale[scale <= 1e-6 * np.abs(centre)] = np.inf  # a constant, but for rounding
        return cls(np.arange(rows.shape[1]), rows, labels, weights, centre, scale, seed)

    def using(self, columns: np.ndarray) -> "Lesson":
        inputs, centre, scale = self.inputs[:, columns], self.centre[columns], self.scale[columns]
        return Lesson(columns, inputs, self.labels, self.weights, centre, scale, self.seed)


def screen(examples: Examples, inputs: np.ndarray, seed: int) -> np.ndarray:
    """The inputs that stand out before defects, and a few more the more defects there are.

    A slow trend of pure noise fits a handful of defects well. So an input's mean over the lead
    times is set against how much it varies between healthy periods of the same length.
    """
    period = np.where(examples.is_positive, -1 - examples.defect, examples.ts // examples.lead)
    is_first = np.append(True, (np.diff(period) != 0) | (np.diff(examples.asset) != 0))
    firsts, random = np.flatnonzero(is_first), np.random.default_rng(seed)
    lengths = np.diff(firsts, append=len(examples))
    means = []
    for is_positive in (True, False):
        group = np.flatnonzero(examples.is_positive[firsts] == is_positive)
        chosen = random.permutation(group)[:_MOST_PERIODS]
        spread = (np.arange(_HOURS_PER_PERIOD) + 0.5) / _HOURS_PER_PERIOD
        places = firsts[chosen, None] + (lengths[chosen, None] * spread).astype(int)
        means.append(np.ma.masked_invalid(inputs[examples.row[places]]).mean(1, dtype=float))
    before, healthy = means
    noise = np.ma.maximum(healthy.std(0), 1e-6 * (abs(healthy.mean(0)) + before.std(0)) + 1e-30)
    z = (abs(before.mean(0) - healthy.mean(0)) * np.sqrt(before.count(0)) / noise).filled(0)
    count = min(_MOST_INPUTS, max(_FEWEST_INPUTS, (z > _STANDS_OUT).sum(), len(before)))
    return np.sort(np.argsort(-z, kind="stable")[:count])


def logistic(lesson: Lesson, C: float) -> Logistic:
    from sklearn.linear_model import LogisticRegression

    standard = standardise(lesson.inputs, lesson.centre, lesson.scale)
    fitted = LogisticRegression(C=C, solver="newton-cholesky")
    fitted.fit(standard, lesson.labels, lesson.weights)
    return Logistic(lesson.centre, lesson.scale, fitted.coef_[0], fitted.intercept_)


def trees(lesson: Lesson, method: str, **parameters: Any) -> Forest:
    from udfs.trees.convert import from_sklearn, from_xgboost

    weights = lesson.weights / lesson.weights.mean()
    if method == "forest":
        from sklearn.ensemble import RandomForestClassifier

        forest = RandomForestClassifier(random_state=lesson.seed, **parameters)
        return from_sklearn(forest.fit(lesson.inputs, lesson.labels, weights))
    import xgboost

    rows = xgboost.QuantileDMatrix(
        lesson.inputs, lesson.labels, weight=weights, max_bin=64, nthread=1
    )
    fixed = {"objective": "binary:logistic", "eta": 0.15, "colsample_bytree": 0.4, "max_bin": 64}
    booster = xgboost.train({**fixed, **parameters, "seed": lesson.seed, "nthread": 1}, rows, 50)
    return from_xgboost(booster)
