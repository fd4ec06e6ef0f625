"""Judging predicted hours against lives of which many were not watched to their end."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from udfs.remaining.censored import Spread

_ENDS = np.geomspace(0.5, 30, 60)
"""The candidates for an end of the interval, in spreads from the centre."""
_LOGISTIC_BAND = 2 * np.log(9)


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
            next((end for end in side if self.missed(end) <= allowed), side[-1])
            for side in (-_ENDS, _ENDS)
        )
        return float(low), float(high)

    def missed(self, end: float) -> float:
        """Where this end lies within `max_hours`, how often the defect fell outside it."""
        hours = self._hours_at(end)
        weight = self._weight_if_known(hours) * (hours <= self.max_hours)
        is_sooner = self.rows.is_defect & (self.rows.hours < hours)
        return float(weight @ (is_sooner if end < 0 else ~is_sooner) / max(weight.sum(), 1e-9))

    def rmse(self) -> float:
        """Of hours capped at `max_hours`."""
        said, took = (h.clip(max=self.max_hours) for h in (self._hours_at(0), self.rows.hours))
        weight = self._weight_if_known(np.full(len(said), self.max_hours))
        return (
            float(np.sqrt(weight @ (said - took) ** 2 / weight.sum())) if weight.any() else np.nan
        )

    def log_loss(self, band: tuple[float, float]) -> float:
        """Averaged over looking a little, some and all of the way to `max_hours`."""
        centre, log_spread = self.log_hours.T
        log_spread = log_spread + np.log((band[1] - band[0]) / _LOGISTIC_BAND)
        until = self.max_hours * np.array([[1 / 16], [1 / 4], [1]])
        is_seen = self.rows.is_defect & (self.rows.hours <= until)
        z = (np.log(np.minimum(self.rows.hours, until)) - centre) / np.exp(log_spread)
        losses = (1 + is_seen) * np.logaddexp(0, z) - is_seen * (z - log_spread)
        return float(np.average(losses.mean(axis=0), weights=self.rows.weight))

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
