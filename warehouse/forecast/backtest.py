"""How the forecaster did on the time that it did not learn from."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from udfs.forecast import training
from udfs.forecast.examples import Examples
from udfs.forecast.methods import LSTM, METHODS, PERSISTENCE, RIDGE
from udfs.forecast.model import Forecaster
from warehouse.models.trained import Metric


def unseen(examples: Examples) -> np.ndarray:
    """The windows of every fourth asset of a type, which the backtest does not learn from."""
    assets, first = np.unique(examples.asset, return_index=True)
    groups = examples.windows.group[first]
    left_out = [assets[groups == group][3::4] for group in np.unique(groups)]
    return np.isin(examples.asset, np.concatenate(left_out))


@dataclass(frozen=True)
class Backtest:
    model: Forecaster
    held_back: Examples
    by_method: dict[int, np.ndarray]
    served: np.ndarray
    is_unseen: np.ndarray
    is_covered: np.ndarray
    is_second_half: np.ndarray
    """Coverage counts only here, since the first half sized the intervals."""

    @classmethod
    def run(
        cls,
        model: Forecaster,
        held_back: Examples,
        by_method: dict[int, np.ndarray],
        is_unseen: np.ndarray,
    ) -> Self:
        windows, targets = held_back.windows, held_back.targets
        is_second_half = windows.epoch > np.median(windows.epoch)
        model = training.calibrate(model, held_back, by_method, ~is_second_half)
        method, served = model.forecast(windows)
        low, high = model.interval(windows, method, served)
        is_covered = (low - 1e-6 <= targets) & (targets <= high + 1e-6)
        return cls(model, held_back, by_method, served, is_unseen, is_covered, is_second_half)

    def metrics(self) -> list[Metric]:
        types, group = self.model.asset_types, self.held_back.windows.group
        parts = [("time", "", np.full(len(group), True)), ("unseen_assets", "", self.is_unseen)]
        if len(types) > 1:
            parts += [("time", f"{t or 'no type'}, ", group == g) for g, t in enumerate(types)]
        return [
            replace(metric, split=split, subject=f"{label}{hours:g} h")
            for split, label, rows in parts
            if rows.any()
            for column, hours in enumerate(self.model.horizons)
            for metric in self._measure(rows, column)
        ]

    def note(self) -> str:
        own, naive = (self._rmse(tci) for tci in (self.served, self.by_method[PERSISTENCE]))
        note = f"Backtest RMSE {own:.3g}, against {naive:.3g} for persistence."
        if self.model.is_forced:
            return f"{note} The method is set by condition.forecaster, whether it wins or not."
        if LSTM not in self.by_method:
            return f"{note} The history is too short for the LSTM."
        if (self.model.served[:-1] != LSTM).any():
            return f"{note} Where the LSTM did not beat a baseline, that baseline is served."
        return note

    def _measure(self, rows: np.ndarray, column: int) -> list[Metric]:
        def rmse(tci: np.ndarray) -> float:
            return self._rmse(tci, (rows, column))

        naive, n = rmse(self.by_method[PERSISTENCE]), int(rows.sum())
        metrics = [
            Metric("rmse", rmse(self.served), METHODS[method], rmse(self.by_method[method]), n=n)
            for method in (PERSISTENCE, RIDGE)
        ]
        metrics += [
            Metric(f"{METHODS[method]}_rmse", rmse(tci), "persistence", naive, n=n)
            for method, tci in self.by_method.items()
            if method >= LSTM
        ]
        if len(covered := self.is_covered[rows & self.is_second_half, column]):
            metrics.append(Metric("coverage", covered.mean(), "nominal", 0.8, n=len(covered)))
        return metrics

    def _rmse(self, tci: np.ndarray, where: np.ndarray | tuple = ()) -> float:
        return float(np.sqrt(np.mean((tci - self.held_back.targets)[where] ** 2)))
