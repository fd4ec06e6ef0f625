"""The trained forecaster: one method per asset type, with an interval around each forecast."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from udfs.forecast import methods
from udfs.forecast.histories import Histories
from udfs.forecast.methods import DRIFT, LSTM, METHODS, PAPER, PERSISTENCE
from udfs.forecast.record import held_to_record
from udfs.forecast.windows import Windows
from udfs.payload import Payload


@dataclass(frozen=True)
class Forecaster:
    """Arrays have a row per group: one for each of `asset_types`, and a last for any other."""

    horizons: np.ndarray
    usual_change: np.ndarray
    ridge: np.ndarray
    """Groups × inputs × horizons."""
    served: np.ndarray
    """The method of each group."""
    bands: np.ndarray
    """Groups × methods × horizons × (low, high): the interval, in units of `Windows.change`."""
    asset_types: list[str]
    is_forced: bool
    """The user chose the method, so no baseline stands in for it."""
    weights: dict[str, np.ndarray] = field(default_factory=dict)

    def score(
        self,
        asset_type: pa.Array,
        interval_seconds: pa.Array,
        gap_seconds: pa.Array,
        renewals: pa.ListArray,
        history: pa.ListArray,
    ) -> pa.Array:
        """The forecasts from the newest point of each history."""
        histories = Histories.of(
            history, renewals, interval_seconds.to_numpy(), gap_seconds.to_numpy()
        )
        group = group_of(asset_type, self.asset_types)
        windows = Windows.at(histories, histories.newest, group, self.usual_change[group])
        method, tci = self.forecast(windows)
        low, high = self.interval(windows, method, tci)
        count = len(self.horizons)
        columns = {
            "horizon_hours": np.tile(self.horizons, len(tci)),
            # Rounded, since the last bits of a sum depend on which rows share the call.
            **{k: v.ravel().round(6) for k, v in {"tci": tci, "low": low, "high": high}.items()},
            "method": pa.array(METHODS).take(np.repeat(method, count)),
        }
        rows = pa.StructArray.from_arrays(list(columns.values()), list(columns))
        return pa.ListArray.from_arrays(np.arange(len(tci) + 1, dtype=np.int32) * count, rows)

    def forecast(self, windows: Windows) -> tuple[np.ndarray, np.ndarray]:
        """The method that serves each window, and its forecasts."""
        method = self.served[windows.group]
        if self.is_forced:
            return method, self.by(method, windows)
        reach = np.ptp(self._band(windows, method), axis=2) / 2
        return held_to_record(self.by, self.horizons, windows, method, reach)

    def by(self, method: np.ndarray | int, windows: Windows) -> np.ndarray:
        """The forecasts of the given method, or of a given method for each window."""
        method = np.broadcast_to(method, len(windows.now))
        tci = np.empty((len(method), len(self.horizons)))
        for one in np.unique(method):
            tci[method == one] = self._by_one(one, windows[method == one])
        return np.minimum(tci, 1)

    def interval(
        self, windows: Windows, method: np.ndarray, tci: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        band = self._band(windows, method)
        return tci + band[..., 0], np.minimum(tci + band[..., 1], 1)

    def _band(self, windows: Windows, method: np.ndarray) -> np.ndarray:
        # Between two readings the backtest saw a straight line, where the index in fact wanders.
        unseen = np.sqrt(np.maximum(windows.interval_hours[:, None] / self.horizons, 1))
        return self.bands[windows.group, method] * (windows.change[:, None] * unseen)[..., None]

    def _by_one(self, method: int, windows: Windows) -> np.ndarray:
        if method == PERSISTENCE:
            return methods.persistence(windows, self.horizons)
        if method == DRIFT:
            return methods.drift(windows, self.horizons)
        if method == PAPER:
            return methods.paper(self.weights, windows)
        move = methods.ridge_move(windows, self.ridge)
        if method == LSTM:
            move += methods.lstm_correction(self.weights, *methods.lstm_inputs(windows, move))
        return windows.now[:, None] + move * windows.change[:, None]

    def to_payload(self) -> Payload:
        arrays = {name: value for name, value in vars(self).items() if type(value) is np.ndarray}
        meta = {"asset_types": self.asset_types, "is_forced": self.is_forced}
        return Payload(meta, arrays, {"network": Payload(arrays=self.weights)})

    @classmethod
    def from_payload(cls, payload: Payload) -> Self:
        fields: dict[str, Any] = {**payload.meta, **payload.arrays}
        return cls(**fields, weights=payload.parts["network"].arrays)


def group_of(asset_type: pa.Array, known: list[str]) -> np.ndarray:
    """Each type's position in `known`, or one past the last."""
    return pc.index_in(asset_type, pa.array(known, pa.string())).fill_null(len(known)).to_numpy()
