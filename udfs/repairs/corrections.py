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
from udfs.repairs.stages import Stages
from udfs.repairs.windows import Windows


@dataclass(frozen=True)
class Correction:
    outcomes: list[str]
    """First the advice that it applies to, then what was given instead. Any may be `NO_REPAIR`."""
    vocabulary: list[str]
    reader: Linear | Stages

    def __call__(self, windows: Windows) -> np.ndarray:
        """Rows by outcomes of probabilities."""
        if isinstance(self.reader, Stages):
            return softmax(self.reader.logits(windows, self.vocabulary))
        return softmax(self.reader(profile(windows, self.vocabulary)))

    def choices(self, windows: Windows, outcomes: Sequence[str]) -> np.ndarray:
        """Each row's likeliest outcome, as a place in another list of them, or -1."""
        places = [outcomes.index(o) if o in outcomes else -1 for o in self.outcomes]
        return np.array(places)[self(windows).argmax(axis=1)]

    def to_payload(self) -> Payload:
        meta = {"outcomes": self.outcomes, "vocabulary": self.vocabulary}
        kind = "stages" if isinstance(self.reader, Stages) else "linear"
        return Payload(meta, parts={kind: self.reader.to_payload()})

    @classmethod
    def from_payload(cls, payload: Payload) -> Self:
        [(kind, part)] = payload.parts.items()
        reader = Stages.from_payload(part) if kind == "stages" else Linear.from_payload(part)
        return cls(**payload.meta, reader=reader)
