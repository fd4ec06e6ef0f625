"""The served model: occurrence, then the level given a defect."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pyarrow as pa

from udfs.payload import Payload
from udfs.risk.classifier import Classifier
from udfs.risk.reasons import Reasons

_DECIMALS = 12
"""A matrix product's last bit can depend on the batch, and two queries must agree."""


def level_probabilities(classifiers: Sequence[Classifier], bins: np.ndarray) -> np.ndarray:
    """Assets by levels, from one classifier per level against the rest."""
    each = np.empty((len(bins), len(classifiers)))
    for level, classifier in enumerate(classifiers):
        each[:, level] = classifier.probability(bins)
    return each / each.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class RiskModel:
    features: list[dict[str, Any]]
    """What each of an asset's bins is made from."""
    occurrence: Classifier
    levels: dict[str, Classifier]
    reasons: Reasons
    stretch: float = 1
    """The horizon over the length of the record that it learned from, where that was shorter."""

    def score(self, lists: pa.Array) -> pa.Array:
        probability = self.occurrence.probability(self._bins(lists))
        if self.stretch != 1:
            probability = 1 - (1 - probability) ** self.stretch
        return pa.array(probability.round(_DECIMALS))

    def rank(self, lists: pa.Array) -> pa.Array:
        """Each asset's levels with their probabilities, the likeliest first."""
        each = level_probabilities(list(self.levels.values()), self._bins(lists)).round(_DECIMALS)
        order = np.argsort(-each, axis=1, kind="stable")
        names = pa.array(list(self.levels), pa.string()).take(order.ravel())
        chances = np.take_along_axis(each, order, axis=1).ravel()
        entries = pa.StructArray.from_arrays([names, chances], ["level", "probability"])
        return pa.ListArray.from_arrays(np.arange(len(lists) + 1) * len(self.levels), entries)

    def explain(self, lists: pa.Array) -> pa.Array:
        bins = self._bins(lists)
        return self.reasons(bins, self.occurrence.contributions(bins))

    def _bins(self, lists: pa.Array) -> np.ndarray:
        return lists.flatten().to_numpy().reshape(len(lists), len(self.features))

    def to_payload(self) -> Payload:
        meta = {"features": self.features, "levels": list(self.levels), "stretch": self.stretch}
        parts = {f"level {k}": level.to_payload() for k, level in enumerate(self.levels.values())}
        parts |= {"occurrence": self.occurrence.to_payload(), "reasons": self.reasons.to_payload()}
        return Payload(meta, parts=parts)

    @classmethod
    def from_payload(cls, payload: Payload) -> Self:
        meta, parts = payload.meta, payload.parts
        return cls(
            meta["features"],
            Classifier.from_payload(parts["occurrence"]),
            {
                name: Classifier.from_payload(parts[f"level {k}"])
                for k, name in enumerate(meta["levels"])
            },
            Reasons.from_payload(parts["reasons"]),
            meta["stretch"],
        )
