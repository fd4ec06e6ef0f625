import json
import shutil

import duckdb
import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from tests.defects.fleet import at, defects, ramp, readings
from tests.plant import Plant
from udfs.defects.model import DefectModel
from udfs.payload import Payload

HOURS, TRAINED_AT, SENSOR_DIED_AT = 3600, 2700, 3400
LEAKS = {"P1": [400, 1300, 2100, 3100], "P2": [700, 1600, 2500], "P3": [1000, 1900, 3300]}
ASSETS = ("warning_backtest", "defect_probability_history", "live.defect_probability_at")
ORDERED = "FROM {} ORDER BY asset_id, defect_type, ts"


def clock(hour):
    return f"{at(hour):%Y-%m-%dT%H:%M}"


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    """Pumps that leak; fans, not in the register, with one untyped defect; a valve with none; a
    mast without readings. It is trained at one time and then updated."""
    random = np.random.default_rng(0)

    def noise():
        return random.normal(size=HOURS)

    rows = [
        readings(pump, level=noise() + ramp(HOURS, leaks), oil=noise(), on=noise() > 0)
        for pump, leaks in LEAKS.items()
    ]
    rows += [
        readings("P4", level=noise(), oil=noise(), on=noise() > 0).filter(pl.col("ts") > at(3000)),
        readings("F1", vibration=noise() + ramp(HOURS, [2000])),
        readings("F2", vibration=noise()),
        readings("V1", level=noise(), oil=noise()),
    ]
    rows[1] = rows[1].filter((pl.col("tag") != "level") | (pl.col("ts") <= at(SENSOR_DIED_AT)))
    log = [defects(pump, leaks, "leak") for pump, leaks in LEAKS.items()]
    log += [defects("F1", [-500, 2000], None), defects("M1", [900, 1800], "rust")]
    plant = Plant(tmp_path_factory.mktemp("fleet"))
    plant.write("readings.parquet", pl.concat(rows)).write("defects.parquet", pl.concat(log))
    plant.write(
        "assets.csv", "asset_id,asset_type\nP1,pump\nP2,pump\nP3,pump\nP4,pump\nV1,valve\nM1,mast"
    )
    plant.write(
        "tags.csv", "tag,limit_low,limit_high,role\nlevel,-99,99,\nvibration,-7,7,\non,,,context"
    )
    plant.write("gridvitals.toml", "[condition]\ntuning_seconds = 2")
    plant.build(*ASSETS, as_of=clock(TRAINED_AT))
    plant.first_scores = plant.frame(ORDERED.format("defect_probability"))
    plant.build(*ASSETS, "models", "model_metrics", as_of=clock(HOURS))
    return plant


def test_a_defect_type_is_scored_only_for_its_kind_newcomers_included(fleet):
    assert fleet.query(
        """SELECT defect_type, algorithm, list(DISTINCT asset_id ORDER BY asset_id)
           FROM defect_probability GROUP BY ALL ORDER BY ALL"""
    ) == [("leak", "vote", ["P1", "P2", "P3", "P4"]), ("unspecified", "index_alone", ["F1", "F2"])]


def test_the_updated_series_equals_the_live_view_and_keeps_its_past(fleet):
    stored = fleet.frame(ORDERED.format("defect_probability"))
    live = fleet.frame(ORDERED.format("live.defect_probability"))
    assert_frame_equal(stored, live, check_exact=True)
    assert_frame_equal(stored.filter(pl.col("ts") <= at(TRAINED_AT)), fleet.first_scores)
    assert stored["ts"].max() == at(HOURS - 1)


def test_without_the_tag_that_tells_of_a_defect_there_is_no_score_rather_than_a_low_one(fleet):
    newest = "SELECT max(ts) FROM {} WHERE asset_id = 'P2'"
    assert fleet.value(newest.format("asset_health")) == at(HOURS - 1)
    assert fleet.value(newest.format("defect_probability")) == at(SENSOR_DIED_AT + 3)  # its hold


def test_a_corrected_reading_rescores_only_the_week_after_it(fleet, tmp_path):
    copy = Plant(shutil.copytree(fleet.root, tmp_path / "copy"))
    copy.write("readings_late.csv", f"asset_id,tag,ts,value\nP2,level,{clock(2950)},60")
    copy.build("defect_probability", as_of=clock(HOURS))
    place = "asset_id = 'P2' AND tag = 'level'"
    [expected] = copy.query(
        f"""SELECT avg(value), regr_slope(value, epoch(ts) / 3600) FROM readings
            WHERE {place} AND ts > ? AND ts <= ?""",
        *(at(hour) for hour in (2952 - 168, 2952)),
    )
    trends = f"SELECT mean_168h, slope_168h FROM condition_features WHERE {place} AND ts = ?"
    assert copy.query(trends, at(2952)) == [pytest.approx(expected, rel=1e-4)]
    stored = copy.frame(ORDERED.format("defect_probability"))
    assert_frame_equal(stored, copy.frame(ORDERED.format("live.defect_probability")))
    assert not stored.equals(fleet.frame(ORDERED.format("defect_probability")))
    first, last = copy.query(
        """SELECT first_ts, last_ts FROM internal.parts
           WHERE name = 'defect_probability' ORDER BY row_count LIMIT 1"""
    )[0]
    assert at(2900) < first <= at(2950) and at(2950 + 167) <= last < at(3200)


def test_the_macro_takes_a_callers_own_columns(fleet):
    assert fleet.query(
        """SELECT scores.asset_id, scores.ts FROM (VALUES ('P1', ?), ('P2', ?)) asked(asset_id, ts),
               live.defect_probability_at(asset_id, ts) AS scores ORDER BY ALL""",
        at(50),
        at(70),
    ) == [("P1", at(50)), ("P2", at(70))]


def test_the_macro_gives_the_last_whole_hour_and_the_model_called_directly_agrees(fleet):
    [(ts, probability, tag, version)] = fleet.query(
        "SELECT ts, probability, tag, model_version FROM live.defect_probability_at('P1', ?)",
        at(3090.5),
    )
    assert (ts, tag) == (at(3090), "level")
    payload = fleet.value(
        "SELECT payload FROM internal.model_payloads WHERE model_version = ?", version
    )
    row = fleet.frame(
        f"""SELECT kind, features FROM internal.condition_vectors JOIN internal.defect_kinds
            USING (asset_id) WHERE asset_id = 'P1' AND ts = '{ts}'"""
    ).to_arrow()
    model = DefectModel.from_payload(Payload.from_bytes(payload))
    [[direct]] = model.score(*(column.combine_chunks() for column in row.columns)).to_pylist()
    assert direct["probability"] == probability > 0.8


def test_the_backtest_tests_only_defects_that_the_model_had_not_seen(fleet):
    with duckdb.connect(fleet.root / "warehouse.duckdb", read_only=True) as plain:
        rows = plain.sql("FROM warning_backtest ORDER BY ts").pl()
    untested, tested = rows.filter(~pl.col("is_tested")), rows.filter("is_tested")
    assert list(tested["ts"]) == [at(hour) for hour in (1600, 1900, 2100, 2500, 3100, 3300)]
    assert list(tested["note"].str.starts_with("Held back")) == [True] * 4 + [False] * 2
    assert tested["warning_hours"].is_between(10, 100).all()
    assert untested["is_warned"].is_null().all()
    first, second = untested.filter(asset_id="F1")["note"]
    assert "before the asset's readings" in first and "too few" in second
    assert "M1" not in rows["asset_id"]


def test_models_says_what_was_validated_beside_baselines(fleet):
    note, parameters = fleet.query(
        "SELECT note, parameters FROM models WHERE model = 'defect_probability'"
    )[0]
    assert "beat the baselines on held-back defects: leak (pump) (8 on record, 4 tested)" in note
    assert "Too few defects to validate" in note
    assert json.loads(parameters)["leak (pump)"]["lead_hours"] == 72
    losses = fleet.query(
        """SELECT split, baseline, value < baseline_value FROM model_metrics
           WHERE metric = 'log_loss' ORDER BY ALL"""
    )
    assert losses == [
        (split, baseline, True)
        for split in ("time", "unseen_assets")
        for baseline in ("base_rate", "index_alone")
    ]


def test_history_holds_only_what_was_said_at_the_time(fleet):
    assert fleet.value("SELECT min(ts) FROM defect_probability_history") == at(TRAINED_AT)


@pytest.mark.parametrize("change", ["recalibrated", "history lost"])
def test_a_retrained_model_serves_only_if_it_wins_on_later_data(fleet, tmp_path, change):
    copy = Plant(shutil.copytree(fleet.root, tmp_path / "copy"))
    level = fleet.frame(
        "SELECT asset_id, tag, ts, value FROM readings WHERE tag = 'level' ORDER BY asset_id, ts"
    )
    if change == "recalibrated":  # the incumbent now warns all the time
        level = level.with_columns(pl.col("value") + 8)
    else:  # the challenger has nothing to learn from
        level = level.filter(pl.col("ts") < at(3110)).with_columns(pl.col("value").shuffle(seed=0))
    copy.write("readings_new.parquet", level)
    copy.build("defect_probability_model", retrain=True, as_of=clock(HOURS))
    [(_, old_serves), (verdict, new_serves)] = copy.query(
        """SELECT verdict, is_serving FROM internal.model_versions
           WHERE model = 'defect_probability' ORDER BY trained_at"""
    )
    wins = change == "recalibrated"
    assert (new_serves, old_serves) == (wins, not wins)
    assert verdict.startswith("No worse than" if wins else "Worse than")
    assert "on held-back data: log loss" in verdict


def test_without_a_defect_among_the_readings_the_model_says_what_it_needs(plant):
    plant.write("readings.parquet", readings("A", level=[1, 2, 3]))
    plant.write("defects.parquet", defects("A", [-900], "leak"))
    plant.build("warning_backtest")
    [(status, note)] = plant.query("SELECT status, note FROM internal.model_problems")
    assert status == "waiting" and note.startswith("Needs a defect with readings")
    assert plant.query("SELECT is_tested FROM warning_backtest") == [(False,)]
