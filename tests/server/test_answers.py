"""Which results are kept for the next client."""

import duckdb
import pytest

from gridvitals.server.database import Database
from warehouse.settings.serve import ServeSettings


@pytest.fixture(scope="module")
def database():
    """`counted` tells how often a query was really run."""
    connection, calls = duckdb.connect(), []
    connection.create_function("counted", lambda n: calls.append(n) or n, ["BIGINT"], "BIGINT")
    connection.execute(
        """CREATE TABLE one AS SELECT 1 AS n, 2 AS age UNION ALL SELECT NULL, NULL;
           CREATE MACRO lately() AS ago(INTERVAL 1 DAY);
           CREATE VIEW "It's late" AS SELECT lately() AS since;
           CREATE VIEW outer_view AS FROM "It's late";
           CREATE VIEW steady AS SELECT 'now' AS urgency, age FROM one"""
    )
    database = Database(connection, ServeSettings(result_cache="64KB"))

    def runs(sql, time_zone="UTC", limit=10_000):
        before = len(calls)
        rows = database.execute(f"SELECT counted(n), ({sql}) FROM one", time_zone, lambda _: None)
        while rows.read(limit, [0, 0])[0] and limit > 1:
            pass
        rows.close()
        return len(calls) > before

    yield runs
    database.release()


@pytest.mark.parametrize("sql", ["SELECT max(urgency || age) FROM steady", "pg.pg_divisor(1, n)"])
def test_a_steady_query_runs_once_for_each_time_zone(database, sql):
    assert [database(sql), database(sql), database(sql, "Asia/Tokyo")] == [True, False, True]


@pytest.mark.parametrize(
    "sql",
    [
        "now()",
        '"RANDOM" ()',
        "current_date",
        "localtimestamp",
        "age(TIMESTAMP '2020-01-01')",
        "pg.clock_timestamp()",
        "FROM outer_view",
        "SELECT max(n) FROM one TABLESAMPLE 50%",
        "repeat('too large', 1000)",
    ],
)
def test_other_queries_run_every_time(database, sql):
    assert [database(sql), database(sql)] == [True, True]


def test_a_result_that_was_left_unfinished_is_not_kept(database):
    assert [database("'part'", limit=1), database("'part'"), database("'part'")] == [1, 1, 0]


def test_an_interrupted_result_is_not_kept():
    database = Database(duckdb.connect(), ServeSettings(result_cache="1GB"))

    def count(interrupts):
        rows, total = database.execute("FROM range(1000000)", "UTC", lambda _: None), 0
        while read := rows.read(10_000, [1])[0]:
            total += read
            if interrupts:
                rows.interrupt()
        return total

    with pytest.raises(Exception, match="INTERRUPT"):
        count(interrupts=True)
    assert count(interrupts=False) == 1_000_000


def test_the_longest_unused_result_makes_room(database):
    database("'used'"), database("'unused'")
    for number in range(40):
        database(f"repeat('x', 1000 + {number})")
        assert not database("'used'")
    assert database("'unused'")
