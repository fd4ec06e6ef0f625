"""Learning corrections from the manager's answers, and trying each on held-back cases first."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from udfs.repairs import NO_REPAIR
from udfs.repairs.cases import Cases
from udfs.repairs.corrections import Correction
from udfs.repairs.counts import profile
from udfs.repairs.fitting import MAX_VOCABULARY
from udfs.repairs.linear import Linear
from udfs.repairs.model import Recommender

HABIT_VISITS = 40
"""However many past visits back a piece of advice, no more count against the manager."""
_FOLDS, _FLEXIBILITY = 3, 1.0


@dataclass
class Taught:
    corrections: list[Correction] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)
    """The advice whose corrections made held-back cases worse."""
    weight: float = 0
    errors: float = 0
    """Weighted, on held-back visits and answers."""
    incumbent_errors: float = 0


def teach(
    model: Recommender,
    lessons: Cases,
    given_at: np.ndarray,
    visits: Cases,
    random_times: Cases,
    lesson_weight: float,
    incumbent: Sequence[Correction] = (),
) -> Taught:
    taught = Taught()
    lessons, given_at = lessons.with_alarms(), given_at[lessons.windows.sizes > 0]
    if not len(lessons):
        return taught
    following = _following_visit(lessons, visits, model.horizon_hours)
    # A correction dates from its case if the crew did as it said, and else from when it was given.
    was_done = (following >= 0) & (visits.done[following] & lessons.done).any(axis=1)
    known_at = np.where(was_done, lessons.at, np.maximum(given_at, lessons.at))
    visits = visits.take(~np.isin(np.arange(len(visits)), following)).earlier(1).with_alarms()
    quiet = random_times.take(random_times.is_quiet).with_alarms()
    names = np.array([*model.actions, NO_REPAIR])
    of_lessons, of_visits, of_quiet = (
        names[model.advise(cases.windows)] for cases in (lessons, visits, quiet)
    )

    for advice in np.unique(of_lessons).tolist():
        answers = lessons.take(of_lessons == advice)
        overrules = ~answers.targets([advice])[:, 0]
        if not overrules.any():
            continue
        given = np.array(answers.actions)[answers.done[overrules].any(axis=0)]
        outcomes = [advice, *given.tolist()]
        if advice == NO_REPAIR:
            past = quiet.take(of_quiet == advice)
            # Silence must stay the rule, so only what sets the corrected cases apart can end it.
            weights = np.full(
                len(past), max(1, 4 * lesson_weight * len(answers) / max(len(past), 1))
            )
        else:
            past = visits.take(of_visits == advice)
            # A visit that the manager has let pass since the first correction is an answer too.
            is_since = past.at >= known_at[of_lessons == advice][overrules].min()
            weights = np.where(
                is_since, lesson_weight, min(1, HABIT_VISITS / max(1, (~is_since).sum()))
            )
        earlier = next((c for c in incumbent if c.outcomes[0] == advice), None)
        weights = np.r_[np.full(len(answers), lesson_weight), weights]
        _try(taught, outcomes, (answers, past), weights, earlier)
    return taught


def _try(
    taught: Taught,
    outcomes: list[str],
    cases: tuple[Cases, Cases],
    weights: np.ndarray,
    incumbent: Correction | None,
) -> None:
    """Add the correction unless it does worse on held-back cases than leaving the advice alone."""
    vocabulary = sorted({a for part in cases for a in part.windows.vocabulary(MAX_VOCABULARY)})
    features = sparse.vstack([profile(part.windows, vocabulary) for part in cases], "csr")
    is_right = np.vstack([part.targets(outcomes) for part in cases])
    is_right[:, 0] |= ~is_right.any(axis=1)
    is_right[is_right[:, 0], 1:] = False
    targets = is_right * (weights / is_right.sum(axis=1))[:, None]

    def errors(choices: np.ndarray) -> float:
        return float(weights @ ~(is_right[np.arange(len(weights)), choices] & (choices >= 0)))

    def held_back_errors(flexibility: float) -> float:
        fold, choices = np.arange(len(weights)) % _FOLDS, np.zeros(len(weights), int)
        for held in (fold == number for number in range(_FOLDS)):
            # Each outcome keeps its whole weight, so that a fold tips where the whole would.
            kept = targets[~held] * targets.sum(0) / np.maximum(targets[~held].sum(0), 1e-9)
            if kept.any():
                choices[held] = Linear.fit(features[~held], kept, flexibility)(
                    features[held]
                ).argmax(1)
        return errors(choices)

    # The alarms decide only if they clearly tell the corrected cases from the others.
    overall, by_alarms = held_back_errors(0), held_back_errors(_FLEXIBILITY)
    flexibility, with_it = (_FLEXIBILITY, by_alarms) if by_alarms < overall / 2 else (0, overall)
    without_it = errors(np.zeros(len(weights), int))
    if with_it > without_it:
        taught.refused.append(outcomes[0])
    elif flexibility or outcomes[0] != NO_REPAIR:
        linear = Linear.fit(features, targets, flexibility)
        taught.corrections.append(Correction(outcomes, vocabulary, linear))
    taught.weight += weights.sum()
    taught.errors += min(with_it, without_it)
    taught.incumbent_errors += (
        errors(np.concatenate([incumbent.choices(part.windows, outcomes) for part in cases]))
        if incumbent
        else without_it
    )


def _following_visit(lessons: Cases, visits: Cases, horizon_hours: float) -> np.ndarray:
    """Per lesson, the asset's next visit if it comes within the horizon, or else -1."""
    wait = visits.at - lessons.at[:, None]
    follows = (lessons.asset_id[:, None] == visits.asset_id) & (wait >= -1)
    follows &= wait <= horizon_hours * 3600
    return np.where(follows.any(axis=1), follows.argmax(axis=1), -1)
