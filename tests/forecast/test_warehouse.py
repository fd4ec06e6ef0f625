"""A small fleet through the public tables: pumps that wear out, fans that fail at random."""

import shutil
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

from tests.forecast.series import (
    OUTLOOK,
    SETTINGS,
    TAGS,
    at,
    daily_cycle,
    readings,
    text,
    wander,
)
from tests.plant import REPOSITORY, Plant

HOURS, TRAINED_AT = 1500, 1300
LIVES = {"P0": 260, "P1": 310, "P2": 360, "P3": 410, "P4": 460}
"""A pump's wear falls from 1 to 0.1 in a life. Then it fails, and is repaired in half an hour."""
FAN_FAILURES = {"F0": [90, 700, 810], "F1": [420, 1250], "F2": [230, 980], "F3": [560, 1100]}


def write_fleet(plant):
    series, defects, hours = [], [], np.arange(HOURS + 1)
    for seed, (pump, life) in enumerate(LIVES.items()):
        heat = 0.8 + daily_cycle(len(hours), 0.1) + wander(len(hours), 0.01, seed=seed)
        series += [readings(pump, heat), readings(pump, 1 - 0.9 * (hours % life) / life, "wear")]
        defects += [(pump, at(hour - 1), at(hour - 0.5)) for hour in hours[life::life].tolist()]
    for seed, (fan, failures) in enumerate(FAN_FAILURES.items()):
        series.append(readings(fan, 0.8 + wander(len(hours), 0.02, seed=seed)))
        defects += [(fan, at(hour), at(hour + 2)) for hour in failures]
    types = "".join(f"{a},{'pump' if a in LIVES else 'fan'}\n" for a in [*LIVES, *FAN_FAILURES])
    plant.write("gridvitals.toml", SETTINGS).write("tags.csv", TAGS)
    plant.write("assets.csv", f"asset_id,asset_type\n{types}")
    plant.write("readings.parquet", pl.concat(series))
    frame = pl.DataFrame(defects, ["asset_id", "ts", "ended_at"], orient="row")
    return plant.write("defects.parquet", frame)


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    """Trained at `TRAINED_AT`, with what it said then, and built again at the end."""
    plant = write_fleet(Plant(tmp_path_factory.mktemp("fleet")))
    plant.build(*OUTLOOK, "models", "model_metrics", as_of=text(TRAINED_AT))
    plant.said_then = {name: plant.query(f"FROM {name} ORDER BY ALL") for name in OUTLOOK}
    plant.build(*OUTLOOK)
    return plant


def remaining(fleet, asset_id, hour, target):
    return fleet.query(
        """SELECT hours, hours_low, hours_high, tag, method
           FROM live.time_remaining_at(?, ?) WHERE target = ?""",
        *(asset_id, at(hour), target),
    )[0]


@pytest.mark.parametrize("name", OUTLOOK)
def test_live_stored_and_macro_agree(fleet, name):
    stored = fleet.query(f"FROM {name} ORDER BY ALL")
    assert len(stored) == 2 * 9
    assert fleet.query(f"FROM live.{name} ORDER BY ALL") == stored
    one = fleet.query(f"FROM live.{name}_at('P2', '2099-01-01') ORDER BY ALL")
    assert one == [row for row in stored if row[0] == "P2"]


@pytest.mark.parametrize("name", OUTLOOK)
def test_a_macro_uses_no_later_data(fleet, name):
    query = f"""SELECT said.* FROM assets, live.{name}_at(assets.asset_id, ?) AS said
                ORDER BY ALL"""
    assert fleet.query(query, at(TRAINED_AT)) == fleet.said_then[name]


@pytest.mark.parametrize("name", OUTLOOK)
@pytest.mark.parametrize("given", ["'nobody', now()", "'P0', '1999-01-01'", "NULL, NULL"])
def test_a_macro_has_no_row_where_it_has_no_data(fleet, name, given):
    assert fleet.query(f"FROM live.{name}_at({given})") == []


def test_the_forecast_beats_persistence_on_later_hours(fleet):
    [(ratio, coverage)] = fleet.query(
        """SELECT sqrt(avg((said.tci - later.tci) ** 2) / avg((now.tci - later.tci) ** 2)),
                  avg((later.tci BETWEEN tci_low AND tci_high)::INT)
           FROM asset_health AS now, live.health_forecast_at(now.asset_id, now.ts) AS said
           JOIN asset_health AS later
               ON later.asset_id = said.asset_id AND later.ts = as_of + INTERVAL 10 HOUR
           WHERE horizon_hours = 10 AND now.ts > ? AND now.asset_id IN ('P1', 'F0')""",
        at(TRAINED_AT),
    )
    assert ratio < 0.7
    assert 0.7 < coverage < 0.92


def test_hours_to_the_limit_follow_the_wearing_tag(fleet):
    # Wear falls by 0.9 / 410 an hour, and has done so for 250 h.
    hours, low, high, tag, method = remaining(fleet, "P3", 3 * 410 + 250, "limit")
    assert hours == pytest.approx(410 / 0.9 - 250, rel=0.02)
    assert low < hours < (high or np.inf)
    assert (tag, method) == ("wear", "trend")


def test_hours_are_null_with_no_decline_and_just_after_a_repair(fleet):
    assert remaining(fleet, "F0", HOURS, "limit") == (None, None, None, None, "trend")
    assert remaining(fleet, "P3", 3 * 410 + 2, "limit")[0] is None


def test_hours_to_a_defect_count_down_on_a_life_not_yet_seen(fleet):
    for left in (20, 60):
        hours, low, high, _, method = remaining(fleet, "P2", 4 * 360 - 1 - left, "defect")
        assert hours == pytest.approx(left, rel=0.35)
        assert low < left < high
        assert method == "survival network"


def test_an_asset_that_is_down_has_no_hours_left(fleet):
    assert remaining(fleet, "F1", 1251, "defect")[:3] == (0, 0, 0)


def test_tags_that_foretell_nothing_leave_age_alone_under_its_name(fleet):
    assert remaining(fleet, "F0", HOURS, "defect")[4] == "age alone"
    note = fleet.value("SELECT note FROM models WHERE model = 'time_remaining_defect'")
    assert "fan: age alone, from 9 failures" in note


def test_metrics_are_published_beside_a_baseline(fleet):
    found = set(fleet.query("SELECT model, split, metric, baseline FROM model_metrics"))
    assert found >= {
        ("health_forecast", "time", "rmse", "persistence"),
        ("health_forecast", "time", "rmse", "ridge"),
        ("health_forecast", "time", "coverage", "nominal"),
        ("health_forecast", "unseen_assets", "rmse", "persistence"),
        ("time_remaining_defect", "time", "rmse_hours", "age alone"),
        ("time_remaining_defect", "unseen_assets", "coverage", "nominal"),
    }


def test_a_retrained_model_serves_only_if_it_wins_its_duel(fleet, tmp_path):
    plant = Plant(shutil.copytree(fleet.root, tmp_path / "copy"))
    plant.build(*OUTLOOK, retrain=True)
    challengers = plant.query(
        "SELECT verdict, is_serving FROM internal.model_versions WHERE data_end = ?", at(HOURS)
    )
    assert len(challengers) == 3
    for verdict, is_serving in challengers:
        assert verdict.startswith("No worse than" if is_serving else "Worse than")


def test_scoring_does_not_import_torch(fleet):
    script = f"""if True:
        import sys, gridvitals
        connection = gridvitals.connect(sys.argv[1])
        rows = [connection.sql(f"FROM live.{{name}}").fetchall() for name in {OUTLOOK}]
        print(all(rows), "torch" in sys.modules)"""
    command = [sys.executable, "-c", script, fleet.root]
    assert subprocess.check_output(command, cwd=REPOSITORY, text=True).split() == ["True", "False"]
