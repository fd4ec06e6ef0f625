"""Logistic regression that scikit-learn fits and NumPy scores."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from udfs.payload import Payload

_ABSENT = -20.0
"""The logit of a class with no example."""


@dataclass(frozen=True)
class Linear:
    weights: np.ndarray
    """Features by classes. Each feature's weights sum to 0, so a positive one is evidence for."""
    bias: np.ndarray

    def __call__(self, features: Any) -> np.ndarray:
        """Rows by classes of logits."""
        return features @ self.weights + self.bias

    def log_odds(self, features: Any) -> np.ndarray:
        """Of the second of two classes."""
        return self(features) @ [-1.0, 1.0]

    @classmethod
    def fit(cls, features: Any, targets: np.ndarray, flexibility: float) -> Self:
        """`targets` weighs each row for each class. `flexibility` is C; 0 fits only the shares."""
        totals = targets.sum(axis=0)
        present = np.flatnonzero(totals)
        weights = np.zeros((features.shape[1], len(totals)), np.float32)
        bias = np.full(len(totals), _ABSENT)
        bias[present] = np.log(totals[present] / totals.sum())
        if len(present) < 2 or not flexibility:
            return cls(weights, bias)
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression
        from threadpoolctl import threadpool_limits

        rows, labels = np.nonzero(targets)
        # The order of a sum depends on the threads, and the cap on iterations bounds the time.
        with threadpool_limits(1), warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            fitted = LogisticRegression(C=flexibility, max_iter=80, tol=3e-4)
            fitted.fit(features[rows], labels, targets[rows, labels])
        signs = [-0.5, 0.5] if len(present) == 2 else 1
        weights[:, present], bias[present] = fitted.coef_.T * signs, fitted.intercept_ * signs
        return cls(weights, bias)

    def to_payload(self) -> Payload:
        return Payload(arrays={"weights": self.weights, "bias": self.bias})

    @classmethod
    def from_payload(cls, payload: Payload) -> Self:
        return cls(**payload.arrays)
