from dataclasses import replace

import numpy as np
import pytest
import xgboost as xgb
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier, RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor

from udfs.payload import Payload
from udfs.trees.convert import from_sklearn, from_xgboost
from udfs.trees.forest import Forest

RANDOM = np.random.default_rng(0)
ROWS = RANDOM.normal(size=(600, 5)).astype(np.float32)
ROWS[:, 4] = RANDOM.integers(0, 4, 600)
SIGNAL = ROWS[:, 0] + ROWS[:, 1] * ROWS[:, 2] + ROWS[:, 4] / 2 + RANDOM.normal(size=600) / 2
ROWS[:, :2][RANDOM.random((600, 2)) < 0.15] = np.nan
ROWS[SIGNAL > 2.5, 3] = np.nan  # a split that parts the missing from all others
CLASSES = np.digitize(SIGNAL, [0, 1.5])


def awkward_rows(forest):
    """Training rows, and rows on, just above and just below thresholds, or missing."""
    random = np.random.default_rng(1)
    made = np.empty((900, 5), np.float32)
    for feature in range(5):
        edges = forest.threshold[(forest.lane // 2 == feature) & (np.abs(forest.threshold) < 1e30)]
        beside = [np.nextafter(edges, np.float32(side)) for side in (-np.inf, np.inf)]
        made[:, feature] = random.choice(np.concatenate([edges, *beside, [0]]), len(made))
    made[random.random(made.shape) < 0.1] = np.nan
    return np.vstack([ROWS, made])


def stored(forest):
    return Forest.from_payload(Payload.from_bytes(forest.to_payload().to_bytes()))


@pytest.mark.parametrize(
    ("parameters", "labels", "rounds"),
    [
        ({"objective": "binary:logistic"}, SIGNAL > 1.5, 20),
        ({"objective": "binary:logistic", "tree_method": "exact", "gamma": 3}, SIGNAL > 1.5, 9),
        ({"objective": "binary:logistic", "num_parallel_tree": 9, "subsample": 0.6}, SIGNAL > 1, 1),
        ({"objective": "multi:softprob", "num_class": 3}, CLASSES, 8),
        ({"objective": "multi:softprob", "num_class": 3, "num_parallel_tree": 4}, CLASSES, 2),
        ({"objective": "reg:squarederror", "grow_policy": "lossguide"}, SIGNAL, 10),
        ({"objective": "reg:squarederror"}, np.column_stack([SIGNAL, CLASSES]), 5),
        ({"objective": "reg:quantileerror", "quantile_alpha": [0.1, 0.5, 0.9]}, SIGNAL, 10),
        ({"objective": "count:poisson"}, CLASSES, 10),
        ({"objective": "survival:aft"}, np.exp(SIGNAL), 10),
        ({"objective": "binary:logistic", "min_child_weight": 1e6}, SIGNAL > 1, 2),
    ],
)
def test_equals_xgboost(parameters, labels, rounds):
    data = xgb.DMatrix(ROWS, labels)
    if parameters["objective"] == "survival:aft":
        data.set_info(label_lower_bound=labels, label_upper_bound=np.where(CLASSES, labels, np.inf))
    booster = xgb.train(parameters | {"nthread": 1}, data, rounds)
    forest = stored(from_xgboost(booster))
    rows = awkward_rows(forest)
    expected = booster.predict(xgb.DMatrix(rows))
    np.testing.assert_allclose(forest.predict(rows), expected, rtol=1e-5, atol=1e-5)


def test_an_estimator_stops_at_its_best_iteration():
    model = xgb.XGBClassifier(n_estimators=60, early_stopping_rounds=5, n_jobs=1)
    model.fit(ROWS[:400], SIGNAL[:400] > 1, eval_set=[(ROWS[400:], SIGNAL[400:] > 1)], verbose=0)
    expected = model.predict_proba(ROWS)[:, 1]
    np.testing.assert_allclose(from_xgboost(model).predict(ROWS), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("model", "labels", "expected"),
    [
        (RandomForestClassifier(8), SIGNAL > 2.5, lambda m, rows: m.predict_proba(rows)[:, 1]),
        (RandomForestClassifier(8, class_weight="balanced"), CLASSES, "predict_proba"),
        (ExtraTreesClassifier(8, max_depth=6), CLASSES, "predict_proba"),
        (RandomForestRegressor(8), SIGNAL, "predict"),
        (DecisionTreeRegressor(), np.column_stack([SIGNAL, CLASSES]), "predict"),
    ],
)
def test_equals_scikit_learn(model, labels, expected):
    forest = stored(from_sklearn(model.set_params(random_state=0).fit(ROWS, labels)))
    rows = awkward_rows(forest)
    wanted = expected(model, rows) if callable(expected) else getattr(model, expected)(rows)
    np.testing.assert_allclose(forest.predict(rows), wanted, atol=1e-12)


def test_contributions_equal_xgboosts_path_contributions():
    parameters = {"objective": "multi:softprob", "num_class": 3, "nthread": 1}
    booster = xgb.train(parameters, xgb.DMatrix(ROWS, CLASSES), 6)
    expected = booster.predict(xgb.DMatrix(ROWS), pred_contribs=True, approx_contribs=True)
    for output in range(3):
        found = from_xgboost(booster).contributions(ROWS, output)
        np.testing.assert_allclose(found, expected[:, output, :-1], atol=1e-5)


def test_contributions_add_up_to_the_distance_from_the_average_row():
    model = RandomForestClassifier(5, bootstrap=False, random_state=0).fit(ROWS, CLASSES)
    total = from_sklearn(model).contributions(ROWS, 2).sum(axis=1)
    np.testing.assert_allclose(
        total + np.mean(CLASSES == 2), model.predict_proba(ROWS)[:, 2], 0, 1e-9
    )


def test_infinite_values_are_extremes_and_no_rows_give_no_predictions():
    forest = from_sklearn(RandomForestRegressor(4, random_state=0).fit(ROWS, SIGNAL))
    signs = np.array([[1.0] * 5, [-1.0] * 5])
    assert forest.predict(signs * np.inf).tolist() == forest.predict(signs * 1e6).tolist()
    assert forest.predict(ROWS[:0]).shape == (0,)


def test_refuses_what_would_read_outside_its_arrays():
    forest = from_sklearn(DecisionTreeRegressor(max_depth=2).fit(ROWS, SIGNAL))
    with pytest.raises(ValueError, match="5 features"):
        forest.predict(ROWS[:, :3])
    with pytest.raises(ValueError, match="do not fit"):
        replace(forest, left=forest.left + 5)
