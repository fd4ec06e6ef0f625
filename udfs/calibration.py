"""Turning a model's scores into probabilities that come true as often as they say.

Fit on scores of rows that the model did not learn from, at the true class ratio. Where rows were
sampled, `weights` says how many each stands for. Both maps have so few parameters that a handful
of events cannot overfit them, and both keep the order of the scores.
"""

from dataclasses import asdict, dataclass
from typing import Self

import numpy as np

from udfs.payload import Payload


def logit(probability: np.ndarray, floor: float = 1e-4) -> np.ndarray:
    """Log odds, kept finite where a forest says exactly 0 or 1."""
    bounded = np.clip(probability, floor, 1 - floor)
    return np.log(bounded) - np.log1p(-bounded)


def sigmoid(log_odds: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -log_odds))


def softmax(scores: np.ndarray) -> np.ndarray:
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class Platt:
    """Platt scaling of log odds, or of any margin, for a yes-or-no outcome."""

    slope: float = 1.0
    intercept: float = 0.0

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        return sigmoid(self.slope * scores + self.intercept)

    @classmethod
    def fit(cls, scores: np.ndarray, labels: np.ndarray, weights: np.ndarray | None = None) -> Self:
        from scipy.optimize import minimize

        if not len(scores):
            return cls()
        is_event = np.asarray(labels, bool)
        weights = np.ones(len(scores)) if weights is None else np.asarray(weights, float)
        # Platt's softened targets keep the fit finite when the scores part the classes perfectly.
        events, others = weights[is_event].sum(), weights[~is_event].sum()
        targets = np.where(is_event, (events + 1) / (events + 2), 1 / (others + 2))
        shares = weights / weights.sum()
        centre = shares @ scores
        centred = np.asarray(scores, float) - centre

        def loss(line: np.ndarray) -> tuple[float, np.ndarray]:
            log_odds = line[0] * centred + line[1]
            errors = shares * (sigmoid(log_odds) - targets)
            value = shares @ (np.logaddexp(0, log_odds) - targets * log_odds)
            return value, np.array([errors @ centred, errors.sum()])

        start = [1.0, logit(shares @ targets)]
        bounds = [(1e-3, None), (None, None)]
        slope, level = minimize(loss, start, jac=True, bounds=bounds, tol=1e-12).x
        return cls(float(slope), float(level - slope * centre))

    def to_payload(self) -> Payload:
        return Payload(asdict(self))

    @classmethod
    def from_payload(cls, payload: Payload) -> Self:
        return cls(**payload.meta)


@dataclass(frozen=True)
class Temperature:
    """Temperature scaling of rows by classes of logits, or of log probabilities."""

    temperature: float = 1.0

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        return softmax(scores / self.temperature)

    @classmethod
    def fit(cls, scores: np.ndarray, labels: np.ndarray, weights: np.ndarray | None = None) -> Self:
        """`labels` are column numbers."""
        from scipy.optimize import minimize_scalar
        from scipy.special import log_softmax

        if not len(scores):
            return cls()
        doubt = 1 / (len(scores) + 2)  # as in Platt's targets

        def loss(log_temperature: float) -> float:
            logs = log_softmax(scores / np.exp(log_temperature), axis=1)
            softened = (1 - doubt) * logs[np.arange(len(logs)), labels] + doubt * logs.mean(axis=1)
            return -float(np.average(softened, weights=weights))

        return cls(float(np.exp(minimize_scalar(loss, bounds=(-3, 4), method="bounded").x)))

    def to_payload(self) -> Payload:
        return Payload(asdict(self))

    @classmethod
    def from_payload(cls, payload: Payload) -> Self:
        return cls(**payload.meta)


def calibration_error(
    probabilities: np.ndarray, labels: np.ndarray, weights: np.ndarray | None = None
) -> float:
    """The mean gap between predicted and observed rates, over tenths of the ranked rows."""
    weights = np.ones(len(labels)) if weights is None else weights
    edges = np.quantile(
        probabilities, np.arange(1, 10) / 10, weights=weights, method="inverted_cdf"
    )
    gaps = np.bincount(np.searchsorted(edges, probabilities), weights * (probabilities - labels))
    return float(np.abs(gaps).sum() / weights.sum())
