"""Fitting a recommender to some cases, and calibrating it on others."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np
from scipy.sparse import vstack

from udfs.calibration import Platt, Temperature
from udfs.repairs.cases import MOMENTS, Cases, moments
from udfs.repairs.counts import count_features
from udfs.repairs.linear import Linear
from udfs.repairs.model import Recommender
from udfs.repairs.network import Shape
from udfs.repairs.precedents import Precedents
from udfs.repairs.signs import sign_strengths
from udfs.repairs.stages import Stages

MAX_VOCABULARY, MAX_ACTIONS = 1000, 150
BASELINE = "most frequent action"
NEVER = 1.0
"""A threshold that nothing passes."""


@dataclass(frozen=True)
class Recipe:
    horizon_hours: float
    false_advice_share: float
    max_unknown_share: float
    seed: int
    descriptions: Mapping[str, str] = field(default_factory=dict)
    vectors: Mapping[str, np.ndarray] = field(default_factory=dict)

    def moments(self, visits: Cases) -> Cases:
        return moments(visits, self.horizon_hours, np.random.default_rng(self.seed))


def learnable_actions(visits: Cases) -> list[str]:
    """Those done at least twice after alarms, by name."""
    counts = visits.with_alarms().done.sum(axis=0)
    frequent = np.argsort(-counts, kind="stable")[:MAX_ACTIONS]
    return sorted(visits.actions[action] for action in frequent if counts[action] >= 2)


def fit(visits: Cases, random_times: Cases, shape: Shape | None, recipe: Recipe) -> Recommender:
    """An uncalibrated recommender, with a network of that shape if one is given."""
    actions, asked = learnable_actions(visits), recipe.moments(visits)
    all_quiet = random_times.take(random_times.is_quiet)
    quiet = all_quiet.with_alarms()
    vocabulary = sorted(
        {*visits.windows.vocabulary(MAX_VOCABULARY), *quiet.windows.vocabulary(MAX_VOCABULARY // 4)}
    )
    asset_types = np.unique(visits.windows.asset_type).tolist()
    before_visit, in_quiet = (
        count_features(cases.windows, vocabulary, asset_types) for cases in (asked, quiet)
    )

    # The penalty keeps its weight against the data, so that a calibration suits a refit too.
    flexibility = 400 / len(visits)
    # A visit is seen at four moments, and counts once however many actions it has.
    sizes = asked.done.sum(axis=1, keepdims=True)
    needs = np.repeat([[0, 1 / MOMENTS], [1, 0]], [len(asked), len(quiet)], axis=0)
    counts = visits.targets(actions).sum(axis=0)
    alarmed = visits.with_alarms()
    signs = sign_strengths(alarmed, all_quiet, vocabulary, actions)
    model = Recommender(
        vocabulary,
        {name: recipe.descriptions[name] for name in vocabulary if name in recipe.descriptions},
        asset_types,
        actions,
        (counts / counts.sum()).tolist(),
        recipe.horizon_hours,
        recipe.max_unknown_share,
        ranking=Linear.fit(before_visit, asked.targets(actions) / sizes / MOMENTS, flexibility),
        several=Linear.fit(before_visit, np.c_[sizes == 1, sizes > 1] / MOMENTS, flexibility),
        need=Linear.fit(vstack([before_visit, in_quiet], "csr"), needs, 3 * flexibility),
        precedents=Precedents.of(alarmed, signs > 0, vocabulary, actions),
        stages=Stages.fit(
            alarmed.windows, alarmed.targets(actions), quiet.windows, signs, vocabulary
        ),
    )
    if shape is None:
        return model
    from udfs.repairs.lstm import fit_network

    network = fit_network(
        shape, visits, vocabulary, actions, recipe.vectors, recipe.horizon_hours, recipe.seed
    )
    return replace(model, network=network)


def candidates(model: Recommender, asked: Cases) -> dict[str, dict[str, float]]:
    """The `scales` of each ranker and each blend, with the temperature that suits these cases."""
    rows, labels = np.nonzero(asked.targets(model.actions))

    def sharpness(logits: np.ndarray) -> float:
        return 1 / Temperature.fit(logits[rows], labels).temperature

    logits = {name: model.logits(name, asked.windows) for name in model.rankers}
    alone = {name: sharpness(logits[name]) for name in logits}
    scales: dict[str, dict[str, float]] = {BASELINE: {}}
    for size in range(1, len(logits) + 1):
        for names in combinations(logits, size):
            together = sharpness(np.sum([alone[name] * logits[name] for name in names], axis=0))
            scales[" + ".join(names)] = {name: together * alone[name] for name in names}
    return scales


def calibrate(
    model: Recommender, visits: Cases, random_times: Cases, recipe: Recipe
) -> Recommender:
    """Set the probabilities and the threshold on cases that the model did not learn from."""
    asked = recipe.moments(visits)
    seen, need = model.assess(asked.windows), model.assess_need(random_times.windows)
    first = np.argsort(-seen.shares, axis=1)[:, :3]
    scores, hits = (
        np.take_along_axis(matrix, first, axis=1).ravel()
        for matrix in (seen.action_scores(seen.shares), asked.targets(model.actions))
    )
    in_quiet = need[random_times.is_quiet]
    bar = threshold(seen.need, in_quiet, recipe.false_advice_share)
    # Some moments are picked for their fresh alarms, which would make mere noise look like a sign.
    caught = (model.assess_need(visits.earlier(1).windows) > bar).mean()
    is_useful = _is_worth_giving(caught, (in_quiet > bar).sum() / max(len(in_quiet), 1))
    return replace(
        model,
        action_calibration=Platt.fit(scores, hits, np.full(len(hits), 1 / MOMENTS)),
        need_calibration=Platt.fit(need, ~random_times.is_quiet),
        threshold=bar if is_useful else NEVER,
    )


def threshold(before_visits: np.ndarray, in_quiet: np.ndarray, budget: float) -> float:
    """The one within the budget that most exceeds its false advice with visits caught.

    It does not spend the budget where that would catch no more.
    """
    scores = np.unique(np.r_[0, before_visits, in_quiet])
    between = (scores[1:] + scores[:-1]) / 2
    caught, false = (
        (len(group) - np.searchsorted(np.sort(group), between)) / max(len(group), 1)
        for group in (before_visits, in_quiet)
    )
    gains = np.where((false <= budget) & _is_worth_giving(caught, false), caught - false, 0)
    return float(between[gains.argmax()]) if gains.any() else NEVER


def _is_worth_giving(caught: np.ndarray, false: np.ndarray) -> np.ndarray:
    """Advice is not, if it is hardly likelier before a visit than on any other day."""
    return caught >= 2 * false + 0.05
