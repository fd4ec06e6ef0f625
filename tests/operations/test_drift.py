import shutil
from math import log

import numpy as np
import polars as pl
import pytest
from pytest import approx

from tests.plant import Plant
from tests.views import DAY, HOUR, NOW, Views


@pytest.fixture(scope="module")
def database():
    return Views("input_drift")


@pytest.fixture
def inputs(database):
    return database.clear()


def serve(inputs, model, days_ago):
    ends = NOW - days_ago * DAY
    inputs.add("models", model=[model], model_version=model, is_serving=True, data_end=ends)


def hourly(values):
    """Times for the values, the last of which is now."""
    return [NOW - hours * HOUR for hours in reversed(range(len(values)))]


def read(inputs, asset, tag, values):
    inputs.add("condition_features", asset, tag=tag, ts=hourly(values), value=list(values))


def psi(recent, reference):
    ours, theirs = ((np.array(n) + 0.5) / (sum(n) + len(n) / 2) for n in (recent, reference))
    return sum((a - b) * log(a / b) for a, b in zip(ours, theirs, strict=True))


def drift(inputs):
    columns = "feature, reference_n, recent_n, psi, usual_psi, is_drifting"
    return {row[0]: row[1:] for row in inputs.query(f"SELECT {columns} FROM input_drift")}


def test_each_asset_is_measured_against_its_own_past(inputs):
    serve(inputs, "defect_probability", 1)
    for asset, level in {"small": 0.0, "large": 1000.0}.items():
        low, high = level - 1, level + 1
        read(inputs, asset, "steady", [low, high] * 36)
        read(inputs, asset, "risen", [low, high] * 24 + [high] * 24)
        read(inputs, asset, "constant", [level + 0.1] * 72)
    assert drift(inputs) == {
        "steady": (96, 48, 0, 0, False),
        "constant": (96, 48, 0, 0, False),
        # The shares are 0.5 and 48.5 of 49, against a half each.
        "risen": (96, 48, approx(24 / 49 * log(97)), 0, True),
    }


def test_a_season_that_the_model_has_seen_is_no_drift_and_an_offset_is(inputs):
    serve(inputs, "health_forecast", 45)
    hours = np.arange(24 * (365 + 45))
    weather = 10 * np.sin(2 * np.pi * hours / 8760) + np.random.default_rng(0).normal(0, 3, 9840)
    read(inputs, "A", "ambient", weather)
    read(inputs, "A", "offset", weather + 25 * (hours >= 8760))
    found = drift(inputs)
    assert found["ambient"][:2] == (8760, 720)
    assert found["ambient"][2] > 1 and found["ambient"][4] is False
    assert found["offset"][4] is True


def test_too_little_data_gives_no_verdict(inputs):
    serve(inputs, "defect_probability", 1)
    serve(inputs, "health_forecast", 0.9)
    read(inputs, "A", "stopped", [1.0] * 48 + [None] * 24)
    read(inputs, "A", "thin", [1.0, 2.0] * 24 + [1.0] * 19 + [None] * 5)
    assert inputs.query("SELECT model, recent_n, psi, is_drifting FROM input_drift ORDER BY 2") == [
        ("defect_probability", 0, None, None),
        ("defect_probability", 19, None, None),
    ]


def test_new_kinds_of_alarm_share_a_bin(inputs):
    serve(inputs, "repair_recommendations", 2)
    alarms = ["a", "a", "b"] * 16 + ["a", "new", "newer"] * 16
    inputs.add("internal.alarm_events", "A", ts=hourly(alarms), alarm=alarms)
    assert drift(inputs) == {"alarm": (48, 48, approx(psi([16, 0, 32], [32, 16, 0])), None, True)}


def test_the_register_is_compared_bin_by_bin_with_its_training_cases(inputs):
    serve(inputs, "defect_risk", 0)
    features = {"feature": ["age", "site"], "register_column": ["commissioned_on", "site"]}
    inputs.add("internal.risk_features", **features, is_used=True, model_version="defect_risk")
    inputs.add("woe", target="defect", feature="site", position=[0, 1], n=[300, 100])
    inputs.add("woe", target="urgent", feature="site", position=[0, 1], n=[9, 9])
    inputs.add("internal.risk_inputs", bins=[[5, 0]] * 70 + [[5, 1]] * 30)
    assert drift(inputs) == {"site": (400, 100, approx(psi([70, 30], [300, 100])), None, False)}


def test_a_register_has_not_drifted_on_the_day_of_its_training(demo):
    found = dict(demo.query("SELECT feature, is_drifting FROM input_drift"))
    assert found["asset_type"] is False
    assert not any(found.values())


@pytest.mark.slow
def test_a_new_unit_and_a_recoded_column_show_on_the_demo(demo, tmp_path):
    plant = Plant(shutil.copytree(demo.root, tmp_path / "later"))
    again = """SELECT * REPLACE (ts + INTERVAL 720 HOUR AS ts) FROM {}
               WHERE ts > build_as_of() - INTERVAL 720 HOUR"""
    is_oil = pl.col("tag") == "hp_oil_temperature"
    fahrenheit = pl.when(is_oil).then(1.8 * pl.col("value") + 32).otherwise("value")
    readings = demo.frame(again.format("readings")).with_columns(value=fahrenheit)
    plant.write("readings_later.parquet", readings)
    plant.write("alarms_later.parquet", demo.frame(again.format("alarms")).drop("cleared_at"))
    register = pl.read_csv(plant.root / "data" / "assets_register.csv")
    plant.write("assets_register.csv", register.with_columns(asset_type="T" + pl.col("asset_type")))
    plant.build("input_drift")
    assert set(plant.query("SELECT input, feature FROM input_drift WHERE is_drifting")) == {
        ("readings", "hp_oil_temperature"),
        ("assets", "asset_type"),
    }
    assert plant.value("SELECT recent_n FROM input_drift WHERE input = 'alarms'") > 100
