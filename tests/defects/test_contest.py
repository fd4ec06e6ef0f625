import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from tests.defects.fleet import ramp
from tests.defects.test_labels import examples
from udfs.defects import contest, members
from udfs.defects.events import Policy
from udfs.defects.examples import HOUR
from udfs.defects.learners import STRENGTHS, TREES, Plan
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
