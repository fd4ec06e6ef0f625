"""Holding a method to its record on the asset's last hours.

A model that learned on healthy data expects every dip to recover. Once a real fault begins, it
would go on promising that. So where it has just been too hopeful, it is corrected or replaced.
"""

from collections.abc import Callable, Iterable

import numpy as np

from udfs.forecast.methods import DRIFT, PERSISTENCE
from udfs.forecast.windows import Windows

Forecast = Callable[[np.ndarray | int, Windows], np.ndarray]
LONGEST_LEAD = 48
"""A forecast further ahead cannot be replayed within a window."""
_LAST_HOURS, _LAST_DAY = range(5), range(0, 24, 4)


def held_to_record(
    by: Forecast, horizons: np.ndarray, windows: Windows, method: np.ndarray, reach: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The method that serves each window, and its forecasts.

    `reach` is half the width of the method's interval, for each window and horizon.
    """
    leads = np.maximum(horizons[horizons <= LONGEST_LEAD].round().astype(int), 1)
    if not len(leads):
        return method, by(method, windows)
    served, bias = method.copy(), np.zeros((len(method), len(horizons)))

    # A sudden fall, which a baseline has followed better.
    own, level, sloped = (
        _errors(by, rival, windows, leads[:1], _LAST_HOURS)[..., 0]
        for rival in (method, PERSISTENCE, DRIFT)
    )
    is_lost = own.mean(axis=0) > windows.change
    is_lost &= _rms(own) > 2 * np.minimum(_rms(level), _rms(sloped))
    served[is_lost] = np.where(_rms(sloped) < 0.7 * _rms(level), DRIFT, PERSISTENCE)[is_lost]

    # A slow one stands out from the noise only at the longest lead.
    reach = reach[:, len(leads) - 1]
    rows = np.flatnonzero(_errors(by, method, windows, leads, [0])[0, :, -1] > reach / 2)
    slow = windows[rows]
    own = _errors(by, method[rows], slow, leads, _LAST_DAY)
    level, sloped = (
        _rms(_errors(by, rival, slow, leads, _LAST_HOURS)[..., -1])
        for rival in (PERSISTENCE, DRIFT)
    )
    is_straight = (own[0, :, -1] > 2 * slow.change) & (np.fmin(own[0, :, -1], level) > 3 * sloped)
    served[rows[is_straight]] = DRIFT
    usual = np.median(own, axis=0)
    is_biased = (own[..., -1] > 0).all(axis=0) & (usual[:, -1] > 1.5 * reach[rows])
    is_biased &= served[rows] != DRIFT
    biased = rows[is_biased]
    served[biased] = method[biased]
    bias[biased] = np.pad(usual[is_biased], ((0, 0), (0, len(horizons) - len(leads))), "edge")

    tci = np.minimum(by(served, windows) - bias, 1)
    # Persistence less its usual error is a drift.
    served[biased[method[biased] == PERSISTENCE]] = DRIFT
    return served, tci


def _errors(
    by: Forecast,
    method: np.ndarray | int,
    windows: Windows,
    leads: np.ndarray,
    hours_ago: Iterable[int],
) -> np.ndarray:
    """Times × windows × leads: the errors of forecasts whose last lead fell due `hours_ago`."""
    return np.array(
        [
            by(method, windows.earlier(leads[-1] + ago))[:, : len(leads)]
            - windows.steps[:, leads - leads[-1] - ago - 1]
            for ago in hours_ago
        ]
    )


def _rms(errors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.mean(errors**2, axis=0))
