import numpy as np
import polars as pl
import pytest

from assets.tables import quality
from tests.index.series import HOUR, INDEX, START, column, series
from tests.plant import Plant

N = 200
STEPS, TEN_MINUTES = np.arange(6 * (N - 1) + 1), HOUR / 6
TAGS = """
    tag,limit_low,limit_high,nominal,role
    x,0,100,,
    y,0,100,,
    z,100,0,,
    unread,2,1,,
    heat,,60,50,
    load,,,,context
    ambient,,,,context
"""


def lively(*changes):
    values = list(50 + np.random.default_rng(0).normal(size=N))
    for start, end, value in changes:
        values[start:end] = [value] * (end - start)
    return values


@pytest.fixture(scope="module")
def plant(tmp_path_factory):
    readings = [
        series("fine", "x", lively((30, 32, None))),
        series("gappy", "x", lively((5, 15, None), (90, 130, None))),
        series("frozen", "x", lively((100, N, 50))),
        series("thawed", "x", lively((100, 150, 50))),
        series("pegged", "x", lively((100, N, 999))),
        series("spiky", "x", lively((50, 51, 9999), (143, 144, -9999))),
        series("silent", "x", lively((150, N, None))),
        series("half dead", "x", lively()),
        series("half dead", "y", lively((150, N, None))),
        series("inverted", "z", lively()),
        series("flat", "x", [50] * N),
        series("glitch", "x", lively((50, 51, 160))),
        series("creeping", "x", np.array(lively()) + np.linspace(0, 130, N)),
        series("cold start", "heat", lively((50, 51, 5))),
        # Whole degrees that seldom change, and a tag that the index has never seen move.
        series("coarse", "x", 50 + np.minimum(STEPS, 300) // 40 % 2, TEN_MINUTES),
        series("learned", "w", np.round(50 + 3 * np.sin(STEPS.clip(70, 600) / 9)), TEN_MINUTES),
        series("woken", "x", [50] * 70 + lively()[:50] + [51] * 200, start=START - 120 * HOUR),
        series("rated", "x", lively()),
        series("rated", "load", lively((100, 140, 0), (156, 184, 52))),
        series("rated", "ambient", lively((100, N, 52))),
    ]
    plant = Plant(tmp_path_factory.mktemp("quality"))
    plant.write("tags.csv", TAGS)
    plant.write("readings.parquet", pl.concat(readings)).build(*INDEX, "data_quality")
    return plant


def test_each_problem_is_found_and_nothing_else(plant):
    assert set(plant.query("SELECT asset_id, tag, problem, is_current FROM data_quality")) == {
        ("gappy", "x", "gap", False),
        ("frozen", "x", "frozen", True),
        ("thawed", "x", "frozen", False),
        ("pegged", "x", "frozen", True),
        ("flat", "x", "frozen", True),
        ("coarse", "x", "frozen", True),
        ("learned", "w", "frozen", True),
        ("woken", "x", "frozen", True),
        ("rated", "ambient", "frozen", True),
        ("spiky", "x", "spike", False),
        ("glitch", "x", "spike", False),
        ("silent", None, "stale", True),
        ("half dead", "y", "stale", True),
        ("inverted", "z", "inverted_limits", True),
        (None, "unread", "inverted_limits", True),
    }


def test_gaps_and_spikes_are_counted_and_dated(plant):
    query = "SELECT n, first_ts, last_ts, detail FROM data_quality WHERE problem = ?"
    detail = "no readings for 52 h in all, 41 h at the longest"
    assert plant.query(query, "gap") == [(2, START + 4 * HOUR, START + 130 * HOUR, detail)]
    assert plant.query(f"{query} AND asset_id = 'spiky'", "spike")[0][:3] == (
        2,
        START + 50 * HOUR,
        START + 143 * HOUR,
    )


def test_a_dead_sensor_is_never_healthy(plant):
    states = dict(plant.query("SELECT asset_id, state FROM asset_condition"))
    dead = ("frozen", "silent", "inverted", "flat", "coarse", "learned", "woken")
    assert {name: states[name] for name in dead} == dict.fromkeys(dead, "unknown")
    assert [states[name] for name in ("fine", "thawed", "rated")] == ["within limits"] * 3
    assert [states[name] for name in ("half dead", "pegged")] == ["partial", "alert"]
    for name, since in (("frozen", 124), ("coarse", 900), ("learned", 1180)):
        health = column(plant, "(tci, coverage)", "asset_health", asset_id=name)
        assert set(health[since:]) == {(None, 0)}


def test_the_checks_name_the_offenders(plant):
    assert plant.query(quality.stale.offenders) == [("half dead y",), ("silent",)]
    assert plant.query(quality.gaps.offenders) == [("gappy x",)]
    assert plant.query(quality.spikes.offenders) == [("glitch x",), ("spiky x",)]
    assert len(plant.query(quality.frozen.offenders)) == 8
    assert len(plant.query(quality.limits.offenders)) == 2
