"""Every public file loads through settings alone. Python's `csv` gives the expected counts."""

import csv
import gzip
import tomllib

import pytest
import tomlkit

from gridvitals.init import initialise
from tests.plant import REPOSITORY, SHARED_DATA, needs_shared_data, utc

pytestmark = needs_shared_data
SOURCES = {
    "azure-pdm": """[
        {table = "assets", path = "PdM_machines.csv"},
        {table = "alarms", path = "PdM_errors.csv"},
        {table = "defects", path = "PdM_failures.csv"},
        {table = "repairs", path = "PdM_maint.csv", columns = {action = "comp"}}]""",
    "ett": '[{table = "readings", path = "{asset_id}.csv", layout = "wide"}]',
    "excavator-orders": """[{table = "repairs", path = "excavators*.csv", ignore = [
        "Action", "Part"]}]""",
    "greenbyte": '[{table = "alarms", path = "Status_*.csv", values = {asset_id = "{Turbine}"}}]',
    "ontario-bridges": '[{table = "assets", path = "*.csv", columns.asset_id = "ID (SITE N°)"}]',
    "skab": """[{table = "readings", path = "{asset_id}.csv", layout = "wide", ignore = [
        "anomaly", "changepoint"]}]""",
    "wind-events": '[{table = "alarms", path = "event_data.csv"}]',
}
FACTS = {
    "azure-pdm": {
        "SELECT count(*), max(age) FROM assets": (100, 20),
        "SELECT count(*), count(DISTINCT code) FROM alarms": (3919, 5),
        "SELECT (SELECT count(*) FROM defects), count(*) FROM repairs": (761, 3286),
    },
    "edp-wind": {
        "SELECT count(*), count(DISTINCT asset_id) FROM readings": (104_261 * 15, 4),
        "SELECT (SELECT count(*) FROM defects), count(*) FROM repairs": (28, 28),
        "SELECT count(DISTINCT asset_id), min(message) > '' FROM alarms": (5, True),
    },
    "ett": {"SELECT count(*), min(ts) FROM readings": (17_420 * 7, utc("2016-07-01"))},
    "excavator-orders": {"SELECT count(DISTINCT asset_id) FROM repairs": (5,)},
    "greenbyte": {"SELECT min(asset_id), count(cleared_at) FROM alarms": ("Kelmarsh 1", 2)},
    "kitchener-mains": {"SELECT count(*), typeof(min(PIPE_SIZE)) FROM assets": (15_903, "DOUBLE")},
    "ontario-bridges": {'SELECT count(*), max("CURRENT BCI") FROM assets': (5053, 100)},
    "skab": {"SELECT count(DISTINCT asset_id), count(DISTINCT tag) FROM readings": (16, 8)},
    "wind-events": {"SELECT count(DISTINCT asset_id), count(*) FROM alarms": (2, 5423)},
}


def settings(name):
    if name in SOURCES:
        given, base = tomllib.loads(f"source = {SOURCES[name]}"), SHARED_DATA / name
    else:
        base = REPOSITORY / "examples" / name
        given = tomllib.loads((base / "gridvitals.toml").read_text("utf-8"))
    for source in given["source"]:
        source["path"] = (base / source["path"]).as_posix()
    return tomlkit.dumps(given)


def rows_of(file):
    with (gzip.open if file.suffix == ".gz" else open)(file, "rt", encoding="utf-8-sig") as text:
        lines = [line for line in text if not line.startswith("#")]
    return sum(map(any, csv.reader(lines[1:], delimiter=max(",;", key=lines[0].count))))


def test_no_data_set_is_left_out():
    assert {path.name for path in SHARED_DATA.iterdir() if path.is_dir()} == {*FACTS, "cmapss"}


@pytest.mark.parametrize("name", FACTS)
def test_a_data_set_loads_whole(bench, name):
    bench.write("gridvitals.toml", settings(name)).load()
    width = bench.value("SELECT count(DISTINCT tag) FROM readings")
    counts = bench.query("SELECT parse_filename(path), table_name, rows_read FROM load_files")
    assert {file for file, *_ in counts} == {path.name for path in (SHARED_DATA / name).iterdir()}
    for file, table, rows_read in counts:
        if not file.endswith(".xlsx"):
            assert rows_read == rows_of(SHARED_DATA / name / file) * (
                width if table == "readings" else 1
            )
    assert bench.value("SELECT sum(rows_rejected) / sum(rows_read) FROM load_files") < 0.01
    for query, expected in FACTS[name].items():
        assert bench.query(query) == [expected]


@pytest.mark.slow
@pytest.mark.parametrize("name", FACTS)
def test_init_proposes_a_source_for_every_file(bench, name):
    files = list((SHARED_DATA / name).iterdir())
    for file in files:
        bench.write(f"exports/{file.name}", file.read_bytes())
    initialise(bench.root, force=False)
    proposed = (bench.root / "gridvitals.toml").read_text("utf-8")
    bench.write("gridvitals.toml", 'timezone = "UTC"\n' + proposed).load()
    assert bench.value("SELECT count(*) FROM load_files WHERE rows_read > 0") == len(files)
