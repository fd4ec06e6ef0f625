"""The trained recommender: which repair, whether one is needed, and when it cannot tell."""

from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from udfs.calibration import Platt, logit, sigmoid, softmax
from udfs.payload import Payload
from udfs.repairs.counts import count_features, freshness
from udfs.repairs.linear import Linear
from udfs.repairs.network import Network
from udfs.repairs.precedents import Precedents
from udfs.repairs.stages import Stages
from udfs.repairs.windows import Windows

_PARTS: dict[str, Any] = {
    "ranking": Linear,
    "several": Linear,
    "need": Linear,
    "precedents": Precedents,
    "stages": Stages,
    "network": Network,
    "action_calibration": Platt,
    "need_calibration": Platt,
}


@dataclass
class Assessment:
    features: sparse.csr_array
    shares: np.ndarray
    """Rows by actions, each row summing to 1."""
    expected_actions: np.ndarray
    need: np.ndarray
    """From 0 to 1, before calibration; 0 without alarms."""
    is_unfamiliar: np.ndarray
    is_advised: np.ndarray
    is_corrected: np.ndarray
    """The manager's corrections of like cases changed the advice."""

    @property
    def advice(self) -> np.ndarray:
        """The action advised, or -1."""
        return np.where(self.is_advised, self.shares.argmax(axis=1), -1)

    def action_scores(self, shares: np.ndarray) -> np.ndarray:
        """Log odds, before calibration, that a visit includes each action. It may do several."""
        return logit(shares * self.expected_actions[:, None], floor=1e-3)


@dataclass(frozen=True)
class Recommender:
    vocabulary: list[str]
    descriptions: dict[str, str]
    asset_types: list[str]
    actions: list[str]
    frequencies: list[float]
    horizon_hours: float
    max_unknown_share: float
    ranking: Linear
    several: Linear
    need: Linear
    precedents: Precedents
    stages: Stages
    network: Network | None = None
    scales: dict[str, float] = field(default_factory=dict)
    """What the logits of each of the `rankers` count for. With none, frequency ranks."""
    threshold: float = 0.5
    action_calibration: Platt = field(default_factory=Platt)
    need_calibration: Platt = field(default_factory=Platt)

    @property
    def rankers(self) -> list[str]:
        return ["counts", "stages", *([self.network.shape.name] if self.network else [])]

    def logits(self, ranker: str, windows: Windows) -> np.ndarray:
        if ranker == "counts":
            return self.ranking(count_features(windows, self.vocabulary, self.asset_types))
        reader = self.network if self.network and ranker != "stages" else self.stages
        return reader.logits(windows, self.vocabulary)

    def assess(self, windows: Windows) -> Assessment:
        features = count_features(windows, self.vocabulary, self.asset_types)
        has_alarms, is_unfamiliar = windows.sizes > 0, self._is_unfamiliar(windows)
        logits = np.tile(np.log(self.frequencies), (len(windows), 1))
        is_read = has_alarms & ~is_unfamiliar
        if self.scales:
            read = windows.take(is_read)
            logits[is_read] = sum(s * self.logits(name, read) for name, s in self.scales.items())
        need = sigmoid(self.need.log_odds(features)) * has_alarms
        return Assessment(
            features,
            softmax(logits),
            1 + sigmoid(self.several.log_odds(features)),
            need,
            is_unfamiliar,
            (need > self.threshold) & is_read,
            np.zeros(len(windows), bool),
        )

    def assess_need(self, windows: Windows) -> np.ndarray:
        return replace(self, scales={}).assess(windows).need

    def advise(self, windows: Windows) -> np.ndarray:
        """`Assessment.advice`, sparing the rankers the many rows that need no repair."""
        advice = replace(self, scales={}).assess(windows).advice
        advice[advice >= 0] = self.assess(windows.take(advice >= 0)).advice
        return advice

    def is_foreign(self, windows: Windows) -> np.ndarray:
        """A type of asset with no repair on record may mean something else by the same code."""
        is_known = np.isin(windows.asset_type, ["", *self.asset_types])
        return ~is_known & ("" not in self.asset_types)

    def _is_unfamiliar(self, windows: Windows) -> np.ndarray:
        excess = (windows.tokens(self.vocabulary) < 0) - self.max_unknown_share
        is_unlike = np.bincount(windows.row, freshness(windows) * excess, len(windows)) > 0
        return is_unlike | (self.is_foreign(windows) & (windows.sizes > 0))

    def to_payload(self) -> Payload:
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        parts = {name: part.to_payload() for name in _PARTS if (part := values.pop(name))}
        return Payload(values, parts=parts)

    @classmethod
    def from_payload(cls, payload: Payload) -> Self:
        parts = {name: _PARTS[name].from_payload(part) for name, part in payload.parts.items()}
        return cls(**payload.meta, **parts)
