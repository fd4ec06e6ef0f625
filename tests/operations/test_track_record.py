import shutil
from math import sqrt

import polars as pl
import pytest
from pytest import approx

from gridvitals.demo import story
from tests.plant import Plant, utc
from tests.views import DAY, HOUR, NOW, Views

THEN = NOW - 20 * DAY
SAID = {"model_version": "v", "build_id": 1}


@pytest.fixture(scope="module")
def database():
    return Views("prediction_outcomes", "track_record")


@pytest.fixture
def past(database):
    database.clear().add(
        "models",
        model_version=["v"],
        data_end=NOW - 200 * DAY,
        parameters='{"horizon_days": 3}',
        settings='{"condition.max_hours": 100}',
    )
    return database


def warned(past, asset, probability, ts=THEN, **more):
    row = {"defect_type": "clog", "lead_hours": 72, "is_warning": probability >= 0.5, **SAID}
    past.add("defect_probability_history", [asset], ts=ts, probability=probability, **row | more)


def outcomes(past, columns):
    rows = past.query(f"SELECT asset_id, {columns} FROM prediction_outcomes")
    assert len({row[0] for row in rows}) == len(rows)
    return {row[0]: row[1:] for row in rows}


def test_a_warning_is_right_if_its_defect_comes_in_the_lead_time(past):
    cases = {"caught": 0.9, "late": 0.6, "other type": 0.7, "missed": 0.2, "quiet": 0.1}
    for asset, probability in cases.items():
        warned(past, asset, probability)
    past.add(
        "defects",
        ["caught", "late", "other type", "missed", "missed"],
        ts=[THEN + hours * HOUR for hours in (72, 73, 5, 5, 9)],
        defect_type=["clog", "clog", "leak", "clog", "clog"],
    )
    assert outcomes(past, "actual, is_right") == {
        "caught": (1, True),
        "late": (0, False),
        "other type": (0, False),
        "missed": (1, False),
        "quiet": (0, True),
    }
    [(model, subject, quarter, *figures)] = past.query("FROM track_record")
    assert (model, subject, quarter) == ("defect_probability", "clog", utc("2024-04-01"))
    rmse = sqrt((0.01 + 0.36 + 0.49 + 0.64 + 0.01) / 5)
    assert figures == approx([5, 2 / 5, 3, 1 / 3, 2, 1 / 2, 0.5, 0.4, rmse])


def test_a_warning_that_came_true_early_still_waits_for_its_period(past):
    warned(past, "due", 0.9, NOW - 72 * HOUR)
    warned(past, "not due", 0.9, NOW - 71 * HOUR)
    past.add("defects", ["due", "not due"], ts=NOW - DAY, defect_type="clog")
    assert outcomes(past, "is_right") == {"due": (True,)}


def test_only_what_was_said_first_and_without_hindsight_counts(past):
    warned(past, "corrected", 0.1)
    warned(past, "corrected", 0.9, build_id=2)
    warned(past, "trained on", 0.9, NOW - 201 * DAY)
    warned(past, "broken down", 0.9)
    warned(past, "mended", 0.8)
    past.add(
        "defects",
        ["broken down", "mended"],
        ts=THEN - DAY,
        ended_at=[THEN + DAY, THEN - HOUR],
        defect_type="clog",
    )
    assert outcomes(past, "predicted") == {"corrected": (0.1,), "mended": (0.8,)}


def test_a_defect_without_a_type_answers_an_unspecified_warning(past):
    warned(past, "A", 0.9, defect_type="unspecified")
    past.add("defects", ["A"], ts=THEN + DAY)
    assert outcomes(past, "is_right") == {"A": (True,)}


def test_a_forecast_is_scored_against_the_index_at_its_horizon(past):
    assets = ["inside", "outside", "gap", "stale"]
    past.add("asset_intervals", assets, interval_seconds=3600)
    band = {"horizon_hours": 3.0, "tci": 0.5, "tci_low": 0.4, "tci_high": 0.6, **SAID}
    past.add("health_forecast_history", assets, as_of=THEN, is_stale=[0, 0, 0, 1], **band)
    for hours, values in {2: [0.9] * 4, 3: [0.6, -0.2, None, 0.5], 4: [0.9] * 4}.items():
        past.add("asset_health", assets, ts=THEN + hours * HOUR, tci=values)
    past.db.execute("DELETE FROM asset_health WHERE tci IS NULL")
    assert outcomes(past, "subject, actual, has_happened, is_right") == {
        "inside": ("3 h", 0.6, False, True),
        "outside": ("3 h", -0.2, True, False),
    }
    assert past.query("SELECT rmse FROM track_record") == [(approx(0.5),)]  # √((0.01 + 0.49) / 2)


def test_a_countdown_is_right_if_the_end_lies_in_its_interval(past):
    # What was said (low, hours, high), and the hours to the alert. The reach is 100 hours.
    cases = {
        "inside": (10, 20, 40, 30),
        "early": (10, 20, 40, 5),
        "never came": (10, 20, 40, None),
        "open end": (10, 20, None, 101),
        "rightly calm": (None, None, None, None),
        "surprise": (None, None, None, 100),
        "already there": (0, 0, 0, 1),
        "feed died": (None, None, None, None),
    }
    for asset, (low, hours, high, took) in cases.items():
        said = {"hours_low": low, "hours": hours, "hours_high": high, "is_stale": False, **SAID}
        past.add("time_remaining_history", [asset], as_of=THEN, target="limit", **said)
        past.add("asset_condition", [asset], ts=THEN + DAY if asset == "feed died" else NOW)
        past.add("asset_health", [asset], ts=THEN + (took or 1) * HOUR, is_alert=bool(took))
    past.add("defects", ["rightly calm"], ts=THEN + HOUR)  # not the target
    assert outcomes(past, "actual, is_right") == {
        "inside": (30, True),
        "early": (5, False),
        "never came": (None, False),
        "open end": (None, True),
        "rightly calm": (None, True),
        "surprise": (100, False),
    }
    means = "SELECT mean_predicted, mean_actual, share_happened_flagged FROM track_record"
    assert past.query(means) == [approx((20, 17.5, 2 / 3))]


def test_advice_is_right_if_the_next_unplanned_visit_did_it(past):
    statuses = dict.fromkeys(["done", "other job", "only serviced", "too late"], "advised")
    statuses |= {"calm": "no repair needed", "missed": "no repair needed", "mute": "abstained"}
    for asset, status in statuses.items():
        said = {"status": status, "is_advised": status == "advised", "as_of": THEN, **SAID}
        past.add("repair_recommendations_history", asset, rank=[1, 2], action=["a", "b"], **said)
    past.add(
        "repair_actions",
        ["done", "done", "other job", "only serviced", "too late", "missed"],
        ts=[THEN + days * DAY for days in (1, 1, 1, 1, 4, 3)],
        action=["b", "a", "b", "a", "a", "a"],
        is_planned=[False, False, False, True, False, False],
    )
    assert outcomes(past, "has_happened, is_right") == {
        "done": (True, True),
        "other job": (True, False),
        "only serviced": (False, False),
        "too late": (False, False),
        "calm": (False, True),
        "missed": (True, False),
    }


def test_risk_is_scored_by_quarter_and_makes_no_call(past):
    march = utc("2024-03-31T23:00")
    for as_of in (march, THEN, NOW - DAY):
        past.add("defect_risk_history", ["A", "B"], as_of=as_of, probability=[0.3, 0.1], **SAID)
    past.add("defects", ["A", "B"], ts=[march + DAY, march])
    figures = "month(quarter), predictions, share_right, mean_predicted, mean_actual, rmse"
    assert past.query(f"SELECT {figures} FROM track_record ORDER BY quarter") == [
        (1, 2, None, approx(0.2), 0.5, approx(0.5)),
        (4, 2, None, approx(0.2), 0, approx(sqrt(0.05))),
    ]


@pytest.mark.slow
def test_a_year_later_every_model_of_the_demo_has_a_record(demo, tmp_path):
    assert demo.query("FROM prediction_outcomes") == []
    plant = Plant(shutil.copytree(demo.root, tmp_path / "later"))
    [(turbine, action)] = demo.query(
        """SELECT asset_id, action FROM repair_recommendations WHERE rank = 1 AND is_advised
           ORDER BY repair_probability DESC LIMIT 1"""
    )
    riskiest = demo.value("SELECT arg_max(asset_id, probability) FROM defect_risk")
    flooded = """SELECT asset_id, tag, ts + INTERVAL 24 HOUR AS ts,
                        if(tag = 'cover_water_level', 800, value) AS value
                 FROM readings
                 WHERE asset_id = 'HYD-01' AND ts > build_as_of() - INTERVAL 24 HOUR"""
    plant.write("readings_later.parquet", demo.frame(flooded))
    repair = {"asset_id": [turbine], "ts": story.NOW + DAY, "action": action, "is_planned": False}
    plant.write("repairs_later.parquet", pl.DataFrame(repair))
    defects = {
        "asset_id": ["HYD-01", riskiest, "HYD-02"],
        "ts": [story.NOW + 30 * HOUR, story.NOW + 200 * DAY, story.NOW + 366 * DAY],
        "defect_type": "clogged drainage channels",
    }
    plant.write("defects_later.parquet", pl.DataFrame(defects))
    plant.build("track_record")

    came = "SELECT model, subject, asset_id, actual FROM prediction_outcomes WHERE has_happened"
    found = {row[:3]: row[3] for row in plant.query(came)}
    assert found.pop(("time_remaining", "limit", "HYD-01")) <= 3  # an alert takes three readings
    assert found == {
        ("defect_probability", "clogged drainage channels", "HYD-01"): 1,
        ("health_forecast", "3 h", "HYD-01"): approx(-50 / 90),
        ("health_forecast", "10 h", "HYD-01"): approx(-50 / 90),
        ("time_remaining", "defect", "HYD-01"): 30,
        ("repair_recommendations", None, turbine): 1,
        ("defect_risk", None, "HYD-01"): 1,
        ("defect_risk", None, riskiest): 1,
    }
    risk = "SELECT predictions, mean_predicted FROM track_record WHERE model = 'defect_risk'"
    [said] = demo.query("SELECT count(*), avg(probability) FROM defect_risk")
    assert plant.query(risk) == [approx(said)]
