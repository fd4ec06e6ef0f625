"""The past dates at which the fleet is described, each labelled by the defects that followed."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np

from warehouse.errors import NotEnoughData

MOST_CASES = 2_000_000
"""Assets times snapshots. It bounds the time and memory of training."""
_SHORTEST_RECORD = 0.25
"""Of the horizon. A rate is not stretched further than this allows."""
_SLACK = 0.1
"""A record starts a little before its first defect: by up to this much of the horizon."""
_MOMENT = 1e-6


@dataclass(frozen=True)
class Snapshots:
    days: list[float]
    """Newest first. Their windows do not overlap, so each defect is a label once."""
    window_days: float
    """The horizon, or the length of the record if that is shorter."""


def plan(defect_days: np.ndarray, horizon_days: int, assets: int) -> Snapshots:
    """As many snapshots as the record of defects allows."""
    start, end = record(np.sort(defect_days))
    length = end - start + 2 * _MOMENT
    if length < _SHORTEST_RECORD * horizon_days:
        raise NotEnoughData(
            f"Needs defects over at least {_SHORTEST_RECORD * horizon_days:.0f} days, a quarter "
            f"of risk.horizon_days; they span {length:.0f}. Add older ones or shorten the horizon."
        )
    window = min(horizon_days, length)
    count = min(int(length / window + _SLACK), max(2, MOST_CASES // assets))
    return Snapshots([end + _MOMENT - window * (k + 1) for k in range(count)], window)


def record(days: np.ndarray) -> tuple[float, float]:
    """The period in which defects were recorded, without strays long before or after it.

    Taking the time since one stray for a time without defects would understate every risk. An end
    is dropped where it has under a tenth of the average rate.
    """
    while days[-1] > days[0]:
        sparse = 0.1 * len(days) / (days[-1] - days[0])
        shortfall = sparse * days - np.arange(len(days))
        first, last = shortfall.argmax(), shortfall.argmin()
        if first >= last or last - first + 1 == len(days):
            break
        days = days[first : last + 1]
    return float(days[0]), float(days[-1])


def as_time(day: float) -> datetime:
    return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(days=day)
