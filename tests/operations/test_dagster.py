import os
import shutil
import subprocess
import sys
import time

import dagster as dg
import pytest

import gridvitals
from assets import runs
from assets.graph import Graph
from tests.operations import pumps
from tests.operations.sensing import Daemon, materialized
from tests.plant import Plant
from warehouse import settling
from warehouse.models import registry
from warehouse.schema import TABLES
from warehouse.storage.folder import Folder


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    plant = pumps.start(Plant(tmp_path_factory.mktemp("pumps")))
    gridvitals.build(plant.root)
    return plant


@pytest.fixture
def plant(built, tmp_path):
    return Plant(shutil.copytree(built.root, tmp_path / "plant"))


def test_every_table_is_a_described_asset_with_true_lineage(built):
    specs = {
        ".".join(spec.key.path): spec
        for spec in gridvitals.definitions(built.root).resolve_all_asset_specs()
    }
    public = {name for name in TABLES if not name.startswith("internal.")}
    assert public - specs.keys() <= {"builds", "build_notes", "risk_comparison", "risk_search"}
    assert all(spec.description for spec in specs.values())
    assert all(specs[name].metadata["dagster/column_schema"] for name in public & specs.keys())
    graph = Graph(Folder(built.root))
    assert {"readings", "tags"} <= graph.with_ancestors(["asset_health"])
    assert "alarms" not in graph.with_ancestors(["asset_health"])
    assert {"assets", "defects", "defect_risk_model"} <= graph.with_ancestors(["defect_risk"])


def test_the_sensor_builds_what_has_arrived_and_waits_for_a_copy(plant, monkeypatch):
    daemon = Daemon(plant)
    assert materialized(daemon.tick()) == {}
    assert daemon.tick() == "No news."
    plant.write("gridvitals.toml", "[operations]\nsettle_seconds = 3600")
    pumps.add_day(plant, 1)
    assert daemon.tick().startswith("Waiting for")

    # An hour on, day 1 has settled, while day 2 is still being written to.
    later = time.time() + 3601
    monkeypatch.setattr(settling, "time", type("Clock", (), {"time": lambda: later}))
    os.utime(pumps.add_day(plant, 2).root / "data" / "readings_002.csv", (later, later))
    facts = materialized(daemon.tick())
    assert facts["readings"]["dagster/row_count"] == 2 * pumps.ROWS_A_DAY
    assert not {"tags", "defect_risk_model"} & facts.keys()
    assert pumps.days_published(plant) == 2
    assert daemon.tick() == "Waiting for readings_002.csv to stop changing."


def test_a_failed_build_is_recorded_with_nothing_materialised(plant):
    pumps.add_day(plant, 1).write("alarms.csv", "this,is\nno,log\n")
    result = Daemon(plant).tick()
    assert not result.success
    assert materialized(result) == {}
    assert pumps.days_published(plant) == 1


def test_a_model_that_fails_is_a_failure_everywhere_and_the_rest_is_published(
    plant, monkeypatch, capsys
):
    incumbent = registry.incumbent

    def broken(build, model):
        if build.turn.name == "defect_risk_model":
            raise MemoryError("no room")
        return incumbent(build, model)

    monkeypatch.setattr(registry, "incumbent", broken)
    pumps.add_day(plant, 1)
    result = Daemon(plant).retrain()
    assert not result.success
    assert "asset_health" in materialized(result)
    assert "defect_risk_model" not in materialized(result)
    assert pumps.days_published(plant) == 2

    from gridvitals.cli import main

    monkeypatch.setattr(sys, "argv", ["gridvitals", "build", str(plant.root), "--retrain"])
    with pytest.raises(SystemExit, match=r"defect_risk failed to train\. MemoryError: no room"):
        main()
    monkeypatch.setattr(sys, "argv", ["gridvitals", "status", str(plant.root)])
    with pytest.raises(SystemExit):
        main()
    [line] = [line for line in capsys.readouterr().out.splitlines() if "no room" in line]
    assert line.split()[:2] == ["defect_risk", "failed"]


def test_only_a_person_renews_learned_limits(plant):
    def learned_until():
        return plant.value("SELECT max(learned_until) FROM tag_limits WHERE is_learned")

    hours = (f"2023-12-{day:02}T{hour:02}:00:00Z" for day in range(1, 32) for hour in range(24))
    rows = [f"P1,heat,{hour},{n * 7 % 11}\n" for n, hour in enumerate(hours)]
    plant.write("readings_heat.csv", pumps.HEADER + "".join(rows[:-48]))
    plant.build("tag_limits", retrain=True)
    first = learned_until()
    plant.write("readings_heat.csv", pumps.HEADER + "".join(rows))
    assert Daemon(plant).retrain().success
    assert learned_until() == first
    plant.build("tag_limits", retrain=True)
    assert learned_until() > first


def test_a_period_can_be_recomputed(plant):
    pumps.add_day(plant, 1).build()
    files = "SELECT file FROM internal.parts WHERE name = 'asset_health' ORDER BY first_ts"
    before, rows = plant.query(files), plant.query("FROM asset_health ORDER BY ALL")
    assert "asset_health" in gridvitals.build(plant.root, recompute_from="2024-01-02T12:00")
    assert plant.query(files)[0] == before[0]
    assert plant.query(files)[1:] != before[1:]
    assert plant.query("FROM asset_health ORDER BY ALL") == rows


def test_a_selection_in_a_users_own_deployment_publishes_just_that(plant, tmp_path):
    (tmp_path / "home").mkdir()
    (tmp_path / "home" / "dagster.yaml").write_text("telemetry:\n  enabled: false\n")
    (tmp_path / "mine.py").write_text(
        f"""import dagster as dg, gridvitals

@dg.asset(deps=[dg.AssetKey(["north", "readings"])])
def readings(): ...

defs = dg.Definitions.merge(
    gridvitals.definitions({str(plant.root)!r}, prefix="north"), dg.Definitions([readings])
)"""
    )
    pumps.add_day(plant, 1)
    command = ["asset", "materialize", "-f", "mine.py", "--select", "north/readings"]
    done = subprocess.run(
        [sys.executable, "-m", "dagster", *command],
        cwd=tmp_path,
        env=os.environ | {"DAGSTER_HOME": str(tmp_path / "home")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    with dg.DagsterInstance.from_config(str(tmp_path / "home")) as instance:
        assert instance.get_asset_keys() == [dg.AssetKey(["north", "readings"])]
    assert plant.query("SELECT count(*), (SELECT count(*) FROM asset_health) FROM readings") == [
        (2 * pumps.ROWS_A_DAY, pumps.ROWS_A_DAY)
    ]
    # The next build catches up, and tells its own Dagster of what the other one published.
    assert {"readings", "asset_health"} <= materialized(Daemon(plant).tick()).keys()
    assert pumps.days_published(plant) == 2


def test_old_runs_are_deleted(plant, monkeypatch):
    monkeypatch.setattr(runs, "RUNS_KEPT", 1)
    gridvitals.build(plant.root, select=["tags"])
    daemon = Daemon(plant)
    assert daemon.instance.get_runs_count() == 1
    assert len(list(plant.root.glob(".gridvitals/dagster/history/runs/*-*.db"))) == 1
