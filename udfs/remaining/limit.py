"""The hours until a tag's index reaches 0, with an interval from how earlier declines ended."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Self

import numpy as np
import pyarrow as pa

from udfs.forecast.histories import HOUR, Histories
from udfs.payload import Payload
from udfs.remaining.censored import Spread
from udfs.remaining.trend import hours_to_zero

USUAL_FACTORS = (0.5, 2.0)
"""The interval as multiples of the hours, before there are declines to learn from."""
MIN_DECLINES = 8
NEAR = 0.5
"""A decline that has brought the index below this is surer to go on, and has its own interval."""
MAX_CASES = 40_000
_WEEK = 168 * HOUR


@dataclass(frozen=True)
class Cases:
    """Past times at which a tag was within its limit: what its trend said, and what happened."""

    asset_type: np.ndarray
    epoch: np.ndarray
    decline: np.ndarray
    """Cases of one asset and week share a number: they are hardly more evidence than one."""
    is_near: np.ndarray
    said: np.ndarray
    took: np.ndarray
    is_reached: np.ndarray
    """If not, `took` ends at a renewal or with the data."""

    @classmethod
    def draw(cls, tags: pa.Table, seed: int) -> Self:
        """`tags` has the arguments of `hours_to_limit` as columns, with an `asset` number."""
        column = {name: tags[name].combine_chunks() for name in tags.column_names}
        seconds, lookback = (column[n].to_numpy() for n in ("interval_seconds", "lookback_hours"))
        histories = _histories(column["history"], column["renewals"], seconds)
        points = np.flatnonzero((histories.tci > 0) & (histories.clock < histories.closes))
        points = np.sort(np.random.default_rng(seed).permutation(points)[:MAX_CASES])
        owner, epoch = histories.owner[points], histories.epoch[points]
        beyond = np.append(histories.clock[histories.tci <= 0], np.inf)
        reached = beyond[np.searchsorted(beyond, histories.clock[points])]
        return cls(
            column["asset_type"].to_numpy(zero_copy_only=False)[owner],
            epoch,
            column["asset"].to_numpy()[owner] * 10_000 + epoch // _WEEK,
            histories.tci[points] < NEAR,
            hours_to_zero(histories, points, lookback[owner]),
            (np.minimum(reached, histories.closes[points]) - histories.clock[points]) / HOUR,
            reached <= histories.closes[points],
        )

    def known_at(self, epoch: float) -> Self:
        watched = (epoch - self.epoch) / HOUR
        is_reached = self.is_reached & (self.took <= watched)
        return replace(self, took=np.minimum(self.took, watched), is_reached=is_reached)

    def ratios(self, rows: np.ndarray) -> Spread:
        """The hours that it took, over the hours that the trend said."""
        return Spread.of(self.took[rows] / self.said[rows], self.is_reached[rows])


@dataclass(frozen=True)
class LimitClock:
    near: dict[str, tuple[float, float]]
    """The interval's factors by asset type, given enough declines. The upper may be infinite."""
    far: dict[str, tuple[float, float]]

    @classmethod
    def fit(cls, cases: Cases, rows: np.ndarray) -> Self:
        """From `rows`: the cases in which a trend led to the limit."""
        return cls(_factors(cases, rows & cases.is_near), _factors(cases, rows & ~cases.is_near))

    def factors_of(self, asset_type: str, is_near: bool) -> tuple[float, float]:
        return (self.near if is_near else self.far).get(asset_type, USUAL_FACTORS)

    def coverage(self, cases: Cases, rows: np.ndarray) -> float:
        """The share of `rows` that ended within the interval, allowing for censoring."""
        covered = 0.0
        for name, is_near in product(np.unique(cases.asset_type[rows]), (False, True)):
            own = rows & (cases.asset_type == name) & (cases.is_near == is_near)
            ends = np.array(self.factors_of(name, is_near))
            covered += np.diff(cases.ratios(own).share_below(ends))[0] * own.sum()
        return float(covered / rows.sum())

    def score(
        self,
        asset_type: pa.Array,
        interval_seconds: pa.Array,
        lookback_hours: pa.Array,
        renewals: pa.ListArray,
        history: pa.ListArray,
    ) -> pa.Array:
        """The hours from the newest point of each history."""
        histories = _histories(history, renewals, interval_seconds.to_numpy())
        hours = hours_to_zero(histories, histories.newest, lookback_hours.to_numpy())
        types = asset_type.dictionary_encode()
        names = types.dictionary.to_pylist()
        factors = np.array([[self.factors_of(n, near) for near in (False, True)] for n in names])
        is_near = histories.tci[histories.newest] < NEAR
        low, high = hours * factors[types.indices.to_numpy(), is_near.astype(int)].T
        return pa.StructArray.from_arrays([hours, low, high], ["hours", "low", "high"])

    def to_payload(self) -> Payload:
        return Payload(vars(self))

    @classmethod
    def from_payload(cls, payload: Payload) -> Self:
        return cls(**payload.meta)


def _factors(cases: Cases, rows: np.ndarray) -> dict[str, tuple[float, float]]:
    factors = {}
    for asset_type in np.unique(cases.asset_type[rows]):
        own = rows & (cases.asset_type == asset_type)
        has_ended = own & (cases.is_reached | (cases.took > 2 * cases.said))
        if len(np.unique(cases.decline[has_ended])) >= MIN_DECLINES:
            ratios = cases.ratios(own)
            low, high = ratios.quantile(0.1), ratios.quantile(0.9)
            # Declines that came to nothing do not say how early a real one can end.
            factors[asset_type] = (USUAL_FACTORS[0] if low > 1.1 else min(low, 0.9), max(high, 1.1))
    return factors


def _histories(history: pa.ListArray, renewals: pa.ListArray, seconds: np.ndarray) -> Histories:
    # Wear outlasts a gap in the readings, so only a renewal ends a decline.
    return Histories.of(history, renewals, seconds, np.full(len(seconds), np.inf))
