"""The spread of a quantity that is sometimes only known to exceed a value (Kaplan and Meier)."""

from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True)
class Spread:
    values: np.ndarray
    shares: np.ndarray
    """The share of cases at or below each of the sorted `values`."""

    @classmethod
    def of(cls, values: np.ndarray, is_seen: np.ndarray, weights: np.ndarray | None = None) -> Self:
        """Where `is_seen` is false, the true value is larger than the given one."""
        order = np.lexsort((~is_seen, values))
        weights = np.ones(len(values)) if weights is None else weights[order]
        at_risk = np.cumsum(weights[::-1])[::-1]
        return cls(values[order], 1 - np.cumprod(1 - is_seen[order] * weights / at_risk))

    def quantile(self, share: float) -> float:
        """Infinite if too few cases were seen to end."""
        return float(np.append(self.values, np.inf)[np.searchsorted(self.shares, share)])

    def share_below(self, values: np.ndarray) -> np.ndarray:
        """Cases that were never seen to end lie below infinity only."""
        shares = np.append(0, self.shares)[np.searchsorted(self.values, values)]
        return np.where(np.isinf(values), 1, shares)
