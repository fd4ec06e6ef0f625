"""Finding a steady decline in an index, and carrying it on to 0."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from udfs.forecast.histories import HOUR, Histories

BINS = 7
"""A decline is a line through this many means, tried from 7 hours up to the whole look-back."""
MIN_STEADINESS, AMPLE_STEADINESS = 5, 10
"""The slope over its standard error. The shortest line that has ample beats any longer one."""
MIN_BEND = 3
"""The curvature over its standard error."""
MIN_FALL = 0.03
RISES_OUTDONE = 3.5
"""The fall must be this many times the top decile of earlier changes over as long."""
_EARLIER_BINS = 240
_X = np.arange(BINS) - (BINS - 1) / 2
_BOW = _X**2 - np.mean(_X**2)
_LEAST_SCATTER = 1e-4
"""Keeps rounding errors from ranking lines that fit exactly."""


def hours_to_zero(
    histories: Histories, points: np.ndarray, lookback_hours: np.ndarray
) -> np.ndarray:
    """For each point, the hours that its steadiest decline leaves; infinite without one."""
    interval_hours = histories.interval_hours[histories.owner[points]]
    since = np.maximum(
        histories.origin[histories.owner[points]], histories.clock[points] - lookback_hours * HOUR
    )
    best, hours = np.full(len(points), float(MIN_STEADINESS)), np.full(len(points), np.inf)
    for width in _widths(lookback_hours.max(initial=0)):
        means = histories.means(points, width, BINS, np.maximum(since, histories.opens[points]))
        slope = means @ _X / (_X @ _X)
        scatter = (means - slope[:, None] * _X).std(axis=1, ddof=2)
        steadiness = -slope * np.sqrt(_X @ _X) / (scatter + _LEAST_SCATTER)
        steadiness = np.minimum(steadiness, AMPLE_STEADINESS)
        fall = -slope * (BINS - 1)
        # A step down to a new level fits a line too, but has stopped falling.
        is_still_falling = means[:, -3] - means[:, -1] > fall / 8
        rows = np.flatnonzero(
            (steadiness > best) & (fall > MIN_FALL) & is_still_falling & (width >= interval_hours)
        )
        rows = rows[fall[rows] > RISES_OUTDONE * _rise(histories, points[rows], width, since[rows])]

        decline = _Decline.through(means[rows], width, interval_hours[rows])
        off_course = decline.departures(histories, points[rows], width)
        usual_peak = np.maximum(_quantile(off_course[:, :-6], 0.9), 0)
        goes_on = off_course[:, -1] < usual_peak + fall[rows] / 2
        # It is the dips below the course that touch the limit.
        left = decline.hours_to(-_quantile(off_course, 0.15))
        best[rows[goes_on]], hours[rows[goes_on]] = steadiness[rows[goes_on]], left[goes_on]
    # Hourly values cannot tell less.
    return np.maximum(hours, 1)


@dataclass(frozen=True)
class _Decline:
    """The index `h` hours from now is `level - pace * h - quickening * h**2`."""

    level: np.ndarray
    pace: np.ndarray
    quickening: np.ndarray
    interval_hours: np.ndarray

    @classmethod
    def through(cls, means: np.ndarray, width: float, interval_hours: np.ndarray) -> Self:
        """A line, bent down where the means clearly are: wear tends to feed on itself."""
        slope, bow = means @ _X / (_X @ _X), means @ _BOW / (_BOW @ _BOW)
        scatter = (means - slope[:, None] * _X - bow[:, None] * _BOW).std(axis=1, ddof=3)
        bow *= -bow * np.sqrt(_BOW @ _BOW) > MIN_BEND * (scatter + _LEAST_SCATTER)
        # A value stands for the interval before it, so the newest is centred half of one ago.
        now = BINS / 2 - 0.5 * interval_hours / width
        level = means.mean(axis=1) + slope * now + bow * (now**2 - np.mean(_X**2))
        return cls(level, -(slope + 2 * bow * now) / width, -bow / width**2, interval_hours)

    def departures(self, histories: Histories, points: np.ndarray, width: float) -> np.ndarray:
        """How far the index was above this course, in 24 steps up to now."""
        step = np.maximum(width / 24, self.interval_hours)[:, None]
        ago = (np.arange(24)[::-1] + 0.5) * step - 0.5 * self.interval_hours[:, None]
        course = self.level[:, None] + self.pace[:, None] * ago - self.quickening[:, None] * ago**2
        since = np.maximum(histories.opens[points], histories.clock[points] - BINS * width * HOUR)
        return histories.means(points, step, 24, since) - course

    def hours_to(self, level: np.ndarray) -> np.ndarray:
        room = np.maximum(self.level - level, 0)
        return 2 * room / (self.pace + np.sqrt(self.pace**2 + 4 * self.quickening * room))


def _widths(lookback_hours: float) -> list[float]:
    """Hours per bin. From 24 on they are whole days, in which a daily cycle cancels."""
    widths = [1.0, 2, 4, 8, 12, *(24 * 2**doubling for doubling in range(12))]
    return [width for width in widths if width * BINS <= lookback_hours]


def _rise(histories: Histories, points: np.ndarray, width: float, since: np.ndarray) -> np.ndarray:
    """How far the index used to climb over the span of a line: what goes up also comes down.

    Of the span's three thirds the middling one counts, so that the jump at a repair is no climb.
    """
    means = histories.means(points, width, _EARLIER_BINS, since)
    thirds = means[:, 2:] - means[:, :-2]
    return _quantile(3 * np.median([thirds[:, :-4], thirds[:, 2:-2], thirds[:, 4:]], axis=0), 0.9)


def _quantile(values: np.ndarray, share: float) -> np.ndarray:
    """Of each row, without its NaNs. `np.nanquantile` would loop over the rows in Python."""
    position = (share * ((~np.isnan(values)).sum(axis=1) - 1)).round().astype(int)
    return np.sort(values, axis=1)[np.arange(len(values)), position]
