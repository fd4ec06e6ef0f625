from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from udfs.networks.training import reproducible, weights_of
from udfs.remaining import training
from udfs.remaining.censored import Spread
from udfs.remaining.defect import forward
from udfs.remaining.networks import Committee
from udfs.remaining.trials import Rows, Trial

MAX_HOURS = 720


@given(st.lists(st.tuples(st.integers(1, 9), st.booleans()), min_size=1, max_size=30))
def test_kaplan_meier_equals_scipy(cases):
    values, is_seen = (np.array(column) for column in zip(*cases, strict=True))
    theirs = stats.ecdf(stats.CensoredData.right_censored(values, ~is_seen)).cdf
    places = np.arange(10) + 0.5
    ours = Spread.of(values, is_seen).share_below(places)
    assert ours == pytest.approx(theirs.evaluate(places))


def test_a_quantile_that_too_few_cases_reached_is_infinite():
    spread = Spread.of(np.array([1.0, 2, 3, 4]), np.array([True, True, False, False]))
    assert (spread.quantile(0.1), spread.quantile(0.4), spread.quantile(0.9)) == (1, 2, np.inf)


def test_scoring_equals_the_prediction_of_torch():
    with reproducible(0):
        committee, inputs = Committee(3, 7, 5.0), torch.randn(20, 7)
        for parameter in committee.parameters():
            torch.nn.init.normal_(parameter)
    expected = committee(inputs).mean(dim=0).detach()
    np.testing.assert_allclose(forward(weights_of(committee), inputs.numpy()), expected, atol=1e-5)


def lives(count=4000):
    """Hours around 100 × e^wear, of which over half were not watched to their end."""
    chance = np.random.default_rng(0)
    inputs = chance.normal(size=(count, 9))
    took = 100 * np.exp(0.5 * inputs[:, 4] + 0.2 * chance.logistic(size=count))
    watched = chance.uniform(1, 200, count)
    places = np.arange(count)
    rows = Rows(
        inputs,
        places * 3600.0,
        np.minimum(took, watched),
        took <= watched,
        np.ones(count),
        places % 4,
    )
    return rows, took


@pytest.fixture(scope="module")
def candidate():
    return training.fit(lives()[0], ["wear"], 1000, 3000 * 3600, MAX_HOURS, 0)


def test_lives_that_were_cut_short_do_not_shorten_the_estimate(candidate):
    rows, took = lives()
    assert rows.is_defect.mean() < 0.5
    assert np.median(rows.hours[rows.is_defect]) < 75
    inputs = np.zeros((3, 9))
    inputs[:, 4] = [-1, 0, 1]
    assert candidate.model.hours(inputs)[:, 0] == pytest.approx([61, 100, 165], rel=0.12)
    _, low, high = candidate.model.hours(rows.inputs).T
    assert np.mean((low <= took) & (took <= high)) == pytest.approx(0.8, abs=0.05)
    assert candidate.coverage(candidate.across) == pytest.approx(0.8, abs=0.05)


def test_a_row_without_its_tags_gets_no_hours(candidate):
    assert np.isnan(candidate.model.hours(np.array([[0] * 4 + [np.nan] * 5]))).all()


def test_the_backtest_knows_nothing_after_its_cut_and_a_seed_repeats(candidate):
    rows, _ = lives()
    is_late = rows.epoch > 3000 * 3600
    changed = replace(rows, is_defect=rows.is_defect & ~is_late)
    other = training.fit(changed, ["wear"], 1000, 3000 * 3600, MAX_HOURS, 0)
    np.testing.assert_array_equal(other.ahead.log_hours, candidate.ahead.log_hours)
    assert not np.allclose(other.across.log_hours, candidate.across.log_hours, atol=0.01)


def test_log_loss_equals_scipy():
    hours, is_defect = np.array([50.0, 80, 900]), np.array([True, False, True])
    rows = Rows(np.zeros((3, 0)), np.zeros(3), hours, is_defect, np.ones(3), np.zeros(3))
    law = stats.logistic(np.log(100), 0.5)
    expected = -(law.logpdf(np.log(50)) + law.logsf(np.log([80, MAX_HOURS])).sum()) / 3
    trial = Trial(rows, np.log([[100, 0.5]] * 3), MAX_HOURS)
    assert trial.log_loss() == pytest.approx(expected)
