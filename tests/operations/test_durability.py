import os
import random
import resource
import subprocess
import sys
import time

import dagster as dg
import pytest

from assets.instance import open_instance
from tests.operations import pumps
from tests.plant import run_cli
from warehouse.storage.folder import Folder

KILLS = int(os.environ.get("KILLS", 3))


def start_build(plant, **options):
    command = [sys.executable, "-m", "gridvitals", "build", plant.root]
    return subprocess.Popen(command, stdout=-1, stderr=-1, text=True, **options)


def wait_for_draft(plant, build):
    """Most of a small build is start-up, where a kill would prove nothing."""
    draft = Folder(plant.root).scratch
    stale = draft.exists() and draft.stat().st_ctime_ns
    while build.poll() is None:
        try:
            if draft.stat().st_ctime_ns != stale:
                break
        except FileNotFoundError:
            pass
        time.sleep(0.005)
    return time.monotonic()


@pytest.fixture
def plant(plant):
    pumps.start(plant).build()
    return plant


def test_a_kill_at_any_moment_leaves_one_whole_build_and_loses_nothing(plant):
    def arrive(day):
        pumps.add_day(plant, day)
        answer = f"asset_id,action,verdict,comment\nP1,clean,accept,day {day}\n"
        plant.write(f"feedback/{day}.csv", answer)
        build = start_build(plant)
        return build, wait_for_draft(plant, build)

    build, began = arrive(1)
    build.communicate()
    seconds, published, chance = time.monotonic() - began, 2, random.Random(0)
    for day in range(2, KILLS + 2):
        build, _ = arrive(day)
        time.sleep(chance.uniform(0, seconds))
        build.kill()
        build.communicate()
        assert pumps.days_published(plant) in (published, day + 1)
        published = pumps.days_published(plant)
        assert plant.value("SELECT count(*) FROM feedback") == published - 1
    assert run_cli("build", plant.root).returncode == 0
    assert pumps.days_published(plant) == KILLS + 2
    assert plant.value("SELECT count(*) FROM feedback") == KILLS + 1
    assert pumps.unlisted_files(plant) == set()
    with open_instance(Folder(plant.root)) as instance:
        assert all(run.is_finished for run in instance.get_runs())
        event = instance.get_latest_materialization_event(dg.AssetKey("readings"))
    rows = event.asset_materialization.metadata["dagster/row_count"].value
    assert rows == (KILLS + 2) * pumps.ROWS_A_DAY


def test_two_builds_at_once_take_turns(plant):
    pumps.add_day(plant, 1)
    builds = [start_build(plant), start_build(plant)]
    errors = [build.communicate()[1] for build in builds]
    assert [build.returncode for build in builds] == [0, 0], errors
    assert pumps.days_published(plant) == 2
    assert plant.value("SELECT count(*) FROM builds") == 2


@pytest.mark.parametrize("share_of_warehouse", [0.001, 1])
def test_a_disk_that_takes_no_more_stops_the_build_with_a_message(plant, share_of_warehouse):
    # At 0.001 Dagster's record cannot be written; at 1 the draft is copied but cannot grow.
    room = int((plant.root / "warehouse.duckdb").stat().st_size * share_of_warehouse)
    pumps.add_day(plant, 1)
    plant.write(
        "assets.csv", "asset_id,site\n" + "".join(f"A{n},{n**5}x\n" for n in range(200_000))
    )
    full = start_build(
        plant, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    )
    message = full.communicate()[1]
    assert full.returncode == 1
    assert "Error: " in message
    assert "Traceback" not in message
    assert pumps.days_published(plant) == 1
    assert pumps.unlisted_files(plant) == set()
    (plant.root / "data" / "assets.csv").unlink()
    plant.build()
    assert pumps.days_published(plant) == 2


def test_a_truncated_input_loses_no_loaded_row(plant):
    path = plant.root / "data" / "readings_000.csv"
    whole, total = path.read_text(), plant.value("SELECT sum(value) FROM readings")
    path.write_text(whole[: whole.index("\n", len(whole) // 2) + 12])
    plant.build()
    assert pumps.days_published(plant) == 1
    assert plant.value("SELECT sum(value) FROM readings") == total
