import numpy as np
import pytest

from udfs.calibration import Platt, Temperature, calibration_error, sigmoid, softmax

RANDOM = np.random.default_rng(0)
SCORES = RANDOM.normal(size=40_000)
LABELS = RANDOM.random(len(SCORES)) < sigmoid(2 * SCORES - 4)


def test_platt_recovers_the_true_line_also_from_a_weighted_sample():
    kept = LABELS | (np.arange(len(LABELS)) % 5 == 0)
    weights = np.where(LABELS, 1, 5)[kept]
    for fitted in Platt.fit(SCORES, LABELS), Platt.fit(SCORES[kept], LABELS[kept], weights):
        assert (fitted.slope, fitted.intercept) == pytest.approx((2, -4), abs=0.12)


def test_four_rows_give_no_certainty_and_bad_scores_keep_their_order():
    scores, labels = np.array([-9.0, -9, 9, 9]), np.array([0, 0, 1, 1])
    assert Platt.fit(scores, labels)(scores) == pytest.approx([0.25, 0.25, 0.75, 0.75], abs=1e-3)
    assert Platt.fit(-scores, labels).slope > 0


def test_temperature_undoes_overconfidence():
    logits = np.random.default_rng(1).normal(size=(8000, 4))
    draws = np.random.default_rng(2).random((8000, 1))
    labels = (softmax(logits).cumsum(axis=1) < draws).sum(axis=1)
    assert Temperature.fit(3 * logits, labels).temperature == pytest.approx(3, rel=0.06)


def test_calibration_error_by_hand():
    said, happened = np.array([0.2, 0.2, 0.9, 0.9]), np.array([0, 1, 1, 1])
    assert calibration_error(said, happened) == pytest.approx((0.3 + 0.1) / 2)
