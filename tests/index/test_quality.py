import numpy as np
import polars as pl
import pytest

from assets.tables import quality
from tests.index.series import HOUR, INDEX, START, column, series
from tests.plant import Plant

N = 200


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
    ]
    plant = Plant(tmp_path_factory.mktemp("quality"))
    plant.write("tags.csv", "tag,limit_low,limit_high\nx,0,100\ny,0,100\nz,100,0\nunread,2,1\n")
    plant.write("readings.parquet", pl.concat(readings)).build(*INDEX, "data_quality")
    return plant


def test_each_problem_is_found_and_nothing_else(plant):
    assert set(plant.query("SELECT asset_id, tag, problem, is_current FROM data_quality")) == {
        ("gappy", "x", "gap", False),
        ("frozen", "x", "frozen", True),
        ("thawed", "x", "frozen", False),
        ("pegged", "x", "frozen", True),
        ("flat", "x", "frozen", True),
        ("spiky", "x", "spike", False),
        ("silent", None, "stale", True),
        ("half dead", "y", "stale", True),
        ("inverted", "z", "inverted_limits", True),
        (None, "unread", "inverted_limits", True),
    }


def test_gaps_and_spikes_are_counted_and_dated(plant):
    query = "SELECT n, first_ts, last_ts, detail FROM data_quality WHERE problem = ?"
    detail = "no readings for 52 h in all, 41 h at the longest"
    assert plant.query(query, "gap") == [(2, START + 4 * HOUR, START + 130 * HOUR, detail)]
    assert plant.query(query, "spike")[0][:3] == (2, START + 50 * HOUR, START + 143 * HOUR)


def test_a_dead_sensor_is_never_healthy(plant):
    states = dict(plant.query("SELECT asset_id, state FROM asset_condition"))
    assert {name: states[name] for name in ("frozen", "silent", "inverted", "half dead")} == {
        "frozen": "unknown",
        "silent": "unknown",
        "inverted": "unknown",
        "half dead": "partial",
    }
    assert [states[name] for name in ("fine", "thawed", "pegged")] == ["healthy"] * 2 + ["alert"]
    assert set(column(plant, "(tci, coverage)", "asset_health", asset_id="frozen")[124:]) == {
        (None, 0)
    }


def test_the_checks_name_the_offenders(plant):
    assert plant.query(quality.stale.offenders) == [("half dead y",), ("silent",)]
    assert plant.query(quality.gaps.offenders) == [("gappy x",)]
    assert plant.query(quality.spikes.offenders) == [("spiky x",)]
    assert len(plant.query(quality.frozen.offenders)) == 4
    assert len(plant.query(quality.limits.offenders)) == 2
