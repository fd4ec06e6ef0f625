"""Labelling hours of operation by the defects that followed them. Times are epoch seconds."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

HOUR = 3600
YEAR = 8766 * HOUR
_SPAN = 2**40
"""Longer than any history, so that `asset * _SPAN + ts` sorts by asset and then by time."""


@dataclass(frozen=True)
class Hours:
    """The sampled hours of one kind of asset, in order of asset and time."""

    asset: np.ndarray
    ts: np.ndarray
    weight: np.ndarray
    """How many hours of the fleet each stands for."""
    last_ts: np.ndarray
    """Where its asset's readings end."""
    step: int
    """The usual time from one row to the next."""


@dataclass(frozen=True)
class Defects:
    """The defects of those assets, in order of asset and time."""

    asset: np.ndarray
    ts: np.ndarray
    ended_at: np.ndarray
    type: np.ndarray
    weight: np.ndarray
    """How many defects each stands for; 0 if the hours before it were not sampled."""


@dataclass(frozen=True, eq=False)
class Examples:
    """Hours in service whose outcome is known, labelled for one defect type."""

    row: np.ndarray
    """Position in `Hours`."""
    asset: np.ndarray
    ts: np.ndarray
    weight: np.ndarray
    last_ts: np.ndarray
    is_positive: np.ndarray
    defect: np.ndarray
    """Position in `defects` of the next one of this type. It means little unless positive."""
    defects: Defects
    lead: int
    step: int
    start: float = -np.inf
    end: float = np.inf
    """The period that the rows were cut to."""

    def __len__(self) -> int:
        return len(self.row)

    def take(self, chosen: np.ndarray) -> Self:
        return replace(
            self,
            row=self.row[chosen],
            asset=self.asset[chosen],
            ts=self.ts[chosen],
            weight=self.weight[chosen],
            last_ts=self.last_ts[chosen],
            is_positive=self.is_positive[chosen],
            defect=self.defect[chosen],
        )

    def between(self, start: float, end: float) -> Self:
        inside = self.take((self.ts >= start) & (self.ts < end))
        return replace(inside, start=max(start, self.start), end=min(end, self.end))

    def known_at(self, time: float) -> Self:
        """Those whose label was settled by then, which leaves a gap of one lead time."""
        return self.between(-np.inf, time - self.lead)

    @cached_property
    def events(self) -> np.ndarray:
        """Positions in `defects` of those that have hours here, and no lead time outside."""
        found = np.unique(self.defect[self.is_positive])
        ts = self.defects.ts[found]
        is_whole = (ts - self.lead >= self.start) & (ts <= self.end)
        return found[is_whole & (self.defects.weight[found] > 0)]

    @cached_property
    def rate(self) -> float:
        """The true share of positive hours."""
        return float(np.average(self.is_positive, weights=self.weight))

    @cached_property
    def years(self) -> float:
        return float(self.weight.sum() * self.step / YEAR)


def label(hours: Hours, defects: Defects, defect_type: str, lead: int) -> Examples:
    """An hour is positive if a defect of this type follows within `lead`.

    Left out are the hours from any defect to its end, which are not healthy, and the last `lead`
    of an asset's readings unless a defect ends them, since their outcome is yet unknown.
    """
    place, begins = hours.asset * _SPAN + hours.ts, defects.asset * _SPAN + defects.ts
    ends = np.maximum.accumulate(defects.asset * _SPAN + defects.ended_at)
    before = np.searchsorted(begins, place, side="right") - 1
    is_down = (before >= 0) & (place <= ends[before])
    own = np.flatnonzero(defects.type == defect_type)
    ahead = np.searchsorted(begins[own], place, side="right")
    wait = np.append(begins[own], np.iinfo(np.int64).max // 2)[ahead] - place
    is_positive = wait <= lead
    everything = Examples(
        np.arange(len(place)),
        hours.asset,
        hours.ts,
        hours.weight,
        hours.last_ts,
        is_positive,
        np.append(own, -1)[ahead],
        defects,
        lead,
        hours.step,
    )
    return everything.take(~is_down & (is_positive | (hours.ts + lead <= hours.last_ts)))
