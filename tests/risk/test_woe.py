"""WOE against hand-worked values and two independent libraries, on the same folds."""

import ibis
import numpy as np
import polars as pl
import pytest
from category_encoders import WOEEncoder
from scipy.special import logit
from sklearn.preprocessing import TargetEncoder

from udfs.risk.evidence import FIRST_LEVEL, FOLDS, NO_DEFECT, NO_LEVEL
from warehouse.risk import woe

RANDOM = np.random.default_rng(0)
X = RANDOM.integers(0, [4, 7], (6000, 2))
FOLD = RANDOM.integers(FOLDS, size=len(X))
OUTCOME = np.where(
    RANDOM.random(len(X)) < 0.1 + 0.05 * X[:, 0], RANDOM.integers(NO_LEVEL, 5, len(X)), NO_DEFECT
)
STARTS = [0, 4]


def weights(values, outcome, fold, starts, levels, smoothing):
    columns = {f"x{k}": column for k, column in enumerate(np.transpose(values))}
    cases = pl.DataFrame(columns | {"outcome": outcome, "fold": fold}).with_columns(snapshot=0)
    counts = woe.count(ibis.memtable(cases), list(columns), starts)
    rows = woe.weigh(counts, len(columns), levels, smoothing)
    return pl.DataFrame(ibis.duckdb.connect().to_pyarrow(rows))


def looked_up(rows, target, left_out):
    by_code = rows.filter(target=target, left_out=left_out).sort("code")["woe"].to_numpy()
    return by_code[X + STARTS]


def training_side(target, left_out):
    is_used = (left_out != FOLD) & ((OUTCOME >= FIRST_LEVEL) | (target == 0))
    is_event = FIRST_LEVEL + target - 1 == OUTCOME if target else OUTCOME != NO_DEFECT
    return X[is_used], is_event[is_used].astype(int)


def test_without_smoothing_it_equals_category_encoders():
    rows = weights(X, OUTCOME, FOLD, STARTS, 3, 1e-12)
    for target, left_out in np.ndindex(4, FOLDS + 1):
        encoder = WOEEncoder(cols=[0, 1], regularization=0).fit(*training_side(target, left_out))
        np.testing.assert_allclose(looked_up(rows, target, left_out), encoder.transform(X), 0, 1e-9)


def test_with_smoothing_it_equals_scikit_learns_target_encoding_in_log_odds():
    rows = weights(X, OUTCOME, FOLD, STARTS, 3, 5)
    for target, left_out in np.ndindex(4, FOLDS + 1):
        values, labels = training_side(target, left_out)
        rate = labels.mean()
        encoder = TargetEncoder(smooth=5 / min(rate, 1 - rate)).fit(values, labels)
        expected = logit(encoder.transform(X)) - logit(rate)
        np.testing.assert_allclose(looked_up(rows, target, left_out), expected, 0, 1e-9)


def test_hand_worked_values_with_an_empty_cell():
    # Bin 0 has all 4 defects and 6 of the 16 others. Smoothing adds 1/4 to each share.
    values, outcome = [[0]] * 10 + [[1]] * 10, [NO_LEVEL] * 4 + [NO_DEFECT] * 16
    rows = weights(values, outcome, [0] * 20, [0], 0, 1).filter(left_out=FOLDS).sort("code")
    assert rows.select("n", "events").rows() == [(10, 4), (10, 0)]
    assert rows["woe"].to_list() == pytest.approx([np.log(2), np.log(2 / 7)])
    assert rows["information"].sum() == pytest.approx(0.625 * np.log(7))
