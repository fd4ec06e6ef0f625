from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from tests.index.series import HOUR, INDEX, START, at, column, series
from tests.plant import Plant
from warehouse.build import Request
from warehouse.drafting import drafting
from warehouse.index.backtest import health_learned_before
from warehouse.storage.folder import Folder

N = 1200
LIMITS = "SELECT limit_low, nominal, limit_high FROM tag_limits WHERE asset_id = ? AND tag = ?"


def noise(seed, n=N):
    return np.random.default_rng(seed).normal(size=n)


def alerts(plant, asset_id):
    return np.array(column(plant, "is_alert", "asset_health", asset_id=asset_id))


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    hours = np.arange(N)
    load = 50 + 40 * np.sin(hours / 7)
    ambient = 5 + hours / 50 + 4 * np.sin(hours * np.pi / 12)
    bearing = 30 + 0.004 * load**2 + ambient + 0.3 * noise(1)
    fault = 4.0 * (hours >= 1100)
    fast = 32 + 0.5 * noise(7) - 1.0 * (hours >= 1000)
    fast[800] = 9999
    cooling = 20 + 4 * np.sin(hours * np.pi / 12) - np.clip(hours - 700, 0, 400) / 20
    readings = [
        series("steady", "x", 50 + noise(2)),
        series("degraded", "x", 50 + noise(3) + np.maximum(hours - 700, 0) / 20),
        series("short", "x", 50 + noise(4, 300) + 12 * (hours[:300] >= 200)),
        series("repaired", "x", 50 + noise(5) + np.where(hours < 400, hours - 200, 0).clip(0) / 9),
        series("quantised", "x", np.round(20 + 0.2 * noise(6)) + (hours > 1000)),
        series("fast", "x", fast, every=timedelta(seconds=1)),
        series("constant", "x", [7] * (N - 10) + [9] * 10),
        series("kinds", "switch", hours // 5 % 2),
        series("kinds", "meter", hours * 3),
        series("kinds", "x", noise(8)),
        series("young", "x", noise(9, 10)),
        series("glitchy", "bearing", bearing + fault),
        series("glitchy", "load", np.where(np.isin(hours, (90, 200, 300, 900)), -9999, load)),
        series("glitchy", "ambient", np.where(hours == 400, 3.4e38, ambient)),
        series("winter", "ambient", cooling),
        series("winter", "oil", 40 + np.maximum(cooling, 10) + noise(11) + 40 * (hours > 1180)),
        *(
            part
            for name in ("bearing", "given", "blind")
            for part in (
                series(name, "bearing", bearing + fault + 200 * (hours > 1180) * (name == "blind")),
                series(name, "load", load[: 1000 if name == "blind" else N]),
                series(name, "ambient", ambient),
            )
        ),
    ]
    plant = Plant(tmp_path_factory.mktemp("learned"))
    plant.write("readings.parquet", pl.concat(readings))
    plant.write(
        "tags.csv",
        """
        tag,asset_id,limit_low,limit_high,role
        load,,,,context
        ambient,,,,context
        bearing,given,0,200,
        """,
    )
    plant.write("defects.csv", f"asset_id,ts,ended_at\nrepaired,{at(380)},{at(400)}")
    plant.build(*INDEX)
    return plant


def test_limits_lie_about_four_sigmas_out_and_are_marked(fleet):
    assert fleet.query(LIMITS, "steady", "x") == [pytest.approx((46, 50, 54), abs=0.6)]
    assert fleet.value("SELECT is_learned FROM tag_limits WHERE asset_id = 'steady'")
    assert not alerts(fleet, "steady").any()


@pytest.mark.parametrize(
    ("name", "healthy", "faulty"), [("degraded", 700, 850), ("short", 200, 203)]
)
def test_a_degradation_in_the_first_build_is_not_learned(fleet, name, healthy, faulty):
    assert not alerts(fleet, name)[:healthy].any()
    assert alerts(fleet, name)[faulty:].all()


def test_the_run_up_to_a_defect_is_not_learned(fleet):
    assert fleet.query(LIMITS, "repaired", "x") == [pytest.approx((46, 50, 54), abs=0.7)]


def test_one_count_of_a_quantised_sensor_is_no_alert(fleet):
    assert fleet.query(LIMITS, "quantised", "x") == [(18.5, 20, 21.5)]
    assert not alerts(fleet, "quantised").any()


def test_fast_data_shows_a_small_shift_and_ignores_a_wild_reading(fleet):
    assert not alerts(fleet, "fast")[:1000].any()
    assert alerts(fleet, "fast")[1025:].all()


def test_a_constant_tag_is_unknown_until_it_moves(fleet):
    assert set(column(fleet, "tci", "asset_health", asset_id="constant")[:-10]) == {None}
    assert alerts(fleet, "constant")[-8:].all()


def test_switches_and_meters_become_context(fleet):
    roles = dict(fleet.query("SELECT tag, role FROM tag_limits WHERE asset_id = 'kinds'"))
    assert roles == {"switch": "context", "meter": "context", "x": "condition"}


def test_too_little_history_is_unknown(fleet):
    assert set(column(fleet, "tci", "asset_health", asset_id="young")) == {None}


def test_a_hot_bearing_at_full_load_is_healthy_and_a_small_excess_is_not(fleet):
    residual = np.array(column(fleet, "residual", "tag_health", asset_id="bearing"))
    assert np.abs(residual[:1100]).max() < 1.5
    assert residual[1100:].mean() == pytest.approx(4, abs=0.3)
    assert not alerts(fleet, "bearing")[:1100].any()
    assert alerts(fleet, "bearing")[1103:].all()


def test_given_limits_judge_the_reading_and_still_publish_the_residual(fleet):
    rows = fleet.frame("FROM tag_health WHERE asset_id = 'given' ORDER BY ts")
    value = rows["value"].to_numpy()
    by_hand = np.minimum(1, np.minimum(value, 200 - value) / 90)
    np.testing.assert_allclose(rows["tci"], by_hand)
    assert rows["residual"][1100:].mean() == pytest.approx(4, abs=0.3)


def test_without_its_context_a_tag_is_judged_by_wider_limits(fleet):
    assert column(fleet, "expected", "tag_health", asset_id="blind")[1050] is None
    assert not alerts(fleet, "blind")[:1180].any()
    assert alerts(fleet, "blind")[-10:].all()


def test_a_wild_reading_of_the_context_is_neither_learned_nor_an_alert(fleet):
    clean = fleet.query(LIMITS, "bearing", "bearing")[0]
    assert fleet.query(LIMITS, "glitchy", "bearing") == [pytest.approx(clean, abs=0.7)]
    assert not alerts(fleet, "glitchy")[:1100].any()
    assert alerts(fleet, "glitchy")[1103:].all()


def test_limits_widen_in_a_context_that_was_not_learned_from(fleet):
    # A thermostat holds the oil in the cold, which the summer gave no sign of.
    residual = np.array(column(fleet, "residual", "tag_health", asset_id="winter"))
    [(_, nominal, high)] = fleet.query(LIMITS, "winter", "oil")
    assert residual[1100:1180].mean() > 2 * (high - nominal)
    assert not alerts(fleet, "winter")[:1180].any()
    assert alerts(fleet, "winter")[-10:].all()


def test_a_backtest_gets_the_index_of_limits_learned_before_its_cutoff(fleet, plant):
    with drafting(Folder(fleet.root), Request()) as build:
        _, assets = health_learned_before(build, START + 150 * HOUR, ["steady"])
        tci = build.fetch(assets.order_by("ts"))["tci"].to_pylist()
    plant.write("readings.parquet", series("steady", "x", 50 + noise(2)))
    plant.build("tag_limits", as_of=at(150))
    plant.build("asset_health")
    assert tci == pytest.approx(column(plant, "tci", "asset_health", asset_id="steady"))
    assert tci != pytest.approx(column(fleet, "tci", "asset_health", asset_id="steady"))


def test_limits_stay_until_a_retrain_and_never_come_from_after_the_as_of_time(plant):
    def limits(asset_id="old", **request):
        plant.build("tag_limits", **request)
        return plant.query(LIMITS, asset_id, "x")[0]

    plant.write("readings_1.parquet", series("old", "x", noise(1, 200)))
    first = limits()
    later = START + 200 * HOUR
    new = series("new", "x", 9 + noise(3, 400), start=later)
    plant.write(
        "readings_2.parquet", new.vstack(series("old", "x", 6 + noise(2, 400), start=later))
    )
    assert limits() == first
    assert limits("new")[1] == pytest.approx(9, abs=0.2)

    assert limits(as_of=at(120)) != first
    assert plant.value("SELECT max(learned_until) FROM tag_limits") <= START + 120 * HOUR
    assert limits() == first
    assert limits(retrain=True)[2] > 8 > first[2]
