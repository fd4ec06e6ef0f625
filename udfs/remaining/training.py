"""Learning one asset type's hours to a defect, and testing it on lives that it has not seen."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from udfs.remaining.censored import Spread
from udfs.remaining.defect import AGES, Scaler, Survival, count_tags, forward

FOLDS, REPEATS = 4, 2
_LOGISTIC_BAND = 2 * np.log(9)


@dataclass(frozen=True)
class Rows:
    """Past hours of assets in service, and what followed each."""

    inputs: np.ndarray
    epoch: np.ndarray
    hours: np.ndarray
    is_defect: np.ndarray
    """If not, `hours` end at a repair or with the readings: the defect would have come later."""
    weight: np.ndarray
    """How many hours of the fleet the row stands for."""
    fold: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))


@dataclass(frozen=True)
class Trial:
    """Rows, and what networks that did not learn from them say."""

    rows: Rows
    log_hours: np.ndarray
    max_hours: float

    def __getitem__(self, rows: np.ndarray) -> Self:
        return type(self)(self.rows[rows], self.log_hours[rows], self.max_hours)

    @property
    def is_seen(self) -> np.ndarray:
        return self.rows.is_defect & (self.rows.hours <= self.max_hours)

    @property
    def errors(self) -> np.ndarray:
        """In spreads from the centre."""
        centre, log_spread = self.log_hours.T
        return (np.log(self.rows.hours.clip(max=self.max_hours)) - centre) / np.exp(log_spread)

    def band(self) -> tuple[float, float]:
        """The errors between which four fifths fell. Networks are too sure of what they learned."""
        spread = Spread.of(self.errors, self.is_seen, self.rows.weight)
        low, high = spread.quantile(0.1), spread.quantile(0.9)
        low = min(low, -0.5) if np.isfinite(low) else -_LOGISTIC_BAND / 2
        return low, max(high, 0.5) if np.isfinite(high) else max(-low, _LOGISTIC_BAND / 2)

    def log_loss(self, band: tuple[float, float]) -> float:
        widening = (band[1] - band[0]) / _LOGISTIC_BAND
        z, log_spread = self.errors / widening, self.log_hours[:, 1] + np.log(widening)
        losses = (1 + self.is_seen) * np.logaddexp(0, z) - self.is_seen * (z - log_spread)
        return float(np.average(losses, weights=self.rows.weight))

    def rmse(self) -> float:
        """Of hours capped at `max_hours`, on the rows for which those are known."""
        said = np.exp(self.log_hours[:, 0].clip(max=np.log(self.max_hours)))
        squares = (said - self.rows.hours.clip(max=self.max_hours)) ** 2
        is_known = self.rows.is_defect | (self.rows.hours >= self.max_hours)
        return float(np.sqrt(np.average(squares, weights=self.rows.weight * is_known)))


@dataclass(frozen=True)
class Candidate:
    model: Survival
    across: Trial
    """Each fold, by the networks that learned from the other folds."""
    ahead: Trial | None
    """The time after the cut, by networks that knew nothing after it."""

    @property
    def loss(self) -> float:
        return self.across.log_loss(self.model.band)

    def coverage(self, trial: Trial) -> float:
        """How often the interval held in each fold, when the other folds had sized it."""
        errors = trial.errors
        for fold in np.unique(trial.rows.fold):
            low, high = self.across[self.across.rows.fold != fold].band()
            own = trial.rows.fold == fold
            errors[own] = (errors[own] - low) / (high - low)
        return Spread.of(errors, trial.is_seen, trial.rows.weight).share_between(0, 1)


def fit(rows: Rows, tags: list[str], cut: float | None, max_hours: float, seed: int) -> Candidate:
    """With no `tags`, the model knows the asset's age alone."""
    from udfs.remaining.networks import fit_committee

    rows = rows if tags else replace(rows, inputs=rows.inputs[:, :AGES])
    folds = np.unique(rows.fold)
    watched = [np.where(rows.fold == fold, 0, np.inf) for fold in folds]
    if cut is not None and not rows.epoch.min() < cut < rows.epoch.max():
        cut = None
    if cut is not None:
        watched.append((cut - rows.epoch) / 3600)
    scaler = Scaler.fit(rows.inputs if cut is None else rows.inputs[rows.epoch <= cut])
    inputs = scaler(rows.inputs)
    members = np.repeat(watched, REPEATS, axis=0)
    weights = fit_committee(
        inputs, rows.hours, rows.is_defect, rows.weight, members, max_hours, seed
    )

    def teams(first: int, count: int = 1) -> dict[str, np.ndarray]:
        return {k: w[first * REPEATS : (first + count) * REPEATS] for k, w in weights.items()}

    log_hours = np.empty((len(inputs), 2))
    for team, fold in enumerate(folds):
        log_hours[rows.fold == fold] = forward(teams(team), inputs[rows.fold == fold])
    across, ahead = Trial(rows, log_hours, max_hours), None
    if cut is not None:
        later = rows.epoch > cut
        ahead = Trial(rows[later], forward(teams(len(folds)), inputs[later]), max_hours)
    least_tags = float(np.median(count_tags(rows.inputs))) / 2
    model = Survival(tags, least_tags, across.band(), scaler, teams(0, len(folds)))
    return Candidate(model, across, ahead)
