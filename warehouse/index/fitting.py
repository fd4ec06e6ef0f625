"""The statistics of one tag's healthy history. Arrays are in time order."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import numpy.typing as npt

Floats = npt.NDArray[np.float64]

MIN_HISTORY = 24
"""Fewer intervals than this give no limits."""
SHORT_HISTORY = 500
"""Of a longer history, a first fit takes the first half: a fault is likelier in the second."""
DRIFT_SAMPLES = 15
"""A wandering tag whose history is worth this many independent samples has limits twice as wide."""
CONSTANT_SPAN = 0.05
"""A tag that never moved has its limits this share of its value away."""
ROWS_PER_COEFFICIENT = 8
_DOUBT = 3
_NORMAL_99, _NORMAL_90 = 2.326, 1.282
_YEAR_SECONDS = 365 * 86400


@dataclass(frozen=True)
class History:
    seconds: Floats
    values: Floats
    now: Floats
    """The context: a column for each of its tags."""
    recent: Floats
    """The context's recent means."""

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Any) -> "History":
        # By columns, which makes the sums and extremes of a few long ones several times faster.
        now, recent = np.asfortranarray(self.now[rows]), np.asfortranarray(self.recent[rows])
        return History(self.seconds[rows], self.values[rows], now, recent)


@dataclass(frozen=True)
class ContextModel:
    """A ridge regression on each context tag, its square and its recent mean."""

    intercept: float
    center: Floats
    lowest: Floats
    highest: Floats
    coefficients: Floats
    """The linear, square and lagged ones, each for every context tag."""
    optimism: float = 1.0
    """Its error on periods that it did not learn from, over that on those that it did."""


def kind_of(values: Floats) -> str:
    """Only an `analog` or a `constant` signal gets limits."""
    distinct = np.unique(values)
    if np.isin(distinct, (0, 1)).all():
        return "on/off" if len(distinct) == 2 else "idle"
    if len(distinct) == 1:
        return "constant"
    never_falls = (np.diff(values) >= 0).all()
    return "counter" if never_falls and len(distinct) >= max(20, len(values) / 4) else "analog"


def healthy_start(history: History, sigmas: float) -> History:
    """What to learn from when nobody has vouched for the whole history."""
    start = history[: max(SHORT_HISTORY, len(history) // 2)]
    half = len(start) // 2
    # A machine that stood still at first says nothing of how it runs.
    if kind_of(start.values) == "idle":
        return history
    if half < MIN_HISTORY or kind_of(start.values[:half]) == "idle":
        return start
    left = residuals(fit_context(start[:half]), start)
    # Where a tag wanders anyway, it takes far more to call its next move a fault.
    spread = sigmas * widening(left[:half], start.seconds[:half], 3 * DRIFT_SAMPLES)
    low, high = limits(left[:half], spread, least_span(start.values[:half]))
    ends_degraded = not low <= np.median(left[-max(5, half // 10) :]) <= high
    return start[:half] if ends_degraded else start


def limits(levels: Floats, sigmas: float, floor: float) -> tuple[float, float]:
    """Limits around the levels' median, each at least `floor` away from it.

    Each side has its own spread, since loads and temperatures are skewed.
    """
    levels = levels[_is_ordinary(levels, floor)]
    low, middle, high = np.quantile(levels, [0.01, 0.5, 0.99])
    spreads = np.maximum(np.array([middle - low, high - middle]) / _NORMAL_99, levels.std())
    below, above = np.maximum(sigmas * spreads, floor)
    return float(middle - below), float(middle + above)


def widening(values: Floats, seconds: Floats, drift_samples: int = DRIFT_SAMPLES) -> float:
    """How much wider than its history a tag must be taken to range.

    A few readings understate a spread, and a tag that wanders has shown only part of its range.
    The longer the history, the less of the range can be missing; after a year, none is.
    """
    values = values[_is_ordinary(values)]
    spectrum = np.fft.rfft(values - values.mean(), 2 * len(values))
    covariance = np.fft.irfft(np.abs(spectrum) ** 2)[: len(values)]
    wander = 0.0
    if len(values) > 1 and covariance[1] > 0:
        correlations = covariance[: np.argmax(covariance <= 0)] / covariance[0]
        independent_samples = len(values) / (2 * correlations.sum() - 1)
        wander = (covariance[1] / covariance[0] * drift_samples / independent_samples) ** 2
    most = max(_YEAR_SECONDS / max(np.ptp(seconds), 1), 1) ** 0.25
    return float((1 + 8 / len(values)) * min(1 + wander, most))


def least_span(values: Floats) -> float:
    """The nearest that a limit may be: one count of a quantised sensor is no fault, nor is the
    rounding that a perfect fit leaves."""
    counts = np.diff(np.unique(values))
    if not len(counts):
        return CONSTANT_SPAN * abs(values[0])
    return max(1.5 * counts.min(), 0.01 * np.ptp(np.quantile(values, [0.1, 0.9])))


def noise(values: Floats) -> float:
    return float(values[_is_ordinary(values)].std())


def follows_wild(values: Floats, steps: int) -> npt.NDArray[np.bool_]:
    """True for a value such as -9999, which would own any fit, and the `steps` that it lingers."""
    is_wild = ~_is_ordinary(values, 3 * np.ptp(np.quantile(values, [0.1, 0.9])) or values.std())
    return np.convolve(is_wild, np.ones(steps))[: len(values)] > 0


def longest_rest(values: Floats) -> int:
    """The third longest run on one value: a habit of the tag, as against a sensor that stuck."""
    edges = np.flatnonzero(np.diff(values, prepend=np.nan, append=np.nan))
    runs = np.sort(np.diff(edges))
    return int(runs[-3]) if len(runs) >= 3 else 1


def fit_context(history: History) -> ContextModel | None:
    """The model, if it takes a fifth off the variance of blocks that it did not learn from."""
    n_context = history.now.shape[1]
    if not n_context or len(history) < ROWS_PER_COEFFICIENT * (3 * n_context + 1):
        return None
    history = history[_is_ordinary(residuals(_ridge(history), history))]
    blocks = np.arange(len(history)) * 4 // len(history)
    errors = [residuals(_ridge(history[blocks != b]), history[blocks == b]) for b in range(4)]
    error = np.mean(np.concatenate(errors) ** 2)
    if error >= 0.8 * history.values.var() or not np.ptp(history.values):
        return None
    model = _ridge(history)
    own_error = np.mean(residuals(model, history) ** 2) or error or 1
    return replace(model, optimism=float(np.clip(np.sqrt(error / own_error), 1, 2)))


def doubts(history: History, unexplained: float) -> Floats:
    """For each context tag, by what share the limits widen per unit that it is out of its range.

    A model that left little unexplained has the right form, and is trusted farther.
    """
    return _DOUBT * unexplained / np.maximum(history.now.std(axis=0), 1e-9)


def residuals(model: ContextModel | None, history: History) -> Floats:
    """What the model leaves of the values: all of them, if there is none."""
    if model is None:
        return history.values
    design = _design(history, model.center, model.lowest, model.highest)
    return history.values - model.intercept - design @ model.coefficients


def _is_ordinary(values: Floats, floor: float = 0.0) -> npt.NDArray[np.bool_]:
    """False for spikes and one-off excursions. A state that keeps returning, such as a stop, is
    part of how the asset runs."""
    low, middle, high = np.quantile(values, [0.1, 0.5, 0.9])
    is_far = np.abs(values - middle) > 6 * max((high - low) / (2 * _NORMAL_90), floor)
    lasting = is_far[1:] & is_far[:-1]
    episodes = np.count_nonzero(lasting[1:] & ~lasting[:-1])
    if episodes < 3:
        return ~is_far
    return ~is_far | np.append(lasting, False) | np.insert(lasting, 0, False)


def _design(history: History, center: Floats, lowest: Floats, highest: Floats) -> Floats:
    squares = (history.now.clip(lowest, highest) - center) ** 2
    return np.hstack([history.now - center, squares, history.recent - center])


def _ridge(history: History) -> ContextModel:
    values, now = history.values, history.now
    center, lowest, highest = now.mean(axis=0), now.min(axis=0), now.max(axis=0)
    design = _design(history, center, lowest, highest)
    means = design.mean(axis=0)
    # A column that varies only by rounding would get a huge coefficient.
    size = np.maximum(np.abs(lowest), np.abs(highest))
    varies = np.ptp(design, axis=0) > 1e-9 * np.hstack([size, size**2, size])
    scales = np.where(varies, design.std(axis=0), np.inf)
    scaled = (design - means) / scales
    penalty = 1e-4 * len(values) * np.eye(len(scales))
    solved = np.linalg.solve(scaled.T @ scaled + penalty, scaled.T @ (values - values.mean()))
    coefficients = solved / scales
    intercept = float(values.mean() - means @ coefficients)
    return ContextModel(intercept, center, lowest, highest, coefficients)
