"""The learners that are not trees, as plain arrays: linear, SVM and MLP."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from udfs.payload import Payload


@dataclass(frozen=True)
class Network:
    """Centred columns, at most one hidden layer, and a linear output."""

    mean: np.ndarray
    output: np.ndarray
    intercept: float
    hidden: np.ndarray | None = None
    """Columns by units: the weights of ReLU units or, with `gamma`, the centres of RBF units."""
    hidden_bias: np.ndarray | None = None
    gamma: float | None = None

    def margin(self, rows: np.ndarray) -> np.ndarray:
        return self._margin(rows - self.mean)

    def contributions(self, rows: np.ndarray, features: np.ndarray) -> np.ndarray:
        """Rows by columns: how far the margin falls when a feature is set to the average.

        `features` gives each column's; a feature's columns add up to its contribution.
        """
        centred = rows - self.mean
        if self.hidden is None:
            return centred * self.output
        margin, falls = self._margin(centred), np.zeros(centred.shape)
        for feature, first in zip(*np.unique(features, return_index=True), strict=True):
            falls[:, first] = margin - self._margin(centred * (features != feature))
        return falls

    def _margin(self, units: np.ndarray) -> np.ndarray:
        if self.hidden is not None and self.gamma is not None:
            lengths = np.square(units).sum(axis=1, keepdims=True) + np.square(self.hidden).sum(0)
            units = np.exp(self.gamma * (2 * units @ self.hidden - lengths))
        elif self.hidden is not None:
            units = np.maximum(units @ self.hidden + self.hidden_bias, 0)
        # Not `@`: BLAS would start threads of its own inside each of DuckDB's.
        return np.einsum("ij,j->i", units, self.output) + self.intercept

    def to_payload(self) -> Payload:
        arrays = {name: v for name, v in vars(self).items() if isinstance(v, np.ndarray)}
        return Payload({"intercept": self.intercept, "gamma": self.gamma}, arrays)

    @classmethod
    def from_payload(cls, payload: Payload) -> Self:
        return cls(**payload.meta, **payload.arrays)  # type: ignore[arg-type]
