"""Choosing a recommender on validation data, measuring it on later data, and refitting it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from udfs.calibration import calibration_error
from udfs.repairs.cases import MOMENTS, Cases
from udfs.repairs.fitting import BASELINE, Recipe, calibrate, candidates, fit, learnable_actions
from udfs.repairs.model import Recommender
from udfs.repairs.network import SHAPES

MIN_VISITS = 10
NETWORK_MIN_VISITS = 150
"""With fewer to learn from, `auto` does not try a network."""
_MIN_DUEL_VISITS = 10


class Figure(NamedTuple):
    metric: str
    value: float
    baseline: str
    baseline_value: float
    split: str
    subject: str | None
    n: int


@dataclass(frozen=True)
class Outcome:
    model: Recommender
    algorithm: str
    figures: list[Figure]
    errors: dict[str, float]
    """The top-1 error of each algorithm in the test period."""


def train(visits: Cases, random_times: Cases, choice: str, recipe: Recipe) -> Outcome | None:
    """None if the older visits have no action that was done twice."""
    start_validation, start_test = np.quantile(visits.with_alarms().at, [0.6, 0.8])
    gap, unseen = recipe.horizon_hours * 3600, _unseen_assets(visits)

    def part(start: float, end: float) -> tuple[Cases, Cases]:
        def inside(cases: Cases, end: float) -> Cases:
            return cases.take(
                (cases.at >= start) & (cases.at < end) & ~np.isin(cases.asset_id, unseen)
            )

        # A random time's label looks ahead, so it keeps a gap to the next part.
        return inside(visits, end), inside(random_times, end - gap)

    learning, validation = part(-np.inf, start_validation - gap), part(start_validation, start_test)
    test, held_back = part(start_test, np.inf), part(start_validation, np.inf)
    if not learnable_actions(learning[0]) or not len(validation[0].with_alarms()):
        return None
    is_enough = len(learning[0]) >= NETWORK_MIN_VISITS or recipe.vectors
    shape = SHAPES.get("bilstm" if choice == "auto" and is_enough else choice)
    model = fit(*learning, shape, recipe)

    asked = recipe.moments(validation[0])
    scales = candidates(model, asked)
    losses = {
        name: _log_losses(replace(model, scales=s), asked).mean() for name, s in scales.items()
    }
    algorithm = min(losses, key=losses.__getitem__) if choice == "auto" else choice
    asked_later = recipe.moments(test[0])
    if not _beats_frequency(replace(model, scales=scales[algorithm]), asked_later):
        algorithm = BASELINE
    errors = {
        n: _error(replace(model, scales=s), asked_later)
        for n, s in scales.items()
        if len(asked_later)
    }
    model = calibrate(replace(model, scales=scales[algorithm]), *validation, recipe)

    figures = [
        Figure("log_loss", loss, BASELINE, losses[BASELINE], "validation", name, len(validation[0]))
        for name, loss in losses.items()
        if name != BASELINE
    ]
    figures += measure(model, *test, "time")
    theirs, their_times = (c.take(np.isin(c.asset_id, unseen)) for c in (visits, random_times))
    figures += measure(model, theirs, their_times, "unseen_assets")

    # The figures are taken, so all held-back cases may now calibrate, and all cases teach.
    model = replace(model, scales=candidates(model, recipe.moments(held_back[0]))[algorithm])
    model = calibrate(model, *held_back, recipe)
    final = refit(model, visits, random_times, recipe)
    return Outcome(final, algorithm, figures, errors)


def refit(model: Recommender, visits: Cases, random_times: Cases, recipe: Recipe) -> Recommender:
    """The model's choices and calibration, fitted to other cases."""
    shape = next((SHAPES[name] for name in model.scales if name in SHAPES), None)
    fitted = fit(visits, random_times, shape, recipe)
    quiet = fitted.assess_need(random_times.take(random_times.is_quiet).windows)
    in_budget = np.quantile(np.r_[0, quiet], 1 - recipe.false_advice_share, method="higher")
    return replace(
        fitted,
        scales=model.scales,
        threshold=max(model.threshold, float(in_budget)),
        action_calibration=model.action_calibration,
        need_calibration=model.need_calibration,
    )


def measure(model: Recommender, visits: Cases, random_times: Cases, split: str) -> Iterator[Figure]:
    """The action's baseline is the most frequent one. The advice's is any alarm in the last day."""
    recently = "any alarm in the last day"
    for hours in (1, 12) if len(visits) else ():
        asked, subject = visits.earlier(hours), f"{hours} h ahead"
        seen, done = model.assess(asked.windows), asked.targets(model.actions)
        order = np.argsort(-seen.shares, axis=1, kind="stable")
        usual = np.argsort(-np.array(model.frequencies), kind="stable")
        hits = np.take_along_axis(done, order, axis=1)
        said = model.action_calibration(seen.action_scores(seen.shares)).max(axis=1)
        usual_error = abs(done[:, usual[0]].mean() - model.frequencies[usual[0]])
        for name, value, baseline, baseline_value in (
            ("top_1_accuracy", hits[:, 0].mean(), BASELINE, done[:, usual[0]].mean()),
            (
                "top_3_accuracy",
                hits[:, :3].any(1).mean(),
                BASELINE,
                done[:, usual[:3]].any(1).mean(),
            ),
            ("calibration_error", calibration_error(said, hits[:, 0]), BASELINE, usual_error),
            ("advised_before_visits", seen.is_advised.mean(), recently, _alarmed(asked)),
        ):
            yield Figure(name, value, baseline, baseline_value, split, subject, len(asked))
    quiet = random_times.take(random_times.is_quiet)
    if len(quiet):
        advised = replace(model, scales={}).assess(quiet.windows).is_advised.mean()
        yield Figure(
            "advised_on_quiet_days", advised, recently, _alarmed(quiet), split, None, len(quiet)
        )


def duel(
    challenger: Recommender,
    incumbent: Recommender,
    since: float,
    visits: Cases,
    random_times: Cases,
    recipe: Recipe,
) -> tuple[float, float] | None:
    """Both top-1 errors on visits after `since` that neither has seen.

    Where there are enough, the challenger may learn from the earlier half.
    """
    recent = visits.with_alarms().at
    recent = recent[recent > since]
    if not len(recent):
        return None
    cut = np.median(recent) if len(recent) >= 2 * _MIN_DUEL_VISITS else recent.min()
    before = [c.take(c.at < cut - recipe.horizon_hours * 3600) for c in (visits, random_times)]
    asked = recipe.moments(visits.take(visits.at >= cut))
    if not learnable_actions(before[0]) or not len(asked):
        return None
    trial = refit(challenger, before[0], before[1], recipe)
    return _error(trial, asked), _error(incumbent, asked)


def _unseen_assets(visits: Cases) -> np.ndarray:
    """Every eighth asset is kept out of the backtest's training, where enough are left."""
    assets = np.unique(visits.asset_id)
    return assets[3::8] if len(visits) >= 50 else assets[:0]


def _log_losses(model: Recommender, asked: Cases) -> np.ndarray:
    right = (model.assess(asked.windows).shares * asked.targets(model.actions)).sum(axis=1)
    return -np.log(np.maximum(right, 1e-3))


def _error(model: Recommender, asked: Cases) -> float:
    first = model.assess(asked.windows).shares.argmax(axis=1)
    return float(1 - asked.targets(model.actions)[np.arange(len(asked)), first].mean())


def _beats_frequency(model: Recommender, asked: Cases) -> bool:
    """By a standard error, or pure noise would win every other time."""
    if not len(asked):
        return True
    gains = _log_losses(replace(model, scales={}), asked) - _log_losses(model, asked)
    return bool(gains.mean() > gains.std() / np.sqrt(len(asked) / MOMENTS))


def _alarmed(cases: Cases) -> float:
    return float((cases.windows.keep(cases.windows.age <= 24).sizes > 0).mean())
