"""What the recommender has learned from its manager, on top of what it learned from history.

Corrections are gathered by the advice that they overruled. Each such advice gets a small model of
its own, which keeps it or replaces it. So a habit changes after a few corrections however long the
history behind it, and no other advice can suffer.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from udfs.calibration import softmax
from udfs.payload import Payload
from udfs.repairs.counts import profile
from udfs.repairs.linear import Linear
from udfs.repairs.windows import Windows


@dataclass(frozen=True)
class Correction:
    outcomes: list[str]
    """First the advice that it applies to, then what was given instead. Any may be `NO_REPAIR`."""
    vocabulary: list[str]
    linear: Linear

    def __call__(self, windows: Windows) -> np.ndarray:
        """Rows by outcomes of probabilities."""
        return softmax(self.linear(profile(windows, self.vocabulary)))

    def choices(self, windows: Windows, outcomes: Sequence[str]) -> np.ndarray:
        """Each row's likeliest outcome, as a place in another list of them, or -1."""
        places = [outcomes.index(o) if o in outcomes else -1 for o in self.outcomes]
        return np.array(places)[self(windows).argmax(axis=1)]

    def to_payload(self) -> Payload:
        meta = {"outcomes": self.outcomes, "vocabulary": self.vocabulary}
        return Payload(meta, parts={"linear": self.linear.to_payload()})

    @classmethod
    def from_payload(cls, payload: Payload) -> Self:
        return cls(**payload.meta, linear=Linear.from_payload(payload.parts["linear"]))
