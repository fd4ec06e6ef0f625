import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.forecast.series import arguments, columns
from udfs.forecast import methods
from udfs.forecast.examples import Examples
from udfs.forecast.histories import Histories
from udfs.forecast.windows import Windows

HORIZONS = np.array([3.0, 10.0])
NAN = np.nan


def newest_windows(table):
    seconds = (table[name].to_numpy() for name in ("interval_seconds", "gap_seconds"))
    histories = Histories.of(*columns(table, "history", "renewals"), *seconds)
    rows = len(table)
    return Windows.at(histories, histories.newest, np.zeros(rows, int), np.full(rows, 0.01))


def known_steps(index, **how):
    [steps] = newest_windows(arguments(index, **how)).steps
    return steps[~np.isnan(steps)]


@pytest.mark.parametrize(
    ("index", "how", "steps"),
    [
        ([0.9, 0.8, 0.7], {}, [0.9, 0.8, 0.7]),
        ([1.0, 0.8, 0.6, 0.2], {"every": 0.5}, [0.9, 0.4]),
        ([0.9, 0.6], {"every": 2}, [0.9, 0.9, 0.6, 0.6]),
        ([0.9, NAN, 0.7], {}, [0.9, 0.8, 0.7]),
        ([0.1, 0.2, NAN, NAN, NAN, 0.8, 0.7], {}, [0.8, 0.7]),
        ([0.2, 0.1, 1.0, 0.9], {"renewals": [1.5]}, [1.0, 0.9]),
        ([0.2, 0.1, 1.0, 0.9], {"renewals": [2]}, [1.0, 0.9]),
        ([0.9, 0.8], {"renewals": [-5, 1.5]}, [0.9, 0.8]),
    ],
    ids=["hourly", "fast", "slow", "hole", "gap", "repair", "on the hour", "repairs outside"],
)
def test_a_window_is_hourly_means_back_to_a_gap_or_repair(index, how, steps):
    assert known_steps(index, **how) == pytest.approx(steps)


def test_no_example_looks_across_a_gap_or_a_repair():
    index = [0.2] * 30 + [NAN] * 5 + [0.5] * 25 + [0.9] * 20
    examples = Examples.draw(arguments(index, renewals=[59.5]), ["pump"], HORIZONS, 0)
    now = examples.windows.now
    assert now.tolist() == [0.2] * 20 + [0.5] * 15 + [0.9] * 10
    assert np.nanmax(np.abs(examples.windows.steps - now[:, None])) < 1e-9
    assert np.abs(examples.targets - now[:, None]).max() < 1e-9


def test_targets_are_the_index_at_each_horizon_and_windows_come_hourly():
    index = 1 - np.arange(6 * 12 + 1) / 600
    examples = Examples.draw(arguments(index, every=1 / 6), ["pump"], HORIZONS, 0)
    assert len(examples) == 3
    assert examples.targets - examples.windows.now[:, None] == pytest.approx(
        np.array([[-0.03, -0.1]] * 3)
    )


@given(st.lists(st.lists(st.floats(-2, 1) | st.just(NAN), max_size=40), min_size=1, max_size=4))
def test_a_window_is_the_same_whatever_shares_the_call(indexes):
    indexes = [[*index, 0.5] for index in indexes]
    together = newest_windows(arguments(*indexes, renewals=[20.5, 99])).steps
    for index, steps in zip(indexes, together, strict=True):
        [alone] = newest_windows(arguments(index, renewals=[20.5, 99])).steps
        np.testing.assert_allclose(steps, alone, atol=1e-9)


@pytest.mark.parametrize("every", [1 / 6, 1, 24])
def test_drift_carries_a_line_on_at_any_sampling_rate(every):
    index = 0.5 + 0.001 * np.arange(0, 240, every)[::-1]
    [forecast] = methods.drift(newest_windows(arguments(index, every=every)), HORIZONS)
    assert forecast == pytest.approx([0.497, 0.49])


def test_a_garbled_reading_neither_steers_drift_nor_blows_up_the_unit():
    windows = newest_windows(arguments([0.8] * 200 + [-1e6] + [0.8] * 3))
    assert methods.drift(windows, HORIZONS)[0] == pytest.approx([0.8, 0.8])
    assert windows.change[0] < 0.2
