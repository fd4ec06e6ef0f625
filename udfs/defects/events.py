"""Judging warnings as a crew would: defects caught, how early, and false call-outs."""

from dataclasses import dataclass

import numpy as np

from udfs.calibration import logit, sigmoid
from udfs.defects.examples import HOUR, Examples

LONGEST_LEADS = 5
"""A warning that stays on counts anew after this many lead times, so always warning is not free."""
MISS_COST = 10
"""In false warnings. It keeps one defect that gave no sign from dragging the threshold down."""
LATE_COST = 7
"""Of a warning at the last moment. It falls to 0 for one that comes a third of a lead ahead."""


@dataclass(frozen=True)
class Policy:
    quiet: float
    """Seconds without a warning that end an episode."""
    false_per_year: float


@dataclass(frozen=True)
class Outcome:
    warning_hours: np.ndarray
    """For each of the examples' `events`; NaN for a miss."""
    false_warnings: float


def judge(examples: Examples, is_warning: np.ndarray, quiet: float) -> Outcome:
    """An episode is right if it is on at some time in the lead time before a defect.

    Otherwise it is false, unless it is still on where the known outcomes end.
    """
    warned = examples.take(is_warning)
    is_new = np.ones(len(warned), bool)
    is_new[1:] = (
        (np.diff(warned.asset) != 0)
        | (np.diff(warned.defect) != 0)
        | (np.diff(warned.ts) > max(quiet, 1.5 * examples.step))
    )
    last_ts = warned.ts[np.roll(is_new, -1)][np.cumsum(is_new) - 1]
    is_new[1:] |= np.diff((last_ts - warned.ts) // (LONGEST_LEADS * examples.lead)) != 0
    firsts = np.flatnonzero(is_new)
    is_right = np.logical_or.reduceat(warned.is_positive, firsts)
    known_until = np.minimum(warned.last_ts - examples.lead, examples.end)
    is_pending = np.logical_or.reduceat(warned.ts + examples.step >= known_until, firsts)
    right = firsts[is_right]
    began = np.full(len(examples.defects.ts), np.nan)
    np.fmin.at(began, warned.defect[right], warned.ts[right])
    return Outcome(
        (examples.defects.ts - began)[examples.events] / HOUR,
        float(warned.weight[firsts[~is_right & ~is_pending]].sum()),
    )


def choose_threshold(examples: Examples, probability: np.ndarray, policy: Policy) -> float | None:
    """The fewest misses, late warnings and false ones, within the allowance of false ones.

    Of equally good thresholds it is a low one, but not the lowest: a margin on both sides, wider
    on the side of the costlier error. None means that none does better than never warning.
    """
    # Below twice the usual rate, a warning tells nobody anything.
    lowest = min(2 * examples.rate, (1 + examples.rate) / 2)
    if probability.max() <= lowest:
        return None
    ends = logit(np.array([lowest, probability.max()]), floor=1e-9)
    thresholds = sigmoid(np.linspace(ends[0], ends[1], 40, endpoint=False))
    weights, notice = examples.defects.weight[examples.events], examples.lead / 3 / HOUR
    allowed = policy.false_per_year * examples.years
    costs = np.full(len(thresholds), np.inf)
    for position, threshold in enumerate(thresholds):
        outcome = judge(examples, probability >= threshold, policy.quiet)
        if outcome.false_warnings <= np.ceil(allowed):
            lateness = LATE_COST * np.maximum(0, 1 - outcome.warning_hours / notice)
            misses = np.nan_to_num(lateness, nan=MISS_COST)
            costs[position] = weights @ misses + outcome.false_warnings
    if costs.min() >= MISS_COST * weights.sum():
        return None
    best = thresholds[costs == costs.min()]
    return float(best[len(best) // 4])
