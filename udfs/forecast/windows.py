"""What a forecast starts from: the last week of an asset's index, hour by hour."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np

from udfs.forecast.histories import HOUR, Histories

STEPS = 168
"""Hours in a window; `live.health_forecast_at` reads as many."""
_RECENCY = 0.5 ** (np.arange(STEPS - 4, -1, -1) / 48)
_PRIOR_STEPS = 6


@dataclass(frozen=True)
class Windows:
    steps: np.ndarray
    """Hourly means, oldest first; NaN before the last gap or renewal."""
    now: np.ndarray
    epoch: np.ndarray
    interval_hours: np.ndarray
    group: np.ndarray
    """The asset type's number in the model."""
    usual_change: np.ndarray
    """`change` as it usually is for that type."""

    @classmethod
    def at(
        cls, histories: Histories, points: np.ndarray, group: np.ndarray, usual_change: np.ndarray
    ) -> Self:
        steps = histories.means(points, 1, STEPS, histories.opens[points])
        now, epoch = histories.tci[points], histories.epoch[points]
        interval_hours = histories.interval_hours[histories.owner[points]]
        return cls(steps, now, epoch, interval_hours, group, usual_change)

    def __getitem__(self, rows: np.ndarray) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    def earlier(self, hours: int) -> Self:
        """The windows as they were `hours` ago."""
        steps = np.pad(self.steps[:, :-hours], ((0, 0), (hours, 0)), constant_values=np.nan)
        return replace(self, steps=steps, now=steps[:, -1], epoch=self.epoch - hours * HOUR)

    @cached_property
    def is_known(self) -> np.ndarray:
        return ~np.isnan(self.steps)

    @cached_property
    def change(self) -> np.ndarray:
        """How far the index has lately moved in three hours: the unit of inputs and intervals.

        It leans on the type's usual change, so that a short or flat window does not give 0, and a
        garbled reading counts as no more than the whole way to a limit.
        """
        squares = np.nan_to_num(self.steps[:, 3:] - self.steps[:, :-3]).clip(-1, 1) ** 2 @ _RECENCY
        weight = self.is_known[:, :-3] @ _RECENCY
        return np.sqrt((squares + _PRIOR_STEPS * self.usual_change**2) / (weight + _PRIOR_STEPS))

    @cached_property
    def shape(self) -> np.ndarray:
        """The steps less the index now, in units of `change`. Unknown steps take the mean."""
        shape = np.nan_to_num((self.steps - self.now[:, None]) / self.change[:, None])
        mean = shape.sum(axis=1) / np.maximum(self.is_known.sum(axis=1), 1)
        return np.where(self.is_known, shape, mean[:, None])

    @property
    def is_resting(self) -> np.ndarray:
        """It has not moved for a day. An index sampled daily never has, so it rests only at 1."""
        is_flat = np.abs(self.shape[:, -24:]).max(axis=1) < 1e-3
        return is_flat & ((self.interval_hours < 24) | (self.now >= 1))

    @cached_property
    def time_of_day(self) -> np.ndarray:
        angles = 2 * np.pi * (self.epoch[:, None] / (24 * HOUR) % 1) * np.arange(1, 4)
        return np.hstack([np.sin(angles), np.cos(angles)])
