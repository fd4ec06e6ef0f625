"""What the recommender learns from: visits, and times drawn at random from the same period."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from udfs.repairs.windows import Windows, best_per_row

MOMENTS = 4
"""How many times `moments` sees each visit."""


@dataclass(frozen=True)
class Cases:
    windows: Windows
    asset_id: np.ndarray
    done: np.ndarray
    """Rows by `actions`: what the visit did. For a random time, what followed in the horizon."""
    actions: Sequence[str]

    def __len__(self) -> int:
        return len(self.windows)

    @property
    def at(self) -> np.ndarray:
        return self.windows.at

    @property
    def is_quiet(self) -> np.ndarray:
        return self.done.sum(axis=1) == 0

    def take(self, rows: np.ndarray) -> Self:
        windows = self.windows.take(rows)
        return replace(self, windows=windows, asset_id=self.asset_id[rows], done=self.done[rows])

    def earlier(self, hours: np.ndarray | float) -> Self:
        return replace(self, windows=self.windows.earlier(hours))

    def with_alarms(self) -> Self:
        return self.take(self.windows.sizes > 0)

    def targets(self, actions: Sequence[str]) -> np.ndarray:
        """`done` by another list of actions."""
        places = {action: place for place, action in enumerate(self.actions)}
        return np.pad(self.done, ((0, 0), (0, 1)))[:, [places.get(a, -1) for a in actions]]


def moments(visits: Cases, horizon_hours: float, rng: np.random.Generator) -> Cases:
    """Each visit at four times at which one might ask, so that advice comes early and stays.

    They are an hour before, any time in the last day, the peak of its alarms, and any time since.
    """
    n, peak = len(visits), _peak_age(visits.windows, horizon_hours)
    day = min(24, horizon_hours)
    leads = np.r_[np.ones(n), rng.uniform(0, day, n), peak, peak * rng.random(n)]
    return visits.take(np.tile(np.arange(n), MOMENTS)).earlier(leads).with_alarms()


def _peak_age(windows: Windows, horizon_hours: float) -> np.ndarray:
    """The age of the alarm that ends each row's busiest hour in the horizon; the latest of ties."""
    recent = windows.keep(windows.age < horizon_hours)
    clock = recent.row * (horizon_hours + 2) + recent.age
    in_hour = np.searchsorted(clock, clock + 1) - np.arange(len(clock))
    busiest = best_per_row(recent.row, in_hour, 1)
    ages = np.zeros(len(windows))
    ages[recent.row[busiest]] = recent.age[busiest]
    return ages
