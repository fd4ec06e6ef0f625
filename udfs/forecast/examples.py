"""Windows with what came after them, drawn from the fleet's histories."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa

from udfs.forecast.histories import HOUR, Histories
from udfs.forecast.model import group_of
from udfs.forecast.windows import Windows

MAX_EXAMPLES = 24_000
LEAST_CHANGE = 0.002
"""An index that has never moved still may."""


@dataclass(frozen=True)
class Examples:
    windows: Windows
    targets: np.ndarray
    """The index at each horizon."""
    asset: np.ndarray

    @classmethod
    def draw(
        cls, assets: pa.Table, asset_types: list[str], horizons: np.ndarray, seed: int
    ) -> Self:
        """`assets` has the arguments of `forecast_index` as columns, and a row per asset."""
        column = {name: assets[name].combine_chunks() for name in assets.column_names}
        seconds = (column[name].to_numpy() for name in ("interval_seconds", "gap_seconds"))
        histories = Histories.of(column["history"], column["renewals"], *seconds)
        group = group_of(column["asset_type"], asset_types)[histories.owner]
        # One an hour, so that a count of windows measures the evidence at any sampling rate.
        is_new_hour = np.diff(np.ceil(histories.epoch / HOUR), prepend=-np.inf) != 0
        has_future = histories.clock + horizons[-1] * HOUR <= histories.closes
        points = np.flatnonzero(is_new_hour & has_future)
        if len(points) > MAX_EXAMPLES:
            # Types get like shares, however many assets and readings each has.
            lots = np.random.default_rng(seed).random(len(points))
            lots *= np.bincount(group[points])[group[points]]
            points = np.sort(points[np.argpartition(lots, MAX_EXAMPLES)[:MAX_EXAMPLES]])
        windows = Windows.at(histories, points, group[points], np.zeros(len(points)))
        return cls(windows, histories.later(points, horizons), histories.owner[points])

    def __len__(self) -> int:
        return len(self.asset)

    def __getitem__(self, rows: np.ndarray) -> Self:
        return type(self)(self.windows[rows], self.targets[rows], self.asset[rows])

    def usual_change(self, groups: int) -> np.ndarray:
        """The mean `change` of each group; the fleet's for a group that has no examples."""
        group, change = self.windows.group, self.windows.change
        counts = np.bincount(group, minlength=groups)
        means = np.bincount(group, change, groups) / np.maximum(counts, 1)
        return np.maximum(np.where(counts, means, change.mean()), LEAST_CHANGE)

    def in_units_of(self, usual_change: np.ndarray) -> Self:
        windows = replace(self.windows, usual_change=usual_change[self.windows.group])
        return replace(self, windows=windows)
