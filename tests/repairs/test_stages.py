"""The hidden Markov model of a fault's stages."""

from dataclasses import replace
from itertools import product

import numpy as np

from tests.repairs.test_models import ALARMS, windows
from udfs.repairs.advice import Adviser
from udfs.repairs.cases import Cases
from udfs.repairs.fitting import Recipe, fit
from udfs.repairs.stages import STAGES, Stages
from udfs.repairs.teaching import teach

QUIET = windows([[(10, "d"), (400, "a")]] * 5)


def fitted(rows, kinds, signs=(1, 1, 0, 0)):
    done = np.eye(max(kinds) + 1, dtype=bool)[kinds]
    strengths = np.tile(np.array(signs, float), (done.shape[1], 1))
    return Stages.fit(windows(rows), done, QUIET, strengths, ALARMS)


def cascade(rng, first, second, hours):
    """`second` joins `first` after about so many hours, and both recur until now."""
    lasts = rng.uniform(15, 25)
    began = lasts + hours * rng.uniform(0.8, 1.2)
    alarms = [(age, first) for age in (began, *rng.uniform(0, began, int(began / 6)))]
    alarms += [(age, second) for age in (lasts, *rng.uniform(0, lasts, 3))]
    return sorted([*alarms, (rng.uniform(0, 200), "d")])


def test_it_reads_order_and_pace_from_ten_examples_of_each():
    rng, kinds = np.random.default_rng(0), np.arange(30) % 3
    patterns = [("a", "b", 10), ("b", "a", 10), ("a", "b", 90)]
    seen, new = ([cascade(rng, *patterns[kind]) for kind in kinds] for _ in range(2))
    model = Stages.from_payload(fitted(seen, kinds).to_payload())
    assert (model.logits(windows(new), ALARMS).argmax(axis=1) == kinds).mean() >= 0.9


def test_the_odds_equal_a_sum_over_every_path():
    rng = np.random.default_rng(1)
    usual, endings = np.array([0.01, 0.02, 0.03]), rng.uniform(1, 9, (2, STAGES))
    rates = np.triu(rng.uniform(0.03, 0.1, (3, STAGES, STAGES)))
    rates[:, 0, 0] = usual
    model = Stages(np.array([0, 0, 1]), np.array([0, 1, 1]), usual, rates, endings)

    def odds(action, signs, waits):
        mine, total = model.action == action, 0
        excess = rates[mine].sum(axis=(0, 2)) - usual[mine].sum()
        for path in product(range(STAGES), repeat=len(signs)):
            moves = rates[signs, (0, *path[:-1]), path] / usual[signs]
            missed = sum(excess[stage] * w for stage, w in zip(path, waits, strict=True) if stage)
            total += moves.prod() * np.exp(-missed) * endings[action, path[-1]]
        return total

    rows = [[(1, "c")], [(2, "b"), (3, "c"), (4, "new"), (5, "a"), (9, "b")]]
    expected = np.sqrt([endings[:, 0], [odds(0, [1, 0, 1], [4, 3, 2]), odds(1, [2, 2], [7, 2])]])
    expected = expected / expected.sum(axis=1, keepdims=True) + 0.003
    np.testing.assert_allclose(np.exp(model.logits(windows(rows), ALARMS)), expected)


def test_floods_and_long_silences_stay_finite():
    floods = [
        [(age + n / 3600, alarm) for n in range(400)] for age, alarm in product((0, 8e4), "ab")
    ]
    rows = [*floods, floods[0][:50] + floods[3], []]
    assert np.isfinite(fitted(rows, [0, 1] * 3).logits(windows(rows), ALARMS)).all()


def test_without_signs_the_most_frequent_action_leads():
    rows = [[(1, "a")], [(1, "b")], [(1, "b")]]
    model = fitted(rows, [0, 1, 1], signs=(0, 0, 0, 0))
    assert model.logits(windows(rows), ALARMS).argmax(axis=1).tolist() == [1, 1, 1]


def test_corrections_part_two_faults_that_differ_only_in_order():
    """Crews oiled for both. Since the manager first objected, they have oiled only for one."""
    rng, actions = np.random.default_rng(2), ["Oil", "Replace"]

    def cases(orders, done, first_day):
        rows = windows([cascade(rng, *order, 10) for order in orders])
        days = first_day + np.arange(len(orders))
        done = np.tile([action == done for action in actions], (len(orders), 1))
        return Cases(replace(rows, at=86_400.0 * days), days.astype(str), done, actions)

    visits, lessons = (
        cases(["ab", "ba"] * 30 + ["ab"] * 15, "Oil", 0),
        cases(["ba"] * 15, "Replace", 59.5),
    )
    quiet = Cases(QUIET, np.full(len(QUIET), "q"), np.zeros((len(QUIET), 2), bool), actions)
    model = fit(visits, quiet, None, Recipe(72, 0.04, 0.5, seed=0))
    taught = teach(model, lessons, lessons.at, visits, quiet, 5)
    adviser = Adviser.from_payload(Adviser(model, tuple(taught.corrections)).to_payload())
    advice = adviser.assess(cases(["ab", "ba"] * 20, "Oil", 99).windows, actions).advice
    assert (advice == [0, 1] * 20).mean() >= 0.9
