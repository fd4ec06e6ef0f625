"""The statistics of one tag's healthy history. Arrays are in time order."""

from dataclasses import dataclass

import numpy as np
import numpy.typing as npt

Floats = npt.NDArray[np.float64]

MIN_HISTORY = 24
"""Fewer intervals than this give no limits."""
DRIFT_SAMPLES = 10.0
"""A history worth this many independent samples has its limits twice as wide."""
CONSTANT_SPAN = 0.05
"""A tag that never moved has its limits this share of its value away."""
ROWS_PER_COEFFICIENT = 8
_NORMAL_99, _NORMAL_90 = 2.326, 1.282


def kind_of(values: Floats) -> str:
    """Whether limits can be learned: only an `analog` or a `constant` signal gets them."""
    distinct = np.unique(values)
    if np.isin(distinct, (0, 1)).all():
        return "on/off" if len(distinct) == 2 else "idle"
    if len(distinct) == 1:
        return "constant"
    never_falls = (np.diff(values) >= 0).all()
    return "counter" if never_falls and len(distinct) >= max(20, len(values) / 4) else "analog"


def least_span(values: Floats) -> float:
    """The nearest that a limit may be: one count of a quantised sensor is no fault, nor is the
    rounding that a perfect fit leaves."""
    counts = np.diff(np.unique(values))
    if not len(counts):
        return CONSTANT_SPAN * abs(values[0])
    return max(1.5 * counts.min(), 0.01 * np.ptp(np.quantile(values, [0.1, 0.9])))


def is_ordinary(residuals: Floats, floor: float = 0.0) -> npt.NDArray[np.bool_]:
    """False for spikes and one-off excursions. A state that keeps returning, such as a stop, is
    part of how the asset runs."""
    low, middle, high = np.quantile(residuals, [0.1, 0.5, 0.9])
    is_far = np.abs(residuals - middle) > 6 * max((high - low) / (2 * _NORMAL_90), floor)
    lasting = is_far[1:] & is_far[:-1]
    episodes = np.count_nonzero(lasting[1:] & ~lasting[:-1])
    return np.ones_like(is_far) if episodes >= 3 else ~is_far


def independent_samples(values: Floats) -> float:
    """The count of values over their autocorrelation time: few, for a tag that drifts."""
    spectrum = np.fft.rfft(values - values.mean(), 2 * len(values))
    covariance = np.fft.irfft(np.abs(spectrum) ** 2)[: len(values)]
    if covariance[0] <= 0:
        return len(values)
    correlated = covariance[: np.argmax(covariance <= 0)] / covariance[0]
    return len(values) / float(2 * correlated.sum() - 1)


def limits(levels: Floats, sigmas: float, floor: float) -> tuple[float, float]:
    """Limits around the levels' median, each at least `floor` away from it.

    Each side has its own spread, since loads and temperatures are skewed. A history that drifts
    has shown only a part of its range, so it gets wider limits.
    """
    levels = levels[is_ordinary(levels, floor)]
    low, middle, high = np.quantile(levels, [0.01, 0.5, 0.99])
    spreads = np.maximum(np.array([middle - low, high - middle]) / _NORMAL_99, levels.std())
    widening = 1 + (DRIFT_SAMPLES / independent_samples(levels)) ** 2
    below, above = np.maximum(sigmas * widening * spreads, floor)
    return float(middle - below), float(middle + above)


@dataclass(frozen=True)
class ContextModel:
    """A ridge regression on each context tag, its square and its recent mean."""

    intercept: float
    center: Floats
    lowest: Floats
    highest: Floats
    coefficients: Floats
    """The linear, square and lagged ones, each for every context tag."""

    def predict(self, now: Floats, recent: Floats) -> Floats:
        design = _design(now, recent, self.center, self.lowest, self.highest)
        return self.intercept + design @ self.coefficients


def fit_context(values: Floats, now: Floats, recent: Floats) -> ContextModel | None:
    """The model, if it takes a fifth off the variance of blocks that it did not learn from."""
    if not now.size or len(values) < ROWS_PER_COEFFICIENT * (3 * now.shape[1] + 1):
        return None
    kept = is_ordinary(values - _ridge(values, now, recent).predict(now, recent))
    values, now, recent = values[kept], now[kept], recent[kept]
    errors = np.empty_like(values)
    blocks = np.arange(len(values)) * 4 // len(values)
    for held in (blocks == block for block in range(4)):
        model = _ridge(values[~held], now[~held], recent[~held])
        errors[held] = values[held] - model.predict(now[held], recent[held])
    return _ridge(values, now, recent) if np.mean(errors**2) < 0.8 * values.var() else None


def residuals(model: ContextModel | None, values: Floats, now: Floats, recent: Floats) -> Floats:
    return values - model.predict(now, recent) if model else values


def ends_degraded(values: Floats, now: Floats, recent: Floats, sigmas: float) -> bool:
    """Whether the history ends outside the limits that its first half would give."""
    half = len(values) // 2
    left = residuals(fit_context(values[:half], now[:half], recent[:half]), values, now, recent)
    low, high = limits(left[:half], sigmas, least_span(values[:half]))
    return not low <= np.median(left[-max(5, half // 10) :]) <= high


def _design(now: Floats, recent: Floats, center: Floats, lowest: Floats, highest: Floats) -> Floats:
    return np.hstack([now - center, (now.clip(lowest, highest) - center) ** 2, recent - center])


def _ridge(values: Floats, now: Floats, recent: Floats) -> ContextModel:
    center, lowest, highest = now.mean(axis=0), now.min(axis=0), now.max(axis=0)
    design = _design(now, recent, center, lowest, highest)
    means = design.mean(axis=0)
    # A column that varies only by rounding would get a huge coefficient.
    varies = np.ptp(design, axis=0) > 1e-9 * np.abs(np.hstack([highest, highest**2, highest]))
    scales = np.where(varies, design.std(axis=0), np.inf)
    scaled = (design - means) / scales
    penalty = 1e-4 * len(values) * np.eye(len(scales))
    solved = np.linalg.solve(scaled.T @ scaled + penalty, scaled.T @ (values - values.mean()))
    coefficients = solved / scales
    intercept = float(values.mean() - means @ coefficients)
    return ContextModel(intercept, center, lowest, highest, coefficients)
