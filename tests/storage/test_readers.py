import gc
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import ibis
import polars as pl
import pytest

import gridvitals
from tests.plant import Plant
from warehouse.errors import UserError
from warehouse.storage import draft

TOTAL = "SELECT sum(value) FROM readings"


def load(plant, value):
    plant.write("gridvitals.toml", "[operations]\ngrace_minutes = 0")
    plant.write(
        f"readings_{value}.csv", f"asset_id,tag,ts,value\nT1,oil,2024-01-01 00:00,{value}\n"
    )
    plant.build("readings")
    return plant


def stored_files(plant):
    return {path.name for path in (plant.root / "store").iterdir()}


def test_an_open_connection_keeps_its_build_and_its_files(plant):
    first_files = stored_files(load(plant, 1))
    old = gridvitals.connect(plant.root)
    load(load(plant, 2), 3)
    assert old.sql(TOTAL).fetchall() == [(1,)]
    assert plant.value(TOTAL) == 3
    del old
    gc.collect()
    plant.build("readings")
    assert not first_files & stored_files(plant)
    assert not list((plant.root / ".gridvitals" / "retired").iterdir())


def test_a_plain_client_in_another_process_keeps_its_files(plant):
    load(plant, 1)
    script = f"""import duckdb, sys
connection = duckdb.connect(sys.argv[1], read_only=True)
print("open", flush=True); input()
print(connection.sql({TOTAL!r}).fetchone()[0])"""
    command = [sys.executable, "-c", script, plant.root / "warehouse.duckdb"]
    with subprocess.Popen(command, stdin=-1, stdout=-1, text=True) as reader:
        reader.stdout.readline()
        load(load(plant, 2), 3)
        assert reader.communicate("\n")[0] == "1.0\n"


@pytest.mark.parametrize("name", ["moved", "it's [a] *copy* é=1"])
def test_a_copied_folder_reads_its_own_files(plant, tmp_path, name):
    load(plant, 1)
    copy = Plant(shutil.copytree(plant.root, tmp_path / name))
    shutil.rmtree(plant.root / "store")
    assert copy.value(TOTAL) == 1
    with duckdb.connect(copy.root / "warehouse.duckdb", read_only=True) as plain:
        assert plain.sql(TOTAL).fetchall() == [(1,)]
    load(copy, 2)
    with duckdb.connect() as analyst:
        path = str(copy.root / "warehouse.duckdb").replace("'", "''")
        analyst.execute(f"ATTACH '{path}' AS plant (READ_ONLY)")
        assert analyst.sql("SELECT sum(value) FROM plant.readings").fetchall() == [(2,)]


def test_connect_is_read_only_and_works_under_cursors_ibis_and_polars(plant):
    with gridvitals.connect(load(plant, 7).root) as connection:
        assert connection.cursor().sql(TOTAL).fetchall() == [(7,)]
        assert pl.read_database(TOTAL, connection).item() == 7
        readings = ibis.duckdb.from_connection(connection).table("readings")
        assert readings.value.sum().to_pyarrow().as_py() == 7
        for statement in ("DELETE FROM builds", "CREATE TABLE mine (x INT)"):
            with pytest.raises(duckdb.Error, match="read-only"):
                connection.execute(statement)


def test_a_cursor_scores_after_its_connection_is_dropped(demo):
    cursor = gridvitals.connect(demo.root).cursor()
    gc.collect()
    query = "SELECT asset_id, probability FROM {} ORDER BY asset_id"
    live = cursor.sql(query.format("live.defect_risk")).fetchall()
    assert live == demo.query(query.format("defect_risk")) != []


def test_connect_before_a_build_says_what_to_run(plant):
    with pytest.raises(UserError, match="gridvitals build"):
        gridvitals.connect(plant.root)


def test_a_file_that_cannot_be_replaced_is_waited_for_and_then_named(plant, monkeypatch):
    load(plant, 1)
    refusals, replace = [None] * 2, Path.replace

    def as_on_windows(path, target):
        if refusals:
            refusals.pop()
            raise PermissionError(13, "Access is denied")
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    assert load(plant, 2).value(TOTAL) == 2
    refusals += [None] * 1000
    monkeypatch.setattr(draft, "REPLACE_WAIT_SECONDS", 0.1)
    with pytest.raises(UserError, match="another program has it open"):
        load(plant, 3)
    assert plant.value(TOTAL) == 2
