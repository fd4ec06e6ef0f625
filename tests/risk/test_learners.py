"""Every learner, served through the one SQL function, against the library that trained it."""

from dataclasses import replace

import duckdb
import numpy as np
import pyarrow as pa
import pytest
import xgboost
from scipy.special import expit, logit
from sklearn.ensemble import RandomForestClassifier

from udfs import functions
from udfs.risk import fitting, learners, measures, search
from udfs.risk.evidence import DEFECT, FIRST_VALUE, FOLDS, Cases, Evidence
from udfs.risk.fitting import Recipe
from udfs.risk.model import RiskModel
from udfs.risk.reasons import NOTHING, Reasons

RANDOM = np.random.default_rng(0)
N, FEATURES, WIDTH = 1200, 4, 7
BINS = RANDOM.integers(FIRST_VALUE, WIDTH, (N, FEATURES))
EFFECTS = np.outer([1, 0.7, 0.5, 0], [0, 0, -1.2, -0.5, 0, 0.5, 1.2])
TRUTH = expit(EFFECTS[np.arange(FEATURES), BINS].sum(axis=1) - 2.3)
LABELS = RANDOM.random(N) < TRUTH
CASES = Cases(BINS, LABELS.astype(int), np.arange(N) % FOLDS, np.ones(N))
STARTS = np.arange(FEATURES + 1) * WIDTH
CODES = BINS + STARTS[:-1]
EVIDENCE = Evidence(
    STARTS,
    np.array([False, True, False, True]),
    np.bincount(CODES.ravel()),
    np.bincount(CODES[LABELS].ravel()),
    np.tile(EFFECTS.ravel(), (1, FOLDS + 1, 1)).astype(np.float32),
)


def through_sql(classifier, bins):
    reasons = Reasons([None] * STARTS[-1], STARTS[:-1].tolist(), list(range(FEATURES)))
    stored = RiskModel([{}] * FEATURES, classifier, {}, reasons).to_payload().to_bytes()
    with duckdb.connect() as connection:
        functions.register(connection, functions.scorers(lambda version: stored))
        connection.register("fleet", pa.table({"bins": bins.tolist()}))
        query = """SELECT risk_probability('v', bins::USMALLINT[]) AS p,
                          risk_reasons('v', bins::USMALLINT[]) AS why FROM fleet"""
        said = connection.sql(query).fetchnumpy()
    assert set(said["why"]) == {NOTHING}
    return said["p"]


def library_margin(model, rows, algorithm):
    if isinstance(model, xgboost.Booster):
        said = model.inplace_predict(rows, predict_type="margin").astype(float)
    elif algorithm in ("linear", "svm"):
        said = model.decision_function(rows.astype(float))
    else:
        said = model.predict_proba(rows.astype(float))[:, 1]
    if algorithm in ("forest", "paper_forest"):
        return logit(said.clip(1e-3, 1 - 1e-3))
    return logit(said) if algorithm == "mlp" else said


@pytest.mark.parametrize(
    ("encoding", "balancing"), [("woe", "none"), ("one_hot", "smote"), ("woe", "weights")]
)
@pytest.mark.parametrize("algorithm", learners.LEARNERS)
def test_the_udf_equals_the_library(monkeypatch, algorithm, encoding, balancing):
    trained = []
    monkeypatch.setattr(fitting, "compact", lambda m: trained.append(m) or learners.compact(m))
    recipe = Recipe(algorithm, encoding, balancing, forest_trees=(15, 15), is_trial=True)
    classifier = fitting.fit(EVIDENCE, CASES, DEFECT, recipe)
    [(encode, _)] = classifier.members
    bins = np.vstack([BINS, RANDOM.integers(WIDTH, size=(200, FEATURES))])  # missing and unseen too

    said = through_sql(classifier, bins)
    expected = classifier.platt(library_margin(trained[-1], encode(bins), algorithm))
    np.testing.assert_allclose(said, expected, atol=1e-4)
    # Balancing inflates a learner's scores, and calibration must undo it.
    assert said[:N:FOLDS].mean() == pytest.approx(LABELS[::FOLDS].mean(), abs=0.01)
    assert np.corrcoef(said[:N], TRUTH)[0, 1] > 0.5


def test_smote_balances_the_classes_with_values_that_real_cases_have():
    [task] = fitting.paper_tasks(EVIDENCE, CASES, [DEFECT], Recipe())
    balanced = task.balanced("smote")
    assert balanced.labels.mean() == 0.5
    assert set(balanced.rows[:, 0]) == set(task.rows[:, 0])
    np.testing.assert_array_equal(balanced.rows[:N], task.rows)


def test_the_same_seed_gives_the_same_model():
    first, second = (
        fitting.fit(EVIDENCE, CASES, DEFECT, Recipe(budget_seconds=0)).to_payload().to_bytes()
        for _ in range(2)
    )
    assert first == second


def test_auto_takes_a_clearly_better_learner_if_the_budget_reaches_it(monkeypatch):
    def blind(fit):
        return lambda task: fit(replace(task, rows=np.zeros_like(task.rows)))

    for name in ("linear", "xgboost"):
        learner = learners.LEARNERS[name]
        monkeypatch.setitem(learners.LEARNERS, name, replace(learner, fit=blind(learner.fit)))
    poor, rich = (
        fitting.fit(EVIDENCE, CASES, DEFECT, Recipe(budget_seconds=seconds, is_trial=True))
        for seconds in (0, 3)
    )
    assert poor.algorithm == "blend"
    assert rich.algorithm in ("forest", "svm", "mlp")


def test_reasons_name_each_topic_once_and_only_where_model_and_counts_agree():
    phrases = [None, "old", None, "built early", None, "maker X", None, "site Y", None, "oil"]
    reasons = Reasons(phrases, [0, 2, 4, 6, 8], [0, 0, 2, 3, 4])
    bins = np.array([[1, 1, 1, 1, 1], [1, 1, 0, 1, 1], [1, 1, 1, 1, 1]])
    moved = np.array([[0.3, 0.3, 0.9, 0.5, 0.4], [-0.1, 0.8, 2, -1, 0.1], [-1.0] * 5])
    assert reasons(bins, moved).to_pylist() == ["maker X; old; site Y", "built early", NOTHING]


def test_tied_assets_share_their_defects_in_the_gains():
    found = measures.gains(np.array([0.9, 0.5, 0.5, 0.1]), np.array([True, False, True, False]))
    assert found[[24, 49, 74, 99]] == pytest.approx([0.5, 0.75, 1, 1])


def test_the_out_of_bag_curve_equals_scikit_learns():
    [task] = fitting.paper_tasks(EVIDENCE, CASES, [DEFECT], Recipe())
    curve = search.out_of_bag(replace(task, forest_size=(40, 2)))
    forest = RandomForestClassifier(30, max_features=2, oob_score=True, random_state=0)
    expected = forest.fit(task.rows, task.labels).oob_decision_function_[:, 1]
    np.testing.assert_allclose(curve[2], expected)


def test_the_search_chooses_the_fewest_trees_near_the_best():
    points = search.search(fitting.paper_tasks(EVIDENCE, CASES, [DEFECT], Recipe()), 30)
    assert {point.features for point in points if point.stage == "curve"} == {2, FEATURES}
    assert sum(point.stage == "random" for point in points) == 3
    grid = [point for point in points if point.stage == "grid"]
    [chosen] = (point for point in points if point.is_chosen)
    near = [point for point in grid if point.oob_brier <= 1.01 * min(p.oob_brier for p in grid)]
    assert chosen in near
    assert chosen.trees == min(point.trees for point in near)
