"""Ninety days of the demo fleet, a day at a time, through the sensor."""

from datetime import timedelta

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from gridvitals.demo import fleet
from gridvitals.demo.story import NOW
from tests.operations.sensing import Daemon
from tests.plant import Plant

DAYS = 90
LATE = {10: 13, 41: 55}
"""The day of some readings, and the day on which they arrive."""
MISTYPED, CORRECTED, BAD_FILE, RETRAIN = 20, 24, 30, 60
EVENTS = ("readings", "alarms", "repairs", "defects")


def day_of(rows, day):
    end = NOW - timedelta(days=DAYS - 1 - day)
    return rows.filter(pl.col("ts") <= end, (pl.col("ts") > end - timedelta(days=1)) | (day < 0))


@pytest.mark.slow
@pytest.mark.timeout(3600)
def test_ninety_days_of_arrivals_end_as_one_build(plant, tmp_path):
    stories, once = fleet.stories(0.1), Plant(tmp_path / "once")
    # Learned limits depend on the day on which they were learned, so all are given here.
    is_open = (pl.col("role") == "condition") & pl.col("limit_high").is_null()
    stories[0].tables["tags"] = (
        stories[0]
        .tables["tags"]
        .with_columns(
            limit_low=pl.when(is_open).then(30).otherwise("limit_low"),
            limit_high=pl.when(is_open).then(75).otherwise("limit_high"),
        )
    )
    tables = [(f"{name}_{s.name}", name, rows) for s in stories for name, rows in s.tables.items()]
    readings = stories[0].tables["readings"]
    plant.write("gridvitals.toml", "[operations]\nsettle_seconds = 0\ngrace_minutes = 0")
    for file, name, rows in tables:
        plant.write(f"{file}.parquet", day_of(rows, -1) if name in EVENTS else rows)
    daemon = Daemon(plant)
    assert daemon.tick().success

    for day in range(DAYS):
        for file, name, rows in tables:
            if name in EVENTS[1:] and day_of(rows, day).height:
                plant.write(f"{file}_{day}.csv", day_of(rows, day))
        due = [d for d in range(DAYS) if LATE.get(d, d) == day] + [MISTYPED] * (day == CORRECTED)
        for arriving in due:
            factor = 10 if day == MISTYPED else 1
            rows = day_of(readings, arriving).with_columns(pl.col("value") * factor)
            plant.write(f"readings_{arriving}.parquet", rows)
        if day == BAD_FILE:
            published = plant.value("SELECT count(*) FROM readings")
            plant.write("readings_bad.parquet", b"PAR1 and then nothing")
            assert not daemon.tick().success
            assert plant.value("SELECT count(*) FROM readings") == published
            (plant.root / "data" / "readings_bad.parquet").unlink()
        result = daemon.tick()
        assert result == "No news." if not due and isinstance(result, str) else result.success
        if day == RETRAIN:
            assert daemon.retrain().success

    for story in stories:
        story.write(once.root, parquet=True)
    once.build("asset_health", "alarms")
    for table in ("readings", "alarms", "asset_health"):
        query = f"FROM {table} ORDER BY ALL"
        assert_frame_equal(plant.frame(query), once.frame(query), rel_tol=1e-9, abs_tol=1e-9)
    assert plant.value("SELECT count(DISTINCT as_of) FROM health_forecast_history") > DAYS / 2
    assert plant.value("SELECT count(*) FROM models WHERE model = 'health_forecast'") == 2
    assert plant.value("SELECT count(DISTINCT model) FROM track_record") >= 3
    most_files = "SELECT max(n) FROM (SELECT count(*) AS n FROM internal.parts GROUP BY name)"
    assert plant.value(most_files) < 25
