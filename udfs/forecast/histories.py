"""Histories of an index, sampled at any rate, read as means over steps of equal length."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

HOUR = 3600.0
LOWEST = -100.0
"""The index has no lower bound, but a garbled reading must not swamp the sums."""
_MOST_PIECES = 32


@dataclass(frozen=True)
class Histories:
    """Many histories end to end, so that one NumPy call serves them all. A *point* is a position.

    A *stretch* is a part of one history that holds no gap and no renewal.
    """

    owner: np.ndarray
    """The number of the history that each point belongs to."""
    epoch: np.ndarray
    tci: np.ndarray
    clock: np.ndarray
    """Seconds on one axis for all. A point stands for the interval that ends with it."""
    knots: np.ndarray
    area: np.ndarray
    """The integral of the index along the clock, at each of `knots`."""
    opens: np.ndarray
    """The clock when the point's stretch begins."""
    closes: np.ndarray
    """The clock at the last point of its stretch."""
    origin: np.ndarray
    """The clock when each history begins."""
    interval_hours: np.ndarray
    """How often each history is sampled."""

    @classmethod
    def of(
        cls,
        history: pa.ListArray,
        renewals: pa.ListArray,
        interval_seconds: np.ndarray,
        gap_seconds: np.ndarray,
    ) -> Self:
        """Each argument has one entry per history, and no history is empty."""
        epoch, tci = (field.to_numpy() for field in history.flatten().flatten())
        owner = _owners(history)
        # Complex numbers sort by their real part first, which makes an exact two-part key.
        key = owner + 1j * epoch
        order = np.argsort(key, kind="stable")
        key, epoch, tci = key[order], epoch[order], np.maximum(tci[order], LOWEST)

        is_first = np.diff(owner, prepend=-1) > 0
        seconds = np.where(is_first, interval_seconds[owner], np.diff(epoch, prepend=0))
        clock = np.cumsum(seconds)
        is_opening = np.append(is_first | (seconds > gap_seconds[owner]), True)
        is_opening[np.searchsorted(key, _owners(renewals) + 1j * renewals.flatten().to_numpy())] = 1
        edges, stretch = np.flatnonzero(is_opening), np.cumsum(is_opening[:-1]) - 1
        opens = clock - np.minimum(seconds, interval_seconds[owner])
        return cls(
            owner,
            epoch,
            tci,
            clock,
            *_integral(clock, tci, seconds / interval_seconds[owner]),
            opens[edges[stretch]],
            clock[edges[stretch + 1] - 1],
            opens[is_first],
            interval_seconds / HOUR,
        )

    @property
    def newest(self) -> np.ndarray:
        """The last point of each history."""
        return np.flatnonzero(np.diff(self.owner, append=len(self.origin)))

    def means(
        self, points: np.ndarray, hours: float | np.ndarray, count: int, since: np.ndarray
    ) -> np.ndarray:
        """The means of the `count` steps up to each point, oldest first.

        `hours` is the length of a step, or a column with that of each point.
        A step that begins before the clock `since` is NaN.
        """
        edges = self.clock[points, None] - np.arange(count, -1, -1) * hours * HOUR
        areas = np.interp(edges, self.knots, self.area)
        return np.where(edges[:, :-1] >= since[:, None], np.diff(areas) / (hours * HOUR), np.nan)

    def later(self, points: np.ndarray, hours: np.ndarray) -> np.ndarray:
        """The index at each of `hours` after each point."""
        return np.interp(self.clock[points, None] + hours * HOUR, self.clock, self.tci)


def _integral(
    clock: np.ndarray, tci: np.ndarray, intervals: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Knots and the area up to each. A hole of several `intervals` is bridged by a line."""
    pieces = np.append(0, np.cumsum(intervals.clip(1, _MOST_PIECES).astype(int)))
    knots = np.interp(np.arange(pieces[-1] + 1), pieces, np.append(0, clock))
    return knots, np.append(0, np.cumsum(np.interp(knots[1:], clock, tci) * np.diff(knots)))


def _owners(lists: pa.ListArray) -> np.ndarray:
    return np.repeat(np.arange(len(lists)), lists.value_lengths().fill_null(0).to_numpy())
