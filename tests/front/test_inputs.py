"""The worklist on real builds, from whichever inputs a plant has."""

import polars as pl
import pytest

from tests.views import DAY, HOUR, NOW

HOURS = {"hot": range(240), "fine": range(240), "silent": range(48, 240)}
INPUTS = {
    "readings": pl.DataFrame(
        {
            "asset_id": asset,
            "tag": "t",
            "ts": NOW - ago * HOUR,
            "value": (120.0 if asset == "hot" and ago < 10 else 50.0) + ago % 3,
        }
        for asset in HOURS
        for ago in HOURS[asset]
    ),
    "tags": pl.DataFrame({"tag": "t", "limit_low": 0, "limit_high": 100}),
    "alarms": pl.DataFrame(
        {"asset_id": "noisy", "ts": [NOW - ago * HOUR for ago in (*range(12), 200)], "code": "7"}
    ),
    "repairs": pl.DataFrame({"asset_id": "noisy", "ts": NOW - 5 * DAY, "action": "Reset"}),
    "assets": pl.DataFrame(
        {"asset_id": f"A{n}", "commissioned_on": NOW - (9000 - 100 * n) * DAY} for n in range(60)
    ),
    "defects": pl.DataFrame(
        {"asset_id": f"A{n % 15}", "ts": NOW - 40 * n * DAY} for n in range(30)
    ),
}


def check(plant, given):
    listed = plant.query("SELECT asset_id, urgency FROM live.worklist")
    expected = [("hot", "now"), ("silent", "unknown")] if "readings" in given else []
    expected += [("noisy", "watch")] if "alarms" in given else []
    assert listed[: len(expected)] == expected, given
    inspections = 3 if {"assets", "defects"} <= set(given) else 0  # 5% of 60
    assert [urgency for _, urgency in listed[len(expected) :]] == ["planned"] * inspections, given


@pytest.mark.parametrize(
    "order",
    [
        ("readings", "tags", "alarms", "repairs", "assets", "defects"),
        pytest.param(("assets", "defects", "alarms", "readings"), marks=pytest.mark.slow),
        pytest.param(("alarms", "repairs", "defects", "tags"), marks=pytest.mark.slow),
        pytest.param(("repairs", "defects", "readings"), marks=pytest.mark.slow),
    ],
    ids=lambda order: f"{order[0]} first",
)
def test_each_further_input_adds_its_findings(plant, order):
    for count, name in enumerate(order, 1):
        plant.write(f"{name}.parquet", INPUTS[name]).build("live.worklist")
        check(plant, order[:count])
