"""The same plant built by both engines, with Spark in local mode."""

import re
from types import SimpleNamespace

import duckdb
import pyarrow.parquet as pq
import pytest

from tests.plant import Plant
from tests.spark import fleet
from tests.spark.twins import assert_same, twin, writers
from warehouse import drafting
from warehouse.spark import files

pytestmark = [pytest.mark.slow, pytest.mark.timeout(3600)]

FROM_SCRATCH = (*fleet.SERIES, *fleet.TABLES, *fleet.RISK)
UPDATED = (*fleet.SERIES, "alarm_sequences", "defect_probability")
HEAVY = re.compile(r"""(?:FROM|JOIN) "?(readings|alarms|live)\b|'(readings|alarms)-""")


def watched(plant, names, as_of):
    """Build, and note the columns that Spark wrote and what DuckDB's own log says it read."""
    plant.build("readings", "alarms", as_of=as_of)
    columns, log = set(), plant.root.parent / f"{plant.root.name}.csv"
    open_draft, save = drafting.open_draft, files.save

    def logged(*arguments, **named):
        connection = open_draft(*arguments, **named)
        connection.execute(
            f"CALL enable_logging('QueryLog', storage_path = '{log}', storage_buffer_size = 0)"
        )
        return connection

    def saved(*arguments):
        paths = save(*arguments)
        footer = pq.read_metadata(paths[0])
        assert b"org.apache.spark.version" in footer.metadata
        columns.update(footer.schema.names)
        return paths

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(drafting, "open_draft", logged)
        patch.setattr(files, "save", saved)
        plant.build(*names, as_of=as_of)
    statements = duckdb.sql(f"SELECT message FROM read_csv('{log}', escape = '\"')").fetchall()
    # A view's definition and a look at its columns read no rows.
    ran = [s for (s,) in statements if s and not re.match(r"CREATE OR REPLACE VIEW|.* LIMIT 0$", s)]
    heavy = {found[1] or found[2] for s in ran for found in HEAVY.finditer(s)}
    return SimpleNamespace(plant=plant, columns=columns, heavy=heavy)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("engines")


@pytest.fixture(scope="module")
def on_duckdb(root):
    plant = fleet.write(Plant(root / "duckdb"))
    twin(plant, root / "spark [a] {b} 5%")
    plant.build(*FROM_SCRATCH, "defect_probability", as_of=fleet.AS_OF)
    return plant


@pytest.fixture(scope="module")
def first(root, on_duckdb):
    return watched(Plant(root / "spark [a] {b} 5%"), FROM_SCRATCH, fleet.AS_OF)


@pytest.fixture(scope="module")
def update(root, on_duckdb):
    """A warehouse that DuckDB built moves to Spark, and both engines take the same news."""
    moved = fleet.write_news(twin(on_duckdb, root / "moved"))
    stayed = fleet.write_news(twin(on_duckdb, root / "stayed", spark=None))
    return watched(moved, UPDATED, fleet.LATER), watched(stayed, UPDATED, fleet.LATER)


@pytest.mark.parametrize("name", FROM_SCRATCH)
def test_a_first_build_gives_the_same_rows(name, first, on_duckdb):
    assert_same(name, first.plant, on_duckdb)


@pytest.mark.parametrize("name", UPDATED)
def test_an_update_gives_the_same_rows(name, update):
    assert_same(name, update[0].plant, update[1].plant)


def test_the_plant_takes_every_branch(on_duckdb):
    states = on_duckdb.query("SELECT DISTINCT state FROM internal.tag_series ORDER BY state")
    assert states == [("frozen",), ("held",), ("measured",)]
    assert all(
        on_duckdb.query(
            """SELECT (SELECT bool_or(is_smoothed) AND count(terms) > 0 FROM internal.baselines),
                      (SELECT count(low) > 0 FROM internal.tag_series),
                      (SELECT bool_or(is_alert) FROM asset_health WHERE asset_id = 'station'),
                      (SELECT bool_or(is_maintenance) FROM alarm_sequences),
                      (SELECT count(DISTINCT probability) > 20 FROM defect_probability),
                      (SELECT count(DISTINCT probability) > 20 FROM defect_risk)"""
        )[0]
    )


def test_the_store_adopts_the_files_that_spark_wrote(first, update):
    assert {name: writers(first.plant, name) for name in fleet.SERIES} == {
        name: {"Spark"} for name in fleet.SERIES
    }
    assert writers(update[0].plant, "defect_probability") == {"Spark"}


def test_spark_computes_sequences_woe_and_scores(first):
    assert {"sequence_start", "woe", "probability", "reasons"} <= first.columns


def test_duckdb_reads_no_readings_and_calls_no_model(first, update):
    on_spark, on_duckdb = update
    assert on_duckdb.heavy == {"readings", "alarms", "live"}
    assert first.heavy == on_spark.heavy == set()


def test_any_duckdb_client_reads_the_result(first, on_duckdb):
    counts = "SELECT (SELECT count(*) FROM asset_health), (SELECT count(*) FROM alarm_sequences)"
    with duckdb.connect(first.plant.root / "warehouse.duckdb", read_only=True) as plain:
        assert plain.sql(counts).fetchall() == on_duckdb.query(counts)


def test_a_warehouse_goes_back_to_duckdb(root, first, update):
    back = fleet.write_news(twin(first.plant, root / "back", spark=None))
    back.build("asset_health", "alarm_sequences", as_of=fleet.LATER)
    assert_same("asset_health", back, update[1].plant)
    assert_same("alarm_sequences", back, update[1].plant)
