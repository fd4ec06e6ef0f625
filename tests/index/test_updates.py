"""However the readings arrive, the index is that of one build."""

import shutil
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from tests.index.series import HOUR, START, at, series
from tests.plant import Plant
from warehouse.storage import series as store

TABLES = {
    "asset_health": "asset_id, ts",
    "tag_health": "asset_id, tag, ts",
    "data_quality": "asset_id, tag, problem",
}
TAGS = "tag,component,limit_low,limit_high\na,pump,-2,2\nb,pump,-3,3\nc,motor,-2,2\n"
ASSETS = "asset_id,parent_id\nhourly,site\nquick,site\nsite,region\n"
DAYS = 20


def messy_readings(random):
    """Mixed rates, jitter, holes, a tag logged on change, a frozen one and one that starts late."""
    hours, parts = DAYS * 24, []
    for asset_id, tag, minutes, kept in [
        ("hourly", "a", 60, 0.9),
        ("hourly", "b", 180, 1),
        ("hourly", "c", 7, 0.01),
        ("quick", "a", 10, 0.95),
        ("quick", "c", 10, 1),
        ("alone", "a", 30, 0.8),
    ]:
        n = hours * 60 // minutes
        values = 2 * np.sin(np.arange(n) / 9) + random.normal(size=n)
        values[n // 2 : n // 2 + n // 8] = 0.5
        rows = series(asset_id, tag, values, timedelta(minutes=minutes))
        if asset_id == "alone":
            rows = rows.with_columns(
                pl.col("ts") + pl.Series(random.integers(0, 9e7, n)).cast(pl.Duration("us"))
            )
        parts.append(rows.filter(random.random(n) < kept))
    parts.append(series("alone", "b", random.normal(size=90), start=START + 300 * HOUR))
    return pl.concat(parts)


def new_plant(path):
    return Plant(path).write("tags.csv", TAGS).write("assets.csv", ASSETS)


def assert_same(one, other, tables=TABLES, where="true"):
    for name in tables:
        query = f"FROM {name} WHERE {where} ORDER BY {TABLES[name]}"
        assert_frame_equal(one.frame(query), other.frame(query), rel_tol=1e-9)


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    readings = messy_readings(np.random.default_rng(0))
    plant = new_plant(tmp_path_factory.mktemp("whole")).write("readings.parquet", readings)
    plant.build(*TABLES)
    states = plant.query("SELECT DISTINCT state FROM tag_health ORDER BY state")
    assert states == [("frozen",), ("held",), ("measured",)]
    return plant, readings


@pytest.mark.parametrize("seed", range(2))
def test_any_split_into_arrivals_gives_the_same_index(whole, tmp_path, seed):
    one_build, readings = whole
    random = np.random.default_rng(seed)
    hour = ((readings["ts"] - START).dt.total_seconds() / 3600).to_numpy()
    arrival = np.searchsorted(np.sort(random.uniform(200, DAYS * 24, 2)), hour)
    # One asset's day comes late, and some of its readings were first sent with wrong values.
    late = random.uniform(0, 20) if seed % 2 else random.uniform(230, 300)
    is_late = (hour > late) & (hour < late + 24) & (readings["asset_id"] == "quick").to_numpy()
    arrival[is_late] = 3
    wrong = readings.filter(is_late).sample(20, seed=seed).with_columns(value=99.0)
    plant = new_plant(tmp_path)
    for number in range(4):
        rows = readings.filter(arrival == number)
        plant.write(f"readings_{number}.parquet", rows.vstack(wrong) if number == 1 else rows)
        plant.build(*TABLES)
    assert_same(plant, one_build)


def test_a_build_in_slices_gives_the_same_index(whole, tmp_path, monkeypatch):
    one_build, readings = whole
    monkeypatch.setattr(store, "PART_ROWS", 3000)
    plant = new_plant(tmp_path).write("readings.parquet", readings)
    plant.build(*TABLES)
    assert plant.value("SELECT count(*) FROM internal.parts WHERE name = 'asset_health'") > 1
    assert_same(plant, one_build)


def test_an_earlier_as_of_time_shows_the_same_past_and_nothing_later(whole, tmp_path):
    one_build, _ = whole
    plant = Plant(shutil.copytree(one_build.root, tmp_path / "copy"))
    plant.build(*TABLES, as_of=at(400))
    assert plant.value("SELECT max(ts) FROM asset_health") <= START + 400 * HOUR
    assert_same(plant, one_build, ["asset_health", "tag_health"], f"ts <= '{at(400)}'")
    plant.build(*TABLES)
    assert_same(plant, one_build)


def test_an_update_leaves_other_periods_alone_and_new_limits_need_no_lining_up(plant):
    files = "SELECT file FROM internal.parts WHERE name IN ('internal.tag_series', 'asset_health')"
    plant.write("tags.csv", TAGS).write("readings_1.parquet", series("A", "a", [0, 1.1] * 50))
    plant.build("asset_health")
    before = set(plant.query(files))
    plant.write("readings_2.parquet", series("A", "a", [0] * 5, start=START + 100 * HOUR))
    plant.build("asset_health")
    assert before < set(plant.query(files))

    plant.write("tags.csv", TAGS.replace("-2,2", "-1,1"))
    assert "internal.tag_series" not in plant.build("asset_health").seconds
    assert plant.value("SELECT min(tci) FROM asset_health") == pytest.approx(-1 / 9)
