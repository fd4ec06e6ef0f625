"""The manager in the loop."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

import gridvitals
from tests.plant import REPOSITORY, run_cli, utc
from tests.repairs import station
from tests.repairs.station import END, ago, build, first, said

KEPT = "SELECT asset_id, as_of, action, verdict, rating, correct_action FROM feedback ORDER BY ALL"


def notes(plant):
    return [note for (note,) in plant.query("SELECT note FROM build_notes")]


def test_command_python_and_csv_all_count_and_survive_a_rebuild(copy):
    done = run_cli("feedback", copy.root, "seal", "accept", "--rating", 5)
    assert done.stdout.startswith('Accepted "Replace seal" for seal'), done.stderr
    gridvitals.feedback(copy.root, "quiet", "accept", as_of="2030-01-01")
    gridvitals.feedback(copy.root, "seal too", rating=1)
    dropped = "Asset ID;verdict;rating;correct_action\nbearing;;;Clean filter\nmotor;;;\n"
    build(copy.write("feedback/monday.csv", dropped))
    expected = [
        ("bearing", END, "Grease bearing", "reject", None, "Clean filter"),
        ("quiet", END, "none", "accept", None, None),
        ("seal", END, "Replace seal", "accept", 5, None),
        ("seal too", END, "Replace seal", "reject", 1, None),
    ]
    assert copy.query(KEPT) == expected
    assert copy.query("FROM repair_acceptance") == [(utc("2024-11-25"), 4, 2, 2, 1, 0.5, 0.5, 3)]
    assert first(copy, "bearing") == "Clean filter"
    assert not build(copy).seconds

    # The dropped row keeps its meaning, though the time and the recommendation have moved on.
    (copy.root / "warehouse.duckdb").unlink()
    build(copy.write("alarms_2.csv", station.alarm_log([("P0", ago(-1), station.NOISE)])))
    assert copy.query(KEPT) == expected
    assert first(copy, "bearing") == "Clean filter"
    assert (copy.root / "feedback/monday.csv").read_text() == dropped


def test_each_rejection_brings_the_next_candidate_for_that_case_only(copy):
    candidates = [row["action"] for row in said(copy, "seal")]
    for candidate in candidates[1:]:
        gridvitals.feedback(copy.root, "seal", "reject")
        build(copy)
        assert first(copy, "seal") == candidate
    assert "Already rejected: " in said(copy, "seal")[0]["evidence"]
    assert first(copy, "seal too") == "Replace seal"

    # When the same alarms come again weeks later, it is a new case.
    build(
        copy.write("alarms_2.csv", station.alarm_log(station.cascade("seal", station.SEAL, -600)))
    )
    assert first(copy, "seal") == "Replace seal"


def test_the_managers_last_word_stands(copy):
    gridvitals.feedback(copy.root, "seal", correct_action="Tighten gland", as_of=ago(3))
    build(copy)
    assert first(copy, "seal") == "Tighten gland"
    assert first(copy, "seal too") == "Replace seal"  # one correction does not outweigh history
    gridvitals.feedback(copy.root, "seal", correct_action="no repair")
    build(copy)
    assert first(copy, "seal") == "no repair needed"


def test_corrections_change_a_habit_and_no_other_advice(copy):
    others = """SELECT asset_id, action, round(probability, 6), status FROM repair_recommendations
                WHERE asset_id IN ('bearing', 'motor', 'quiet') ORDER BY asset_id, rank"""
    before = copy.query(others)
    cases = [(f"new {n}", 100 + 10 * n) for n in range(10)]
    alarms = [row for asset, hours in cases for row in station.cascade(asset, station.SEAL, hours)]
    alarms += [(a, ago(hours + h), station.NOISE) for a, hours in cases for h in range(30, 400, 64)]
    build(copy.write("alarms_2.csv", station.alarm_log(alarms)))
    rows = [f"{asset},{ago(hours - 1)},Tighten gland\n" for asset, hours in cases]
    build(copy.write("feedback/x.csv", "asset_id,as_of,correct_action\n" + "".join(rows)))
    assert first(copy, "seal") == "Tighten gland"
    assert copy.query(others) == before
    verdict = "SELECT verdict FROM internal.model_versions WHERE is_serving"
    assert copy.value(verdict).startswith("No worse")
    build(copy, retrain=True)
    assert first(copy, "seal") == "Tighten gland"
    assert copy.value(verdict).startswith("No worse")


def test_a_model_that_is_worse_on_held_back_visits_is_not_promoted(copy):
    """A batch of old work orders arrives that pairs the alarms with the wrong repair."""
    serving = "SELECT model_version FROM models WHERE is_serving"
    before, alarms, repairs = copy.value(serving), [], []
    for n in range(120):
        is_recent = n < 24
        hours = -100 - 10 * n if is_recent else 60 * n
        alarms += station.cascade(f"N{n}", station.SEAL, hours + 3)
        repairs.append((f"N{n}", ago(hours), "Replace seal" if is_recent else "Paint", False))
    copy.write("alarms_2.csv", station.alarm_log(alarms))
    build(copy.write("repairs_2.csv", station.repair_log(repairs)), retrain=True)
    assert copy.value(serving) == before
    verdict = "SELECT verdict FROM internal.model_versions WHERE NOT is_serving"
    assert copy.value(verdict).startswith("Worse")


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ({"asset_id": "sael", "verdict": "accept"}, 'Did you mean "seal"'),
        ({"verdict": "maybe"}, "accept or reject"),
        ({"rating": 6}, "from 1 to 5"),
        ({"rating": 0}, "from 1 to 5"),
        ({}, "needs a verdict"),
        ({"verdict": "reject", "action": "Replace seel"}, 'Did you mean "Replace seal"'),
        ({"verdict": "reject", "as_of": "yesterday"}, "not a time"),
        ({"verdict": "reject", "as_of": "2001-01-01"}, "no recommendation"),
    ],
)
def test_an_unfit_answer_is_refused(built, answer, message):
    with pytest.raises(gridvitals.UserError, match=message):
        gridvitals.feedback(built.root, **{"asset_id": "seal"} | answer)
    assert not (built.root / "feedback").exists()


def test_bad_rows_are_named_and_taken_once_mended(copy):
    copy.write("feedback/a.csv", "asset_id,verdict\nseal,accept\nmotor,rejekt\n")
    copy.write("feedback/b.csv", "asset_id,verdict,corect_action\nseal,reject,Paint\n")
    copy.write("feedback/c.json", "{").build("feedback")
    assert copy.query("SELECT asset_id, path, line FROM feedback") == [
        ("seal", "feedback/a.csv", 2)
    ]
    for place in ("a.csv: line 3: The verdict", 'b.csv: it has no column "correct', "c.json"):
        assert any(place in note for note in notes(copy))
    (copy.root / "feedback/b.csv").unlink()
    (copy.root / "feedback/c.json").unlink()
    copy.write("feedback/a.csv", "asset_id,verdict\nmotor,reject\nseal,accept\n").build("feedback")
    assert copy.query("SELECT asset_id FROM feedback ORDER BY ALL") == [("motor",), ("seal",)]
    assert not any("Not taken" in note for note in notes(copy))


WRITER = """
import itertools, sys, gridvitals
for n in itertools.count():
    path = gridvitals.feedback(sys.argv[1], "seal", rating=3, comment=f"{sys.argv[2]} {n}")
    print(path, flush=True)
"""


def test_writers_beside_a_build_lose_nothing_when_they_are_killed(copy):
    def write_until_killed(number):
        command = [sys.executable, "-c", WRITER, copy.root, str(number)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=REPOSITORY) as writer:
            paths = [writer.stdout.readline() for _ in range(3 + number)]
            writer.kill()
        assert all(paths)
        return {f"{number} {n}" for n in range(len(paths))}

    copy.write("feedback/.cut-short.tmp", '[{"asset_id": "se')
    with ThreadPoolExecutor() as pool:
        confirmed = pool.map(write_until_killed, range(3))
        copy.write("feedback/a.csv", "asset_id,rating,comment\nseal,3,dropped\n").build("feedback")
        confirmed = set().union({"dropped"}, *confirmed)
    copy.build("feedback")
    loaded = [comment for (comment,) in copy.query("SELECT comment FROM feedback")]
    assert confirmed <= set(loaded) and len(loaded) == len(set(loaded))
    assert len(loaded) == sum(
        len(json.loads(f.read_text())) for f in copy.root.glob("feedback/*.json")
    )


def test_a_workbook_of_answers(copy):
    (copy.root / "feedback").mkdir()
    rows = {"asset_id": ["seal"], "as_of": [END.replace(tzinfo=None)], "rating": [4.0]}
    pl.DataFrame(rows).write_excel(copy.root / "feedback/week.xlsx")
    copy.build("feedback")
    assert copy.query(KEPT) == [("seal", END, "Replace seal", "accept", 4, None)], notes(copy)
