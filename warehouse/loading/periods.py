"""Cutting rows into periods that are small enough for memory and have no long gaps."""

from datetime import timedelta

import numpy as np

from warehouse.storage import series
from warehouse.storage.scope import EPOCH, Scope

HOUR_MICROSECONDS = 3_600_000_000
_MIN_GAP_HOURS = 24
_MAX_PIECES = 8


def periods(hours: np.ndarray, counts: np.ndarray) -> list[tuple[int, int]]:
    """Ranges of the rising Unix `hours`, from the first to past the last, given their rows.

    One late row must not make the year between it and today count as changed.
    """
    if not len(hours):
        return []
    is_gap = np.diff(hours) > max(_MIN_GAP_HOURS, (hours[-1] - hours[0]) / _MAX_PIECES)
    is_full = np.diff((np.cumsum(counts) - counts) // series.PART_ROWS) > 0
    starts = np.flatnonzero(is_gap | is_full) + 1
    return [(int(piece[0]), int(piece[-1]) + 1) for piece in np.split(hours, starts)]


def as_scope(start: int, end: int) -> Scope:
    return Scope(None, EPOCH + timedelta(hours=start), EPOCH + timedelta(hours=end))
