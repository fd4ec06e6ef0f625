"""Learning one asset type's hours to a defect, and testing it on lives that it has not seen."""

from dataclasses import dataclass, replace

import numpy as np

from udfs.remaining.defect import AGES, Scaler, Survival, count_tags, forward
from udfs.remaining.trials import Rows, Trial

FOLDS, REPEATS = 4, 3


@dataclass(frozen=True)
class Candidate:
    model: Survival
    failures: int
    across: Trial
    """Each fold, by the networks that learned from the other folds."""
    ahead: Trial | None
    """The time after the cut, by networks that knew nothing after it."""

    def coverage(self, trial: Trial) -> float:
        """How often the interval held in each fold, when the other folds had sized it."""
        missed = []
        for fold in np.unique(trial.rows.fold):
            band = self.across[self.across.rows.fold != fold].band(self.failures)
            missed.append(sum(map(trial[trial.rows.fold == fold].missed, band)))
        known = [share for share in missed if not np.isnan(share)]
        return 1 - float(np.mean(known)) if known else np.nan


def fit(
    rows: Rows, tags: list[str], failures: int, cut: float | None, max_hours: float, seed: int
) -> Candidate:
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
    weights = fit_committee(replace(rows, inputs=inputs), members, failures, max_hours, seed)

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
    model = Survival(tags, least_tags, across.band(failures), scaler, teams(0, len(folds)))
    return Candidate(model, failures, across, ahead)
