"""Judging predicted hours against lives of which many were not watched to their end."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from udfs.calibration import sigmoid
from udfs.remaining.censored import Spread

_ENDS = np.log(9) * np.geomspace(1, 10, 40)
"""Candidates for an end of the interval, in spreads from the centre. The first is the networks'
own, and they are too sure of what they learned."""


@dataclass(frozen=True)
class Rows:
    """Past hours of assets in service, and what followed each."""

    inputs: np.ndarray
    epoch: np.ndarray
    hours: np.ndarray
    is_defect: np.ndarray
    """If not, `hours` end at a repair or with the readings: the defect would have come later."""
    weight: np.ndarray
    """How many hours of the fleet the row stands for."""
    fold: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))


@dataclass(frozen=True)
class Trial:
    """Rows, and what networks that did not learn from them say."""

    rows: Rows
    log_hours: np.ndarray
    """Rows × (centre, log of the spread)."""
    max_hours: float

    def __getitem__(self, rows: np.ndarray) -> Self:
        return type(self)(self.rows[rows], self.log_hours[rows], self.max_hours)

    def band(self, failures: int) -> tuple[float, float]:
        """The nearest ends that are each missed a tenth of the time.

        A few failures understate how different the next can be, so with few it is less.
        """
        allowed = 0.1 * failures / (failures + 8)
        low, high = (
            next((end for end in side if not self.missed(end) > allowed), side[-1])
            for side in (-_ENDS, _ENDS)
        )
        return float(low), float(high)

    def missed(self, end: float) -> float:
        """Of the rows that are given hours, the share whose defect fell outside this end."""
        hours = self._hours_at(end)
        weight = self._weight_if_known(hours.clip(max=self.max_hours))
        weight *= self._hours_at(0) <= self.max_hours
        is_sooner = self.rows.is_defect & (self.rows.hours < hours)
        is_outside = is_sooner if end < 0 else ~is_sooner & (hours <= self.max_hours)
        return float(weight @ is_outside / weight.sum()) if weight.any() else np.nan

    def rmse(self) -> float:
        """Of hours capped at `max_hours`."""
        said, took = (h.clip(max=self.max_hours) for h in (self._hours_at(0), self.rows.hours))
        weight = self._weight_if_known(np.full(len(said), self.max_hours))
        return (
            float(np.sqrt(weight @ (said - took) ** 2 / weight.sum())) if weight.any() else np.nan
        )

    def brier(self) -> float:
        """The Brier score of "a defect within a sixteenth, a quarter and all of `max_hours`".

        Each is divided by the score of its base rate, so that the near future counts as much.
        """
        centre, log_spread = self.log_hours.T
        scores = []
        for hours in self.max_hours * np.array([1 / 16, 1 / 4, 1]):
            weight = self._weight_if_known(np.full(len(centre), hours))
            is_within = self.rows.is_defect & (self.rows.hours <= hours)
            if weight[is_within].any() and weight[~is_within].any():
                said = sigmoid((np.log(hours) - centre) / np.exp(log_spread))
                rate = np.average(is_within, weights=weight)
                scores.append(weight @ (said - is_within) ** 2 / (weight @ (rate - is_within) ** 2))
        return float(np.mean(scores)) if scores else 1.0

    def log_loss(self) -> float:
        """Within `max_hours`. Unlike the other measures, it also judges a time with no defect."""
        centre, log_spread = self.log_hours.T
        is_seen = self.rows.is_defect & (self.rows.hours <= self.max_hours)
        z = (np.log(self.rows.hours.clip(max=self.max_hours)) - centre) / np.exp(log_spread)
        losses = (1 + is_seen) * np.logaddexp(0, z) - is_seen * (z - log_spread)
        return float(np.average(losses, weights=self.rows.weight))

    def _hours_at(self, end: float) -> np.ndarray:
        centre, log_spread = self.log_hours.T
        return np.exp(np.minimum(centre + end * np.exp(log_spread), 30))

    def _weight_if_known(self, hours: np.ndarray) -> np.ndarray:
        """Rows that were watched until `hours` or a defect also stand for those that were not."""
        is_known = self.rows.is_defect | (self.rows.hours >= hours)
        still_watched = 1 - self._losses.share_below(np.minimum(self.rows.hours, hours))
        return is_known * self.rows.weight / np.maximum(still_watched, 0.05)

    @cached_property
    def _losses(self) -> Spread:
        return Spread.of(self.rows.hours, ~self.rows.is_defect, self.rows.weight)
