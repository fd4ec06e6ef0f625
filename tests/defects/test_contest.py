from dataclasses import replace

import numpy as np
import pytest
import xgboost
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from tests.defects.fleet import ramp
from tests.defects.test_labels import examples
from udfs.defects import contest, members
from udfs.defects.events import Policy
from udfs.defects.examples import HOUR
from udfs.defects.learners import STRENGTHS, TREES, Plan, TunedVote
from udfs.defects.members import Lesson
from udfs.defects.scorer import Scorer
from udfs.features import MEASURES
from udfs.payload import Payload

HOURS = 3000
DEFECTS = [[400, 1300, 2100], [700, 1600, 2500], [1000, 1900, 2800]]
PLAN = Plan(Policy(24 * HOUR, 6), 0, STRENGTHS[:2], TREES[:1])
VALUE, INDEX = len(MEASURES), MEASURES.index("mean_6h")


def fleet(seed=0, signal=1.0, column=VALUE, defects=DEFECTS):
    found = [(asset, hour, hour + 5, "leak") for asset in range(3) for hour in defects[asset]]
    inputs = np.random.default_rng(seed).normal(size=(3 * HOURS, 2 * len(MEASURES)))
    inputs[:, column] += signal * np.concatenate([ramp(HOURS, hours) for hours in defects])
    return examples(HOURS, found, lead=24, assets=3), inputs.astype(np.float32)


def hold(rows, inputs, setting="auto"):
    return contest.hold(rows, inputs, inputs, PLAN, setting)


@pytest.fixture(scope="module")
def won():
    return hold(*fleet())


def test_the_vote_serves_where_it_beats_the_baselines(won):
    assert won.scorer.algorithm == "vote"
    assert (won.replays["vote"].outcome.warning_hours >= 10).all()
    assert won.replays["vote"].outcome.false_warnings <= 1


def test_probabilities_come_true_at_the_true_class_ratio_on_new_data(won):
    rows, inputs = fleet(seed=1)
    probability = won.scorer.probability(inputs[rows.row])
    assert probability.mean() == pytest.approx(rows.is_positive.mean(), rel=0.2)
    is_likely = probability > 0.5
    assert probability[is_likely].mean() == pytest.approx(rows.is_positive[is_likely].mean(), 0.15)


def test_later_data_does_not_change_the_backtest_of_earlier_hours(won):
    rows, inputs = fleet()
    inputs[np.arange(len(inputs)) % HOURS >= 2200] *= -1
    before, after = won.replays["vote"], hold(rows, inputs).replays["vote"]
    is_early = before.examples.ts < 2200 * HOUR
    assert before.is_warning[is_early].any()
    np.testing.assert_array_equal(before.probability[is_early], after.probability[is_early])
    np.testing.assert_array_equal(before.is_warning[is_early], after.is_warning[is_early])


@pytest.mark.parametrize("seed", range(3))
def test_noise_gets_the_base_rate_which_never_warns(seed):
    rows, inputs = fleet(seed, signal=0)
    scorer = hold(rows, inputs).scorer
    assert (scorer.algorithm, scorer.threshold) == ("base_rate", None)
    assert scorer.probability(inputs[:2]) == pytest.approx(9 * 24 / len(rows))


def test_too_few_defects_get_the_index_alone():
    result = hold(*fleet(signal=-1, column=INDEX, defects=[[400], [1600], []]))
    assert (result.scorer.algorithm, result.replays) == ("index_alone", {})
    assert result.scorer.threshold is not None


def test_a_stored_scorer_gives_the_same_bits_in_any_batch(won):
    inputs = fleet()[1][300:420]
    stored = Scorer.from_payload(Payload.from_bytes(won.scorer.to_payload().to_bytes()))
    singly = np.concatenate([stored.probability(row[None]) for row in inputs])
    np.testing.assert_array_equal(singly, won.scorer.probability(inputs))


@pytest.mark.parametrize("tree", TREES[:2], ids=lambda tree: tree["method"])
def test_the_tuned_vote_equals_the_libraries_that_fitted_it(tree, monkeypatch):
    fitted = []

    def keeping(fit):
        return lambda *given, **named: fitted.append(fit(*given, **named)) or fitted[-1]

    monkeypatch.setattr(xgboost, "train", keeping(xgboost.train))
    for library in (LogisticRegression, RandomForestClassifier):
        monkeypatch.setattr(library, "fit", keeping(library.fit))
    rows, inputs = fleet()
    # With few distinct values, boosted trees split exactly on them, and a forest on the halves.
    inputs = inputs.round()
    inputs[np.random.default_rng(0).random(inputs.shape) < 0.1] = np.nan
    scorer = TunedVote(replace(PLAN, strengths=[1], trees=[tree]), len(inputs))(rows, inputs, None)
    scorer = Scorer.from_payload(Payload.from_bytes(scorer.to_payload().to_bytes()))

    asked = np.vstack([inputs[:1500], inputs[:1500] + 0.5])
    chosen, (line, trees) = asked[:, scorer.columns], fitted
    standard = np.nan_to_num((chosen - scorer.cautious.centre) / scorer.cautious.scale).clip(-6, 6)
    is_forest = tree["method"] == "forest"
    bold = trees.predict_proba(chosen)[:, 1] if is_forest else trees.inplace_predict(chosen)
    voted = (line.predict_proba(standard)[:, 1] + bold) / 2
    # They learned at odds of 1 to 3.
    odds = voted / (1 - voted) * 3 * rows.rate / (1 - rows.rate)
    np.testing.assert_allclose(scorer.probability(asked), odds / (1 + odds), rtol=1e-4)


def test_the_papers_vote_equals_scikit_learn():
    rows, inputs = fleet(defects=[[400], [1600], []])
    lesson = Lesson.of(rows, inputs, 0, rows.rate).using(np.array([VALUE]))
    standard = (lesson.inputs - lesson.centre) / lesson.scale
    weights = lesson.weights * len(rows) / lesson.weights.sum()
    line = LogisticRegression(C=100, tol=1e-8).fit(standard, lesson.labels, weights)
    forest = RandomForestClassifier(15, max_depth=12, max_features=0.363, random_state=0)
    forest.fit(lesson.inputs, lesson.labels, lesson.weights / lesson.weights.mean())
    expected = 2.5 * line.predict_proba(standard) + 8 * forest.predict_proba(lesson.inputs)

    scorer = hold(rows, inputs, "paper").scorer
    actual = scorer.probability(inputs[rows.row[members.thin(rows, 0)[0]]])
    np.testing.assert_allclose(actual, expected[:, 1] / 10.5, atol=2e-3)
    assert scorer.threshold == 0.2
