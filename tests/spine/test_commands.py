import json
import subprocess
import sys

import duckdb
import pytest

from tests.operations import pumps
from tests.plant import Plant, run_cli
from warehouse.schema import TABLES

PREDICTIONS = [name.removeprefix("live.") for name in TABLES if name.startswith("live.")]


@pytest.fixture(scope="module")
def readings_only(tmp_path_factory):
    plant = pumps.add_day(Plant(tmp_path_factory.mktemp("readings")), 0)
    plant.printed = run_cli("build", plant.root)
    return plant


def needs(status):
    """What each waiting model asks for."""
    lines = (line.split(None, 2) for line in status.splitlines())
    return {line[0]: line[2] for line in lines if line[1:2] == ["waiting"]}


def test_help_imports_nothing_heavy():
    code = "import sys, gridvitals.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"dagster", "torch", "duckdb", "ibis", "polars", "numpy", "pydantic"} & set(loaded)
    shown = run_cli("--help").stdout.split()
    commands = "demo build sql init status report compare feedback ui export forget serve"
    assert set(commands.split()) <= set(shown)


def test_readings_alone_build_and_status_says_what_else_is_possible(readings_only):
    assert readings_only.printed.returncode == 0, readings_only.printed.stderr
    waiting = needs(run_cli("status", readings_only.root).stdout)
    assert "defects" in waiting["defect_probability"]
    assert "alarms" in waiting["repair_recommendations"]
    assert "defect" in waiting["defect_risk"]
    assert "Nothing new" in run_cli("build", readings_only.root).stdout


def test_a_register_alone_builds_and_every_view_exists(plant):
    plant.write("assets.csv", "asset_id,commissioned_on\n0007,2001-05-01\n").build()
    waiting = needs(run_cli("status", plant.root).stdout)
    assert "readings" in waiting["health_forecast"]
    assert "defects" in waiting["defect_risk"]
    for name in PREDICTIONS:
        assert plant.query(f"FROM live.{name}") == plant.query(f"FROM {name}") == []


def test_sql_prints_a_table_csv_and_json(readings_only):
    def sql(*options):
        query = """SELECT 'a,"b' || chr(27) AS text, count(*) AS n, NULL AS nothing FROM readings"""
        return run_cli("sql", readings_only.root, query, *options).stdout

    assert sql().splitlines()[2].split() == ['a,"b', "48"]
    assert sql("--format", "csv") == 'text,n,nothing\n"a,""b\x1b",48,\n'
    assert json.loads(sql("--format", "json")) == [{"text": 'a,"b\x1b', "n": 48, "nothing": None}]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sql", "FROM redings"], 'Did you mean "readings"'),
        (["sql", "DELETE FROM assets"], "read-only"),
        (["build", "--as-of", "soon"], '"soon" is not a time'),
        (["build", "--select", "asset_helth"], "asset_health"),
    ],
)
def test_a_mistake_gets_a_message_and_no_traceback(readings_only, arguments, message):
    done = run_cli(arguments[0], readings_only.root, *arguments[1:])
    assert done.returncode == 1
    assert message in done.stderr
    assert "Traceback" not in done.stderr


def test_plain_duckdb_reads_everything_outside_live_and_all_of_it_is_described(demo):
    with duckdb.connect(demo.root / "warehouse.duckdb", read_only=True) as plain:
        columns = plain.sql(
            """SELECT table_name, column_name, comment FROM duckdb_columns()
               WHERE schema_name = 'main' AND NOT internal"""
        ).fetchall()
        assert [(table, column) for table, column, comment in columns if not comment] == []
        names = {table for table, *_ in columns}
        assert set(PREDICTIONS) <= names
        for name in names:
            plain.sql(f"FROM {name} LIMIT 5").to_arrow_table()
