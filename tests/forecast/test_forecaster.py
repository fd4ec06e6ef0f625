from dataclasses import replace

import numpy as np
import pytest
import torch

from tests.forecast.series import arguments, columns, daily_cycle, wander
from udfs.forecast import methods, networks, training
from udfs.forecast.examples import Examples
from udfs.forecast.methods import DRIFT, LSTM, METHODS, PAPER, PERSISTENCE, RIDGE
from udfs.forecast.model import Forecaster
from udfs.networks.training import load_weights, reproducible, weights_of
from udfs.payload import Payload

HORIZONS = np.array([3.0, 10.0])
ARGUMENTS = ("asset_type", "interval_seconds", "gap_seconds", "renewals", "history")


def examples_of(index):
    return Examples.draw(arguments(index), ["pump"], HORIZONS, 0)


def healthy(count, seed=0):
    return 0.8 + daily_cycle(count, 0.08) + wander(count, 0.02, 0.5, seed)


def taught(index, wanted="auto", seed=0):
    """Learned from the first half, and chosen and sized on the second."""
    examples = examples_of(index)
    learned, held_back = (examples[rows] for rows in np.array_split(np.arange(len(examples)), 2))
    model = training.fit(learned, ["pump"], HORIZONS, wanted, seed)
    held_back = held_back.in_units_of(model.usual_change)
    forecasts = training.forecasts_by_method(model, held_back, wanted)
    model = training.choose(model, learned, held_back, forecasts, wanted)
    return training.calibrate(model, held_back, forecasts, np.full(len(held_back), True))


def said(model, index, **how):
    return model.score(*columns(arguments(index, **how), *ARGUMENTS)).to_pylist()[0]


def rmse(forecasts, examples):
    return np.sqrt(np.mean((forecasts - examples.targets) ** 2, axis=0))


@pytest.fixture(scope="module")
def model():
    return taught(healthy(2000))


def test_a_daily_cycle_is_learned_and_the_interval_holds_on_new_data(model):
    new = examples_of(healthy(1500, seed=1)).in_units_of(model.usual_change)
    method, tci = model.forecast(new.windows)
    low, high = model.interval(new.windows, method, tci)
    assert model.served[0] in (RIDGE, LSTM)
    assert (rmse(tci, new) < 0.6 * rmse(model.by(PERSISTENCE, new.windows), new)).all()
    covered = np.mean((low <= new.targets) & (new.targets <= high), axis=0)
    assert covered == pytest.approx([0.8, 0.8], abs=0.06)


def test_a_random_walk_is_served_by_persistence_under_that_name():
    walk = 0.3 + np.cumsum(wander(2000, 0.003))
    rows = said(taught(walk), walk)
    assert [row["method"] for row in rows] == ["persistence"] * 2
    assert [row["tci"] for row in rows] == pytest.approx([walk[-1]] * 2, abs=1e-6)
    widths = [2 * 1.28 * 0.003 * np.sqrt(hours) for hours in HORIZONS]
    assert [row["high"] - row["low"] for row in rows] == pytest.approx(widths, rel=0.3)


def test_the_lstm_wins_where_a_line_cannot_follow():
    # It fills slowly and is emptied at once, at a period that is no part of a day.
    sawtooth = 0.9 - 0.03 * (np.arange(3000) % 17) + wander(3000, 0.01)
    assert METHODS[taught(sawtooth).served[0]] == "lstm"


def test_a_type_that_was_never_seen_gets_persistence(model):
    assert said(model, healthy(300), asset_type="fan")[0]["method"] == "persistence"


def test_a_first_decline_is_followed_although_every_dip_so_far_recovered(model):
    index = healthy(700, seed=2) - np.r_[np.zeros(400), np.linspace(0, 0.8, 300)]
    late = examples_of(index)[np.arange(450, 690)].in_units_of(model.usual_change)
    learned_alone = rmse(model.by(model.served[0], late.windows), late)
    served = rmse(model.forecast(late.windows)[1], late)
    assert served[1] < 0.7 * learned_alone[1]
    assert served[1] < 0.6 * rmse(model.by(PERSISTENCE, late.windows), late)[1]


@pytest.mark.parametrize("method", [PERSISTENCE, LSTM])
def test_a_steep_straight_fall_is_carried_on(model, method):
    model = replace(model, served=np.full(2, method))
    rows = said(model, np.r_[[0.9] * 200, np.linspace(0.9, 0.1, 41)])
    assert [row["method"] for row in rows] == [METHODS[DRIFT]] * 2
    assert [row["tci"] for row in rows] == pytest.approx([0.04, -0.1], abs=1e-5)


def test_scoring_equals_the_prediction_of_torch(model):
    windows = examples_of(healthy(300, seed=3)).in_units_of(model.usual_change).windows
    move = methods.ridge_move(windows, model.ridge)
    sequence, facts = methods.lstm_inputs(windows, move)
    network = networks.Corrector(sequence.shape[2], facts.shape[1], 2)
    load_weights(network, model.weights)
    correction = network(torch.tensor(sequence).float(), torch.tensor(facts).float())
    assert correction.abs().mean() > 0.01
    expected = windows.now[:, None] + (move + correction.detach().numpy()) * windows.change[:, None]
    np.testing.assert_allclose(model.by(LSTM, windows), expected, atol=1e-6)


def test_the_papers_network_scores_as_in_torch(model):
    windows = examples_of(healthy(300)).in_units_of(model.usual_change).windows[np.array([5, 250])]
    with reproducible(0):
        network = networks.PaperLstm(2, 0.8, 0.05)
    expected = network(torch.tensor(methods.paper_inputs(windows)).float())[:, -1].detach()
    ours = replace(model, weights=weights_of(network)).by(PAPER, windows)
    np.testing.assert_allclose(ours, expected, atol=1e-6)


def test_a_seed_gives_the_same_model_and_it_survives_storage(model):
    stored = model.to_payload().to_bytes()
    assert taught(healthy(2000)).to_payload().to_bytes() == stored
    assert taught(healthy(2000), seed=1).to_payload().to_bytes() != stored
    loaded = Forecaster.from_payload(Payload.from_bytes(stored))
    assert said(loaded, healthy(200)) == said(model, healthy(200))
