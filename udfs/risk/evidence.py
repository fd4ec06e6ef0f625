"""What the learners are given: binned cases, and each bin's counts and weight of evidence."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

FOLDS = 3
UNSEEN, MISSING, FIRST_VALUE = 0, 1, 2
"""A feature's bins: a value that training never saw, no value, then the values in their order."""
DEFECT = 0
"""The target of occurrence. Target `1 + k` is level `k` against the other levels."""
NO_DEFECT, NO_LEVEL, FIRST_LEVEL = 0, 1, 2
"""A case's outcome."""


@dataclass(frozen=True)
class Evidence:
    """The bins of all features are numbered in one run."""

    starts: np.ndarray
    """Where each feature's bins start, and where the last one's end."""
    is_number: np.ndarray
    n: np.ndarray
    """Per bin: training cases."""
    events: np.ndarray
    """Per bin: those with a defect."""
    woe: np.ndarray
    """By target, fold and bin: from the other folds, and under fold `FOLDS` from all."""

    def span(self, feature: int) -> slice:
        return slice(self.starts[feature], self.starts[feature + 1])

    def cross_fitted(self, cases: "Cases", feature: int, target: int = DEFECT) -> np.ndarray:
        """Each case's WOE, from folds that it is not in."""
        return self.woe[target, :, self.span(feature)][cases.fold, cases.bins[:, feature]]


@dataclass(frozen=True)
class Cases:
    """One entry per asset and snapshot."""

    bins: np.ndarray
    """Cases by features."""
    outcome: np.ndarray
    fold: np.ndarray
    weight: np.ndarray
    """How much a case counts in calibration: for those not sampled, and less if it is old."""

    def where(self, is_kept: np.ndarray) -> Self:
        return type(self)(*(getattr(self, field.name)[is_kept] for field in fields(self)))

    def labelled(self, target: int) -> tuple[Self, np.ndarray]:
        """The cases that say something about a target, and which of them are events."""
        if target == DEFECT:
            return self, self.outcome != NO_DEFECT
        graded = self.where(self.outcome >= FIRST_LEVEL)
        return graded, graded.outcome == FIRST_LEVEL + target - 1
