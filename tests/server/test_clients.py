"""Real clients: psql, SQLAlchemy, pgJDBC and psqlODBC. psycopg is in all the other tests."""

import os
import shutil
import subprocess
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import datetime
from pathlib import Path

import pytest
import sqlalchemy as sa

import gridvitals
from tests.server.serving import ENDLESS, PASSWORD, needs, needs_postgres, sqlstate
from warehouse.schema import TABLES

try:
    import pyodbc
except ImportError:  # without unixODBC
    pyodbc = None

pytestmark = needs_postgres

JDBC_DRIVER = Path("/usr/share/java/postgresql.jar")
ODBC_DRIVER = "PostgreSQL Unicode"
READINGS = ["asset_id", "tag", "ts", "value", "quality"]
COMMENTS = {column.name: column.description for column in TABLES["readings"].visible}

needs_psql = needs(shutil.which("psql"), "psql")
needs_jdbc = needs(shutil.which("javac") and JDBC_DRIVER.exists(), "a JDK with pgJDBC")
needs_odbc = needs(pyodbc and ODBC_DRIVER in pyodbc.drivers(), "psqlODBC")


def output(*command):
    environment = os.environ | {"PGPASSWORD": PASSWORD, "LC_ALL": "C.UTF-8"}
    done = subprocess.run(command, capture_output=True, encoding="utf-8", env=environment)
    assert not done.returncode and "ERROR" not in done.stderr, done.stderr
    return [line.split("\t") for line in done.stdout.splitlines()]


def psql(server, *commands):
    url = f"postgresql://gridvitals@127.0.0.1:{server.port}/gridvitals"
    options = ["-XAtq", "-F", "\t", "-v", "ON_ERROR_STOP=1"]
    return output("psql", url, *options, *(f"--command={command}" for command in commands))


def jdbc(server, *arguments):
    java = ["java", "-XX:TieredStopAtLevel=1", "-Duser.timezone=Europe/Lisbon", "-cp", JDBC_DRIVER]
    url = f"jdbc:postgresql://127.0.0.1:{server.port}/gridvitals"
    return output(*java, Path(__file__).with_name("Jdbc.java"), url, *arguments)


def odbc(server, options=""):
    address = f"Driver={ODBC_DRIVER};Server=127.0.0.1;Port={server.port};Database=gridvitals"
    return closing(pyodbc.connect(f"{address};Uid=gridvitals;Pwd={PASSWORD};{options}"))


@needs_psql
def test_psql_lists_and_describes(server):
    assert ["public", "readings", "table"] in [row[:3] for row in psql(server, r"\dt")]
    assert ["live", "worklist", "view"] in [row[:3] for row in psql(server, r"\dv live.*")]
    columns = psql(server, r"\d readings")
    assert [row[0] for row in columns] == READINGS
    assert columns[2][:4] == ["ts", "timestamp with time zone", "", "not null"]
    assert {row[0]: row[-1] for row in psql(server, r"\d+ readings")} == COMMENTS
    assert psql(server, r"\d+ live.worklist")[0][:2] == ["rank", "bigint"]
    assert psql(server, r"\d", r"\l", r"\dn+", r"\dt+", r"\di", r"\df", r"\du", r"\dp", r"\dx")


@needs_psql
def test_psql_queries(server):
    sites = "SELECT site FROM assets ORDER BY asset_id LIMIT 2"
    assert psql(server, sites) == psql(server, r"\set FETCH_COUNT 1", sites)
    assert psql(server, sites) == [["Évora"], ["O'Brien_1"]]


def test_sqlalchemy_reflects_every_relation(server):
    engine = sa.create_engine("postgresql+psycopg://", creator=lambda: server.connect())
    metadata = sa.MetaData()
    for schema in (None, "live"):
        metadata.reflect(engine, schema, views=True)
    readings = metadata.tables["readings"]
    assert [column.name for column in readings.primary_key] == ["asset_id", "tag", "ts"]
    assert {column.name: column.comment for column in readings.columns} == COMMENTS
    assert readings.comment == TABLES["readings"].description
    assert readings.c.ts.type.timezone

    query = sa.select(readings.c.tag, sa.func.max(readings.c.value) / 2).group_by(readings.c.tag)
    query = query.where(readings.c.ts < datetime(2024, 3, 31), readings.c.tag.in_(["oil", "gas"]))
    with engine.connect() as connection:
        assert connection.execute(query).all() == [("oil", 45.75 / 2)]
        for table in metadata.tables.values():
            result = connection.execute(sa.text(f"SELECT * FROM {table.fullname} LIMIT 0"))
            assert list(result.keys()) == table.columns.keys()
    engine.dispose()


@needs_jdbc
def test_pgjdbc(server):
    seen = defaultdict(list)
    for label, *row in jdbc(server, ENDLESS):
        seen[label].append(row)

    assert ["live"] in seen["schemas"]
    assert ["public", "readings", "TABLE"] in seen["tables"]
    assert ["live", "worklist", "VIEW"] in seen["tables"]
    assert seen["columns"][2] == ["ts", "timestamptz", "NO", COMMENTS["ts"]]
    assert seen["key"] == [["asset_id"], ["tag"], ["ts"]]
    assert (seen["indexes"], seen["foreign"], seen["keywords"]) == ([["asset_id"]], [], [["true"]])
    assert ["float8"] in seen["types"]
    assert seen["described"] == [["timestamptz"]]
    # Lisbon's clocks go forward that night, so its noon is 11:00 UTC.
    assert seen["prepared"] == [["11", "48.5", "2024-03-31T10:00Z"]] * 7
    assert (seen["canceled"], seen["fetched"]) == ([["57014"]], [["250"]])


@needs_odbc
@pytest.mark.parametrize("options", ["", "UseDeclareFetch=1;Fetch=10", "UseServerSidePrepare=0"])
def test_psqlodbc(server, options):
    with odbc(server, options) as connection:
        cursor = connection.cursor()
        tables = {(row.table_schem, row.table_name) for row in cursor.tables()}
        assert {("public", "readings"), ("live", "worklist")} <= tables
        assert [row.column_name for row in cursor.columns("readings", schema="public")] == READINGS
        assert [row.column_name for row in cursor.primaryKeys("assets")] == ["asset_id"]

        query = """SELECT ts, value FROM readings WHERE asset_id = ? AND ts >= ? AND value > ?
                   AND {fn ucase(tag)} = 'OIL' AND ts < {ts '2025-01-01 00:00:00'} ORDER BY ts"""
        for _ in range(2):
            rows = cursor.execute(query, "T1", datetime(2024, 3, 31), 0.5).fetchall()
            assert (len(rows), *rows[-1]) == (24, datetime(2024, 3, 31, 23), 51.75)
        with pytest.raises(pyodbc.ProgrammingError, match="42P01"):
            cursor.execute("SELECT * FROM nope")
        assert cursor.execute("SELECT min(site) FROM assets WHERE site > 'P'").fetchval() == "Évora"
        connection.commit()


LIVE = [
    "defect_probability",
    "defect_risk",
    "health_forecast",
    "repair_recommendations",
    "time_remaining",
    "worklist",
]


@pytest.mark.parametrize("view", LIVE)
def test_live_views_give_what_the_build_stored(demo, demo_server, view):
    recent = "WHERE ts > build_as_of() - interval '3 days'" * (view == "defect_probability")
    with gridvitals.connect(demo.root) as connection:
        stored = connection.execute(f"SELECT * FROM {view} {recent} ORDER BY ALL").fetchall()
    served = demo_server.rows(f"SELECT * FROM live.{view} {recent} ORDER BY ALL")
    assert len(served) == len(stored) > 0
    for ours, theirs in zip(served, stored, strict=True):
        assert ours == tuple(pytest.approx(x, 1e-4) if type(x) is float else x for x in theirs)


@needs_psql
@needs_jdbc
@needs_odbc
def test_a_model_answers_for_one_asset_through_each_client(demo, demo_server):
    [(asset, ts, tci)] = demo.query(
        """SELECT asset_id, as_of::TIMESTAMP, tci FROM health_forecast WHERE NOT is_stale
           ORDER BY horizon_hours, asset_id LIMIT 1"""
    )
    query = "SELECT tci FROM live.health_forecast_at({}, {}) ORDER BY horizon_hours LIMIT 1"
    with odbc(demo_server) as connection:
        answers = [
            connection.execute(query.format("?", "?"), asset, ts).fetchval(),
            demo_server.rows(query.format("%s", "%s"), asset, ts)[0][0],
            float(psql(demo_server, query.format(f"'{asset}'", f"'{ts}'"))[0][0]),
            float(jdbc(demo_server, "forecast", asset, f"{ts.isoformat()}Z")[0][1]),
        ]
    assert answers == pytest.approx([tci] * 4, 1e-4)


def test_models_score_for_many_clients_that_also_give_up_and_cancel(demo_server):
    def work(number):
        scores = f"SELECT probability, {number} FROM live.defect_probability"
        with demo_server.connect() as client:
            with client.transaction(), client.cursor("abandoned") as cursor:
                assert len(cursor.execute(scores).fetchmany(5)) == 5
            client.execute("SET statement_timeout = '100ms'")
            assert sqlstate(client, f"{scores}, range(100000) ORDER BY 1") == "57014"
            client.execute("RESET statement_timeout")
            return client.execute(f"SELECT max(tci) + 0 * {number} FROM live.health_forecast")

    with ThreadPoolExecutor(6) as pool:
        assert len({cursor.fetchone() for cursor in pool.map(work, range(6))}) == 1
