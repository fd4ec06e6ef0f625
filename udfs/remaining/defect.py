"""The hours until a defect: small networks give the centre and spread of their logarithm."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from udfs.features import MEASURES, cube
from udfs.payload import Payload

NETWORK, BASELINE = "survival network", "age alone"
AGES = 4
"""The first inputs, which say how old the asset is. The rest describe its tags."""
_LARGEST_INPUT = 5


def inputs_of(
    hours_since_defect: pa.Array,
    hours_since_renewal: pa.Array,
    features: pa.ListArray,
    tags: list[str],
) -> np.ndarray:
    """Of the tags' own values only: limits and residuals were learned from the same history."""
    measure = dict(zip(MEASURES, np.moveaxis(cube(features, tags), 2, 0), strict=True))
    ages = np.column_stack([hours_since_defect.to_numpy(), hours_since_renewal.to_numpy()])
    return np.hstack(
        [
            ages,
            np.log1p(ages),
            measure["mean_24h"],
            measure["mean_6h"] - measure["mean_168h"],
            measure["mean_24h"] - measure["mean_168h"],
            measure["slope_24h"],
            measure["slope_168h"],
        ]
    )


def forward(weights: dict[str, np.ndarray], inputs: np.ndarray) -> np.ndarray:
    """Rows × (centre, log of the spread), averaged over the networks."""
    hidden = np.tanh(inputs @ weights["first"] + weights["first_bias"])
    hidden = np.tanh(hidden @ weights["second"] + weights["second_bias"])
    return (hidden @ weights["last"] + weights["last_bias"]).mean(axis=0)


@dataclass(frozen=True)
class Scaler:
    """From quantiles, since a slope over the first hours of a history is wild."""

    centre: np.ndarray
    unit: np.ndarray

    @classmethod
    def fit(cls, inputs: np.ndarray) -> Self:
        inputs = np.where(np.isnan(inputs).all(axis=0), 0, inputs)
        low, centre, high = np.nanquantile(inputs, (0.05, 0.5, 0.95), axis=0)
        # A signal that moves only before a defect has no spread between its quantiles.
        unit = np.maximum((high - low) / 3.3, np.nanstd(inputs, axis=0) / 3)
        return cls(centre, np.where(unit > 1e-9 + 1e-6 * np.abs(centre), unit, np.inf))

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        scaled = np.nan_to_num((inputs - self.centre) / self.unit)
        return scaled.clip(-_LARGEST_INPUT, _LARGEST_INPUT)


@dataclass(frozen=True)
class Survival:
    """The model of one asset type."""

    tags: list[str]
    """Empty where age alone is served."""
    least_tags: float
    """With fewer of them it says nothing: a missing tag would pass for a healthy one."""
    band: tuple[float, float]
    """The interval, in spreads from the centre."""
    scaler: Scaler
    weights: dict[str, np.ndarray]

    @property
    def method(self) -> str:
        return NETWORK if self.tags else BASELINE

    def log_hours(self, inputs: np.ndarray) -> np.ndarray:
        return forward(self.weights, self.scaler(inputs))

    def hours(self, inputs: np.ndarray) -> np.ndarray:
        """Rows × (median, low, high)."""
        centre, log_spread = self.log_hours(inputs).T
        logs = centre[:, None] + np.exp(log_spread)[:, None] * np.array([0, *self.band])
        is_blind = count_tags(inputs) < self.least_tags
        return np.where(is_blind[:, None], np.nan, np.exp(logs.clip(max=30)))

    def to_payload(self) -> Payload:
        meta = {"tags": self.tags, "least_tags": self.least_tags, "band": self.band}
        return Payload(meta, self.weights, {"scaler": Payload(arrays=vars(self.scaler))})

    @classmethod
    def from_payload(cls, payload: Payload) -> Self:
        scaler = Scaler(**payload.parts["scaler"].arrays)
        return cls(**payload.meta, scaler=scaler, weights=payload.arrays)


def count_tags(inputs: np.ndarray) -> np.ndarray:
    levels = np.split(inputs[:, AGES:], 5, axis=1)[0]
    return (~np.isnan(levels)).sum(axis=1)


@dataclass(frozen=True)
class DefectClock:
    by_type: dict[str, Survival]

    def score(
        self,
        asset_type: pa.Array,
        hours_since_defect: pa.Array,
        hours_since_renewal: pa.Array,
        features: pa.ListArray,
    ) -> pa.Array:
        """NULL for a type that has no model, and for a row that lacks most of its tags."""
        hours, method = np.full((len(asset_type), 3), np.nan), np.full(len(asset_type), None)
        for name, model in self.by_type.items():
            rows = pc.equal(asset_type, name)
            given = (c.filter(rows) for c in (hours_since_defect, hours_since_renewal, features))
            since_defect, since_renewal, own_features = given
            inputs = inputs_of(since_defect, since_renewal, own_features, model.tags)
            hours[np.asarray(rows)], method[np.asarray(rows)] = model.hours(inputs), model.method
        is_unknown = pa.array(np.isnan(hours[:, 0]))
        return pa.StructArray.from_arrays(
            [*hours.T, pa.array(method, pa.string())],
            ["hours", "low", "high", "method"],
            mask=is_unknown,
        )

    def to_payload(self) -> Payload:
        parts = {str(i): model.to_payload() for i, model in enumerate(self.by_type.values())}
        return Payload({"asset_types": list(self.by_type)}, parts=parts)

    @classmethod
    def from_payload(cls, payload: Payload) -> Self:
        names = payload.meta["asset_types"]
        return cls({n: Survival.from_payload(payload.parts[str(i)]) for i, n in enumerate(names)})
