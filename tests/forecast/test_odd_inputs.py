import subprocess
import sys

import numpy as np
import polars as pl
import pytest

from tests.forecast.series import OUTLOOK, SETTINGS, TAGS, at, readings, wander
from tests.plant import REPOSITORY, Plant
from warehouse.errors import UserError

INDEXES = {
    "constant": ([0.7] * 400, 1),
    "one reading": ([0.5], 1),
    "beyond": (np.linspace(0.9, -0.2, 111), 1),
    "too slow": (np.linspace(0.9, 0.7, 401), 1),
    "every 10 s": (np.linspace(0.9, 0.5, 40 * 360 + 1), 1 / 360),
    "daily": (np.linspace(0.9, 0.1, 81), 24),
    "daily noise": (0.6 + wander(400, 0.1), 24),
    "garbled": (np.r_[[0.9] * 400, -1e6, [0.9] * 5] + wander(406, 0.01), 1),
}


def write(plant, series, settings=""):
    plant.write("gridvitals.toml", SETTINGS + settings).write("tags.csv", TAGS)
    return plant.write("readings.parquet", series)


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    series = [readings(name, index, every=every) for name, (index, every) in INDEXES.items()]
    plant = Plant(tmp_path_factory.mktemp("odd"))
    write(plant, pl.concat(series), "horizons_hours = [24, 3, 3]")
    plant.write("assets.csv", "asset_id,asset_type\n" + "".join(f"{n},{n}\n" for n in INDEXES))
    plant.build(*OUTLOOK)
    return plant


def forecast(plant, asset_id, horizon):
    return plant.query(
        """SELECT tci_low, tci, tci_high FROM health_forecast
           WHERE asset_id = ? AND horizon_hours = ?""",
        *(asset_id, horizon),
    )[0]


def test_every_asset_gets_each_horizon_once(odd):
    counts = odd.query("SELECT horizon_hours, count(*) FROM health_forecast GROUP BY 1 ORDER BY 1")
    assert counts == [(3, len(INDEXES)), (24, len(INDEXES))]


@pytest.mark.parametrize(
    ("asset_id", "tci"), [("constant", 0.7), ("one reading", 0.5), ("every 10 s", 0.26)]
)
def test_hand_worked_forecasts(odd, asset_id, tci):
    low, said, high = forecast(odd, asset_id, 24)
    assert said == pytest.approx(tci, abs=0.002)
    assert low < said < high


def test_daily_readings_get_an_interval_as_wide_as_their_noise(odd):
    low, _, high = forecast(odd, "daily noise", 24)
    assert 0.2 < high - low < 0.5


def test_one_garbled_reading_does_not_carry_the_forecast(odd):
    low, tci, _ = forecast(odd, "garbled", 3)
    assert tci == pytest.approx(0.9, abs=0.1)
    assert low > 0.4


def test_hand_worked_hours(odd):
    hours = dict(odd.query("SELECT asset_id, hours FROM time_remaining"))
    for asset_id in ("constant", "too slow", "daily noise", "garbled"):
        assert hours.pop(asset_id) is None
    # One reading gives no row, since NULL would claim that the limit is far off.
    assert hours == pytest.approx({"beyond": 0, "every 10 s": 50, "daily": 240}, rel=0.02)


def test_past_declines_measure_the_hours_against_never(odd):
    [(error, naive)] = odd.query(
        "SELECT value, baseline_value FROM internal.model_scores WHERE metric = 'mae_hours'"
    )
    assert error < naive / 4


def test_an_asset_whose_readings_stopped_is_marked(odd):
    query = "SELECT DISTINCT as_of, is_stale FROM health_forecast WHERE asset_id = ?"
    assert odd.query(query, "constant") == [(at(399), True)]
    assert odd.query(query, "daily noise") == [(at(399 * 24), False)]


def test_a_short_history_explains_itself_without_importing_torch(plant):
    write(plant, readings("pump", np.linspace(0.9, 0.3, 61)))
    script = f"""if True:
        import sys
        from tests.plant import Plant
        plant = Plant(sys.argv[1])
        plant.build(*{OUTLOOK}, as_of="2024-01-01T05:00")
        print(plant.query("FROM internal.model_problems"), plant.query("FROM health_forecast"))
        plant.build(*{OUTLOOK})
        print("torch" in sys.modules)"""
    command = [sys.executable, "-c", script, plant.root]
    waiting, has_torch = subprocess.check_output(command, cwd=REPOSITORY, text=True).splitlines()
    assert "each followed by 10 h without a gap or repair" in waiting
    assert "Needs 3 defects" in waiting
    assert waiting.endswith(" []")
    assert has_torch == "False"
    [(algorithm, note)] = plant.query(
        "SELECT algorithm, note FROM internal.model_versions WHERE model = 'health_forecast'"
    )
    assert algorithm == "persistence"
    assert "too few to learn from" in note
    assert forecast(plant, "pump", 10)[1] == pytest.approx(0.2)
    assert plant.value("SELECT hours FROM time_remaining") == pytest.approx(30)


@pytest.mark.parametrize(
    "setting", ["horizons_hours = []", "horizons_hours = [0]", "max_hours = 1e12"]
)
def test_impossible_settings_are_refused(plant, setting):
    with pytest.raises(UserError, match=setting.split()[0]):
        write(plant, readings("pump", [0.5]), setting).build(*OUTLOOK)


@pytest.mark.slow
def test_the_papers_configuration_is_served_when_asked_for(plant):
    write(plant, readings("pump", 0.7 + wander(140, 0.05, 0.9)), 'forecaster = "paper"')
    plant.build("health_forecast")
    assert plant.query("SELECT DISTINCT method FROM health_forecast") == [("paper",)]
    assert forecast(plant, "pump", 3)[1] == pytest.approx(0.7, abs=0.2)
