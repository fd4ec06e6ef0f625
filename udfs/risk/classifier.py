"""A trained yes-or-no model: the mean margin of its members, calibrated."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from udfs.calibration import Platt, logit
from udfs.payload import Payload
from udfs.risk.encoding import Encoding
from udfs.risk.network import Network
from udfs.trees.forest import Forest

Scorer = Forest | Network


def margin_of(scorer: Scorer, rows: np.ndarray) -> np.ndarray:
    """On the scale of log odds, also for a random forest, which gives a share of votes."""
    is_share = isinstance(scorer, Forest) and scorer.link == "identity"
    return logit(scorer.margin(rows), floor=1e-3) if is_share else scorer.margin(rows)


@dataclass(frozen=True)
class Classifier:
    algorithm: str
    members: tuple[tuple[Encoding, Scorer], ...]
    """With none, every asset gets the same probability."""
    platt: Platt

    @property
    def features(self) -> set[int]:
        return {int(feature) for encode, _ in self.members for feature in encode.features}

    def probability(self, bins: np.ndarray) -> np.ndarray:
        return self.platt(self.margin(bins))

    def margin(self, bins: np.ndarray) -> np.ndarray:
        margins = (margin_of(scorer, encode(bins)) for encode, scorer in self.members)
        return sum(margins, np.zeros(len(bins))) / max(len(self.members), 1)

    def contributions(self, bins: np.ndarray) -> np.ndarray:
        """Assets by features: how far each feature moves the score from the average case's."""
        moved = np.zeros(bins.shape[::-1])
        for encode, scorer in self.members:
            if isinstance(scorer, Forest):
                by_column = scorer.contributions(encode(bins))
            else:
                by_column = scorer.contributions(encode(bins), encode.features)
            for feature, column in zip(encode.features, by_column.T, strict=True):
                moved[feature] += column / len(self.members)
        return moved.T

    def to_payload(self) -> Payload:
        kinds = ["forest" if isinstance(s, Forest) else "network" for _, s in self.members]
        parts = {"platt": self.platt.to_payload()}
        for number, (encode, scorer) in enumerate(self.members):
            parts[f"encoding {number}"] = encode.to_payload()
            parts[f"scorer {number}"] = scorer.to_payload()
        return Payload({"algorithm": self.algorithm, "kinds": kinds}, parts=parts)

    @classmethod
    def from_payload(cls, payload: Payload) -> Self:
        members = tuple(
            (
                Encoding.from_payload(payload.parts[f"encoding {number}"]),
                (Forest if kind == "forest" else Network).from_payload(
                    payload.parts[f"scorer {number}"]
                ),
            )
            for number, kind in enumerate(payload.meta["kinds"])
        )
        return cls(payload.meta["algorithm"], members, Platt.from_payload(payload.parts["platt"]))
