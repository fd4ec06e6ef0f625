"""What the recommender says of the station's open cases."""

import subprocess
import sys

import numpy as np
import pytest

from tests.plant import REPOSITORY, Plant
from tests.repairs import station
from tests.repairs.station import END, ago, first, said

AT = "SELECT * EXCLUDE model_version FROM live.repair_recommendations_at(?, ?) ORDER BY rank"


def test_three_ranked_repairs_with_the_alarms_and_past_repairs_behind_them(built):
    rows = said(built, "seal")
    assert [row["rank"] for row in rows] == [1, 2, 3]
    assert first(built, "seal") == "Replace seal"
    assert rows[0]["probability"] > 0.8 > 0.1 > rows[1]["probability"] >= rows[2]["probability"]
    alarms, similar = rows[0]["evidence"].split(" Similar repairs: ")
    assert "seal leak detected ×3" in alarms and "discharge pressure low ×3" in alarms
    done = "SELECT asset_id || ' on ' || ts::DATE FROM repairs WHERE action = 'Replace seal'"
    assert set(similar.removesuffix(".").split("; ")) <= {text for (text,) in built.query(done)}


def test_background_alarms_are_never_evidence(built):
    advised = "SELECT evidence FROM repair_recommendations WHERE is_advised"
    assert not any("door open" in text for (text,) in built.query(advised))


def test_both_actions_of_a_visit_are_likely(built):
    rows = said(built, "motor")[:2]
    assert {row["action"] for row in rows} == {"Replace motor", "Align shaft"}
    assert min(row["probability"] for row in rows) > 0.75


def test_a_healthy_asset_needs_no_repair(built):
    assert first(built, "quiet") == "no repair needed"
    assert said(built, "quiet")[0]["evidence"].startswith("No repair needed")


def test_planned_work_teaches_nothing(built):
    assert first(built, "oil") == "no repair needed"
    assert not built.query("FROM repair_recommendations WHERE action = 'Change oil'")


def test_it_abstains_on_unknown_alarms_and_names_them(built):
    row = said(built, "strange")[0]
    assert (row["status"], row["is_advised"], row["repair_probability"]) == (
        "abstained",
        False,
        None,
    )
    assert row["evidence"].startswith("Abstained") and "smoke in kiosk ×3" in row["evidence"]


def test_alarms_are_answered_by_a_repair_or_by_the_right_planned_work(built):
    assert first(built, "repaired") == first(built, "overhauled") == "no repair needed"
    assert first(built, "serviced") == "Replace seal"
    before = "SELECT action, is_advised FROM live.repair_recommendations_at(?, ?) WHERE rank = 1"
    assert built.query(before, "repaired", ago(5.5)) == [("Replace seal", True)]


def test_the_three_faces_agree(built):
    stored = built.query("FROM repair_recommendations ORDER BY asset_id, rank")
    assert len(stored) == 3 * (8 + len(station.OPEN_CASES))
    assert built.query("FROM live.repair_recommendations ORDER BY asset_id, rank") == stored
    assert built.query(AT, "motor", END) == [row[:-1] for row in stored if row[0] == "motor"]
    assert built.query(AT, "nobody", END) == built.query(AT, "seal", None) == []


def test_later_data_never_changes_an_earlier_answer(copy):
    asks = [(asset, ago(hours)) for asset in ("seal", "bearing", "P1") for hours in (4, 12, 700)]
    before = [copy.query(AT, *ask) for ask in asks]
    later = [(asset, ago(3), "Motor overload") for asset in ("seal", "bearing", "P1")]
    copy.write("alarms_2.csv", station.alarm_log(later))
    copy.write("repairs_2.csv", station.repair_log([("seal", ago(3.9), "Replace seal", False)]))
    station.build(copy)
    assert [copy.query(AT, *ask) for ask in asks] == before
    assert first(copy, "seal") == "no repair needed"


def test_the_backtest_stands_beside_its_baseline(built):
    figures = built.frame("FROM model_metrics WHERE split = 'time'")
    [accuracy] = figures.filter(metric="top_1_accuracy", subject="1 h ahead").to_dicts()
    assert accuracy["value"] > 0.9 and accuracy["baseline_value"] < 0.5
    assert figures.filter(metric="advised_on_quiet_days")["value"].item() <= 0.04
    horizon = "SELECT parameters ->> 'horizon_days' FROM models WHERE is_serving"
    assert float(built.value(horizon)) == 3


def test_alarms_that_say_nothing_get_the_baseline_and_no_advice(plant):
    alarms, repairs = station.history()
    hours = np.random.default_rng(0).uniform(0, 9600, len(repairs))
    repairs = [(asset, ago(h), *rest) for h, (asset, _, *rest) in zip(hours, repairs, strict=True)]
    plant.write("alarms.csv", station.alarm_log([a for a in alarms if a[2] == station.NOISE]))
    station.build(plant.write("repairs.csv", station.repair_log(repairs)))
    [(algorithm, note)] = plant.query("SELECT algorithm, note FROM models WHERE is_serving")
    assert algorithm == "most frequent action" and "no repair is advised" in note
    assert plant.value("SELECT bool_or(is_advised) FROM repair_recommendations") is False


def test_a_fleet_with_more_visits_than_it_uses_still_learns_from_a_long_period(plant):
    station.build(station.write(plant).write("gridvitals.toml", "[repairs]\nmax_visits = 50"))
    [(visits, start)] = plant.query(
        "SELECT parameters ->> 'visits', data_start FROM models WHERE is_serving"
    )
    assert visits == "50" and start < ago(300 * 24)
    assert first(plant, "seal") == "Replace seal"


def test_a_new_mapping_retrains(copy):
    (copy.root / "action_mapping.csv").write_text("text,action\nReplace seal,SEAL-01\n")
    station.build(copy)
    assert first(copy, "seal") == "SEAL-01"


@pytest.mark.parametrize("visits", [0, 3])
def test_too_few_repairs_are_explained(plant, visits):
    alarms, repairs = station.history()
    plant.write("alarms.csv", station.alarm_log(alarms))
    if visits:
        plant.write("repairs.csv", station.repair_log([r for r in repairs if not r[3]][:visits]))
    station.build(plant)
    assert plant.query("FROM live.repair_recommendations") == []
    assert "Needs" in plant.value("SELECT note FROM models WHERE model = 'repair_recommendations'")


@pytest.mark.slow
def test_a_network_is_scored_without_torch_or_scikit_learn(tmp_path):
    plant = station.write(Plant(tmp_path)).write("gridvitals.toml", '[repairs]\nmodel = "lstm"')
    station.build(plant)
    assert plant.value("SELECT algorithm FROM models WHERE is_serving") == "lstm"
    plant.write("alarms_2.csv", station.alarm_log([("quiet", ago(-1), station.NOISE)]))
    script = f"""if True:
        import sys, gridvitals
        gridvitals.build({str(tmp_path)!r}, select=["repair_recommendations"])
        print(gridvitals.connect({str(tmp_path)!r}).sql(
            "SELECT action FROM live.repair_recommendations WHERE asset_id = 'seal' AND rank = 1"
        ).fetchone()[0], "torch" in sys.modules, "sklearn" in sys.modules)"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, cwd=REPOSITORY
    )
    assert done.stdout.endswith("Replace seal False False\n"), done.stderr
