"""Learning corrections from the manager's answers, and trying each on held-back cases first."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from udfs.repairs import NO_REPAIR
from udfs.repairs.cases import Cases
from udfs.repairs.corrections import Correction
from udfs.repairs.counts import profile
from udfs.repairs.fitting import MAX_VOCABULARY
from udfs.repairs.linear import Linear
from udfs.repairs.model import Recommender
from udfs.repairs.signs import sign_strengths
from udfs.repairs.stages import Stages

HABIT_VISITS = 40
"""However many past visits back a piece of advice, no more count against the manager."""
_FOLDS, _FLEXIBILITY, _QUIET_TIMES = 3, 1.0, 1000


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
    usual = quiet.take(np.arange(0, len(quiet), 1 + len(quiet) // _QUIET_TIMES))

    for advice in np.unique(of_lessons).tolist():
        answers = lessons.take(of_lessons == advice)
        overrules = ~answers.targets([advice])[:, 0]
        if not overrules.any():
            continue
        given = np.array(answers.actions)[answers.done[overrules].any(axis=0)]
        outcomes = [advice, *given.tolist()]
        if advice == NO_REPAIR:
            past = quiet.take(of_quiet == advice)
            is_since = np.zeros(len(past), bool)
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
        is_fresh = np.r_[np.ones(len(answers), bool), is_since]
        _try(taught, _together(answers, past, outcomes), weights, is_fresh, usual, earlier)
    return taught


def _together(answers: Cases, past: Cases, outcomes: list[str]) -> Cases:
    """Both, by outcome. The advice stands unless only a given action was right."""
    is_right = np.vstack([answers.targets(outcomes), past.targets(outcomes)])
    is_right[:, 0] |= ~is_right.any(axis=1)
    is_right[is_right[:, 0], 1:] = False
    windows = answers.windows.followed_by(past.windows)
    return Cases(windows, np.r_[answers.asset_id, past.asset_id], is_right, outcomes)


def _try(
    taught: Taught,
    cases: Cases,
    weights: np.ndarray,
    is_fresh: np.ndarray,
    quiet: Cases,
    incumbent: Correction | None,
) -> None:
    """Add the correction unless it does worse on held-back cases than leaving the advice alone.

    `is_fresh` marks the answers, and the visits since the first correction.
    """
    outcomes, vocabulary = list(cases.actions), cases.windows.vocabulary(MAX_VOCABULARY)
    features = profile(cases.windows, vocabulary)
    targets = cases.done * (weights / cases.done.sum(axis=1))[:, None]

    def by_shares(rows: np.ndarray, flexibility: float = 0) -> Correction:
        # Each outcome keeps its whole weight, so that a fold tips where the whole would.
        kept = targets[rows] * targets.sum(0) / np.maximum(targets[rows].sum(0), 1e-9)
        return Correction(outcomes, vocabulary, Linear.fit(features[rows], kept, flexibility))

    def by_alarms(rows: np.ndarray) -> Correction:
        return by_shares(rows, _FLEXIBILITY)

    def by_stages(rows: np.ndarray) -> Correction:
        # Older visits have the habit in them, which would blur two faults into one.
        fresh = cases.take(rows & is_fresh)
        signs = sign_strengths(fresh, quiet, vocabulary, outcomes)
        stages = Stages.fit(fresh.windows, fresh.done, quiet.windows, signs, vocabulary)
        return Correction(outcomes, vocabulary, stages)

    def errors(choices: np.ndarray) -> np.ndarray:
        return weights * ~(cases.done[np.arange(len(cases)), choices] & (choices >= 0))

    def held_back_errors(fit: Callable[[np.ndarray], Correction]) -> np.ndarray:
        fold, choices = np.arange(len(cases)) % _FOLDS, np.zeros(len(cases), int)
        for held in (fold == number for number in range(_FOLDS)):
            if held.any() and not held.all():
                choices[held] = fit(~held).choices(cases.windows.take(held), outcomes)
        return errors(choices)

    # The alarms decide only if they clearly tell the corrected cases from the others.
    fit: Callable[[np.ndarray], Correction] = by_shares
    with_it = overall = held_back_errors(by_shares)
    if (missed := held_back_errors(by_alarms)).sum() < overall.sum() / 2:
        fit, with_it = by_alarms, missed
    # Only the fresh cases can say whether stages tell them apart better.
    if outcomes[0] != NO_REPAIR and with_it[is_fresh].any():
        missed = held_back_errors(by_stages)
        if missed[is_fresh].sum() < with_it[is_fresh].sum():
            fit, with_it = by_stages, missed
    without_it = errors(np.zeros(len(cases), int))
    if with_it.sum() > without_it.sum():
        taught.refused.append(outcomes[0])
    elif fit is not by_shares or outcomes[0] != NO_REPAIR:
        taught.corrections.append(fit(np.ones(len(cases), bool)))
    serving = errors(incumbent.choices(cases.windows, outcomes)) if incumbent else without_it
    taught.weight += weights.sum()
    taught.errors += min(with_it.sum(), without_it.sum())
    taught.incumbent_errors += serving.sum()


def _following_visit(lessons: Cases, visits: Cases, horizon_hours: float) -> np.ndarray:
    """Per lesson, the asset's next visit if it comes within the horizon, or else -1."""
    wait = visits.at - lessons.at[:, None]
    follows = (lessons.asset_id[:, None] == visits.asset_id) & (wait >= -1)
    follows &= wait <= horizon_hours * 3600
    return np.where(follows.any(axis=1), follows.argmax(axis=1), -1)
