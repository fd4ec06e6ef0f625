"""From bins to a learner's columns. Each column is a lookup on one feature's bins."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from udfs.payload import Payload
from udfs.risk.evidence import FIRST_VALUE, FOLDS, MISSING, Cases, Evidence

_MOST_INDICATORS = 64
"""One-hot gives a column to this many of a feature's fullest bins."""
_FEW_CASES = 20


class Column(NamedTuple):
    feature: int
    values: np.ndarray
    """Per bin; for WOE, per fold and bin."""

    @property
    def is_woe(self) -> bool:
        return self.values.ndim == 2


@dataclass(frozen=True)
class Encoding:
    features: np.ndarray
    offsets: np.ndarray
    values: np.ndarray

    def __call__(self, bins: np.ndarray) -> np.ndarray:
        return self.values.take(bins.T[self.features] + self.offsets[:, None]).T

    @classmethod
    def of(cls, columns: list[Column], fold: int = FOLDS) -> Self:
        """For scoring, or for the training cases of one fold."""
        lookups = [column.values[fold] if column.is_woe else column.values for column in columns]
        offsets = np.cumsum([0, *map(len, lookups[:-1])])
        features = np.array([column.feature for column in columns])
        return cls(features, offsets, np.concatenate(lookups, dtype=np.float32))

    def to_payload(self) -> Payload:
        return Payload(arrays=vars(self))

    @classmethod
    def from_payload(cls, payload: Payload) -> Self:
        return cls(**payload.arrays)


def training_matrix(columns: list[Column], cases: Cases) -> np.ndarray:
    """No case's own outcome, nor that of its asset at another time, is in its WOE."""
    matrix = np.empty((len(cases.fold), len(columns)), np.float32)
    for fold in range(FOLDS):
        is_in = cases.fold == fold
        matrix[is_in] = Encoding.of(columns, fold)(cases.bins[is_in])
    return matrix


def screen(evidence: Evidence, cases: Cases, target: int) -> dict[int, tuple[bool, bool]]:
    """The features worth a column: whether by their WOE, and whether by a trend in their value.

    The bar is low. It is there for small fleets, where noise would drown the few true features.
    """
    cases, labels = cases.labelled(target)
    kept = {}
    for feature, is_number in enumerate(evidence.is_number):
        has_woe = _z_score(evidence.cross_fitted(cases, feature, target), labels) > 1
        ranks = trend(evidence, feature).values[cases.bins[:, feature]]
        has_trend = is_number and abs(_z_score(ranks, labels)) > 1.5
        if has_woe or has_trend:
            kept[feature] = (has_woe, has_trend)
    return kept


def design(
    evidence: Evidence,
    target: int,
    screened: dict[int, tuple[bool, bool]],
    *,
    is_one_hot: bool,
    for_trees: bool,
) -> Iterator[Column]:
    for feature, (has_woe, has_trend) in screened.items():
        if for_trees and evidence.is_number[feature]:
            # Trees find their own cuts in a number, which beat its WOE in backtests.
            yield _order(evidence, feature)
        elif is_one_hot:
            yield from _indicators(evidence, feature)
        else:
            if has_woe:
                yield weights(evidence, feature, target)
            if has_trend:
                yield trend(evidence, feature)


def weights(evidence: Evidence, feature: int, target: int) -> Column:
    return Column(feature, evidence.woe[target, :, evidence.span(feature)])


def trend(evidence: Evidence, feature: int) -> Column:
    """A number's rank among the training cases, from -1 to 1; 0 without a value."""
    n = evidence.n[evidence.span(feature)][FIRST_VALUE:]
    ranks = (2 * n.cumsum() - n) / max(n.sum(), 1) - 1
    return Column(feature, np.concatenate([np.zeros(FIRST_VALUE), ranks]))


def _order(evidence: Evidence, feature: int) -> Column:
    """The rank, with missing values apart if there are enough of them to learn from."""
    column = trend(evidence, feature)
    if evidence.n[evidence.span(feature)][MISSING] >= _FEW_CASES:
        column.values[MISSING] = -2
    return column


def _indicators(evidence: Evidence, feature: int) -> Iterator[Column]:
    n = evidence.n[evidence.span(feature)]
    for position in np.argsort(-n, kind="stable")[:_MOST_INDICATORS]:
        if n[position]:
            yield Column(feature, np.arange(len(n)) == position)


def _z_score(values: np.ndarray, labels: np.ndarray) -> float:
    spread = values.std() * labels.std()
    if spread < 1e-9:
        return 0.0
    return float((values - values.mean()) @ labels / spread / np.sqrt(len(labels)))
