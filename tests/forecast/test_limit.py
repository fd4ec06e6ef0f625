import numpy as np
import pytest

from tests.forecast.series import arguments, columns, daily_cycle, wander
from udfs.payload import Payload
from udfs.remaining.limit import Cases, LimitClock

ARGUMENTS = ("asset_type", "interval_seconds", "lookback_hours", "renewals", "history")
UNTAUGHT = LimitClock({}, {})


def said(index, clock=UNTAUGHT, **how):
    [row] = clock.score(*columns(arguments(index, **how), *ARGUMENTS)).to_pylist()
    return row


@pytest.mark.parametrize(
    ("index", "every", "hours"),
    [
        (np.linspace(0.9, 0.5, 41), 1, 50),
        (np.linspace(0.9, 0.6, 301), 1, 600),
        (np.r_[[1.0] * 500, np.linspace(1, 0.4, 13)], 1, 8),
        (np.linspace(0.9, 0.1, 81), 24, 240),
        (np.linspace(0.9, 0.1, 17), 168, 336),
    ],
    ids=["0.01 an hour", "slow", "after a calm", "daily", "weekly"],
)
def test_a_straight_decline_is_carried_on_to_zero(index, every, hours):
    expected = {"hours": hours, "low": hours / 2, "high": hours * 2}
    assert said(index, every=every) == pytest.approx(expected, rel=0.03)


def test_a_quickening_decline_is_bent_down():
    # 1 - (t / 100)² is 0 at t = 100; its tangent at t = 60 would say 53 h.
    assert said(1 - (np.arange(61) / 100) ** 2)["hours"] == pytest.approx(40, rel=0.02)


@pytest.mark.parametrize("seed", range(5))
def test_a_decline_is_found_under_noise_and_a_daily_cycle(seed):
    index = np.r_[[0.9] * 400, np.linspace(0.9, 0.3, 301)]
    row = said(index + wander(701, 0.02, 0.5, seed) + daily_cycle(701, 0.04))
    first_touch = (0.3 - 0.04) / 0.002
    assert row["hours"] == pytest.approx(first_touch, rel=0.3)


@pytest.mark.parametrize(
    "index",
    [
        [0.7] * 300,
        [0.7],
        np.linspace(0.2, 0.9, 300),
        [0.9] * 300 + [0.4] * 30,
        [0.9] * 300 + [0.1],
        np.r_[np.linspace(0.9, 0.2, 300), [0.9] * 5],
    ],
    ids=["constant", "one value", "rising", "step", "one dip", "recovered"],
)
def test_without_a_decline_the_limit_is_never_reached(index):
    assert said(index) == {"hours": np.inf, "low": np.inf, "high": np.inf}


def test_a_repair_ends_a_decline_and_a_gap_does_not():
    index = np.linspace(0.9, 0.5, 201)
    assert said(index, renewals=[197.5])["hours"] == np.inf
    index[150:180] = np.nan
    assert said(index)["hours"] == pytest.approx(250, rel=0.03)


def test_a_healthy_tag_seldom_gets_a_countdown():
    healthy = [
        np.minimum(level + wander(1000, noise, memory) + daily_cycle(1000, cycle), 1)
        for level, cycle in ((0.8, 0), (0.7, 0.2), (1.1, 0.4))
        for noise, memory in ((0.01, 0), (0.08, 0.8), (0.08, 0.95))
    ]
    cases = Cases.draw(arguments(*healthy), 0)
    assert np.mean(cases.said[cases.epoch > 48 * 3600] < 168) < 0.004


def test_a_decline_that_a_repair_cut_short_is_censored():
    cases = Cases.draw(arguments([0.3, 0.2, 0.1, 0.9, 0.5, -0.1], renewals=[2.5]), 0)
    assert cases.took.tolist() == [2, 1, 2, 1]
    assert cases.is_reached.tolist() == [False, False, True, True]
    earlier = cases.known_at(4 * 3600)
    assert (earlier.took[2], earlier.is_reached[2]) == (1, False)


def test_the_interval_follows_how_earlier_declines_ended():
    collapses = [np.r_[np.linspace(0.9, 0.3, 61), -0.5]] * 10
    cases = Cases.draw(arguments(*collapses), 0)
    clock = LimitClock.fit(cases, cases.said <= 720)
    clock = LimitClock.from_payload(Payload.from_bytes(clock.to_payload().to_bytes()))
    # From 0.49 to 0.3 the line said 49 to 30 h, and it took 20 to 1.
    line = np.linspace(0.9, 0.4, 51)
    assert said(line, clock) == pytest.approx({"hours": 40, "low": 3, "high": 44}, abs=1.1)
    assert said(line, clock, asset_type="fan")["low"] == pytest.approx(20)
