"""One defect type's model: the only path from inputs to a probability, in backtest and in SQL."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from udfs.calibration import Platt, logit, sigmoid
from udfs.payload import Payload

if TYPE_CHECKING:
    from udfs.trees.forest import Forest

_FARTHEST = 6
"""In standard deviations. A line says nothing sensible far outside what it was fitted to."""


def standardise(inputs: np.ndarray, centre: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """A missing value counts as the usual one."""
    standard = np.clip((inputs - centre) / scale, -_FARTHEST, _FARTHEST)
    return np.where(np.isnan(standard), 0, standard)


@dataclass(frozen=True, eq=False)
class Logistic:
    centre: np.ndarray
    scale: np.ndarray
    coefficients: np.ndarray
    intercept: np.ndarray

    def contributions(self, inputs: np.ndarray) -> np.ndarray:
        return standardise(inputs, self.centre, self.scale) * self.coefficients

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        # A matrix product rounds by a row's place in its batch, and stored must equal live.
        return sigmoid(np.ascontiguousarray(self.contributions(inputs)).sum(1) + self.intercept)


def vote(cautious: np.ndarray, bold: np.ndarray, bold_share: float) -> np.ndarray:
    """Log odds of the weighted vote of two probabilities."""
    return logit((1 - bold_share) * cautious + bold_share * bold, floor=1e-6)


@dataclass(frozen=True, eq=False)
class Scorer:
    algorithm: str
    columns: np.ndarray
    """The inputs that it reads."""
    cautious: Logistic
    calibration: Platt
    threshold: float | None = None
    bold: "Forest | None" = None
    bold_share: float = 0.0

    def probability(self, inputs: np.ndarray) -> np.ndarray:
        chosen = inputs[:, self.columns]
        cautious = self.cautious.predict(chosen)
        bold = self.bold.predict(chosen) if self.bold else cautious
        return self.calibration(vote(cautious, bold, self.bold_share))

    def warns(self, probability: np.ndarray) -> np.ndarray:
        return probability >= (np.inf if self.threshold is None else self.threshold)

    def blame(self, inputs: np.ndarray, owner: np.ndarray) -> np.ndarray:
        """Rows by tags: each tag's share in what raises the score. `owner` is each input's tag."""
        chosen, tags = inputs[:, self.columns], np.arange(owner.max() + 1)
        is_owner = owner[self.columns, None] == tags
        shares = np.zeros((len(inputs), len(tags)))
        for member, share in ((self.cautious, 1 - self.bold_share), (self.bold, self.bold_share)):
            if member:
                raised = np.maximum(member.contributions(chosen) @ is_owner, 0)
                shares += share * raised / np.maximum(raised.sum(1, keepdims=True), 1e-12)
        return shares

    def to_payload(self) -> Payload:
        meta = {name: getattr(self, name) for name in ("algorithm", "threshold", "bold_share")}
        parts = {"calibration": self.calibration.to_payload()}
        if self.bold:
            parts["bold"] = self.bold.to_payload()
        return Payload(meta, {"columns": self.columns, **vars(self.cautious)}, parts)

    @classmethod
    def from_payload(cls, payload: Payload) -> Self:
        arrays, bold = dict(payload.arrays), None
        if "bold" in payload.parts:
            from udfs.trees.forest import Forest

            bold = Forest.from_payload(payload.parts["bold"])
        return cls(
            columns=arrays.pop("columns"),
            cautious=Logistic(**arrays),
            calibration=Platt.from_payload(payload.parts["calibration"]),
            bold=bold,
            **payload.meta,
        )
