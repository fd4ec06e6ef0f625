"""The server's answers beside those of a real PostgreSQL that holds the same rows."""

from decimal import Decimal
from pathlib import Path

import psycopg
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gridvitals.server.catalog.postgres import Postgres, find_programs
from tests.server.serving import needs_postgres, sqlstate

pytestmark = needs_postgres

LINES = Path(__file__).with_name("same_as_postgres.sql").read_text("utf-8").splitlines()
QUERIES = {f"line{n}": line for n, line in enumerate(LINES, 1) if not line.startswith("--")}


@pytest.fixture(scope="module")
def ours(server):
    with server.connect() as connection:
        yield connection


@pytest.fixture(scope="module")
def reference(ours):
    postgres = Postgres(find_programs(), {"fsync": "off"})
    with postgres.connect() as connection:
        for table in ("assets", "readings"):
            cursor = ours.execute(f"SELECT * FROM {table}")
            columns = ", ".join(f'"{c.name}" {c.type_display}' for c in cursor.description)
            connection.execute(f"CREATE TABLE {table} ({columns})")
            with connection.cursor().copy(f"COPY {table} FROM STDIN") as copy:
                for row in cursor:
                    copy.write_row(row)
        yield connection
    postgres.stop()


def answer(connection, query, format):
    """The bytes on the wire, so that no client's leniency hides a difference."""
    result = connection.pgconn.exec_params(query.encode(), None, result_format=format)
    assert result.status == psycopg.pq.ExecStatus.TUPLES_OK, result.error_message.decode()
    columns = range(result.nfields)
    header = [(result.fname(c), result.ftype(c)) for c in columns]
    return [header, *([result.get_value(r, c) for c in columns] for r in range(result.ntuples))]


@pytest.mark.parametrize("query", QUERIES.values(), ids=QUERIES)
def test_same_names_types_and_values(ours, reference, query):
    # Summer time begins in Lisbon during these readings.
    for zone, format in (("UTC", 0), ("UTC", 1), ("Europe/Lisbon", 0)):
        for connection in (ours, reference):
            connection.execute(f"SET TIME ZONE '{zone}'")
        assert answer(ours, query, format) == answer(reference, query, format), (zone, format)


@pytest.mark.parametrize(
    "query",
    [
        "SELECT 1 / 0",
        "SELECT value / (value - 40) FROM readings",
        "SELECT 1 % 0",
        "SELECT nope FROM assets",
        "SELECT * FROM nope",
        "SELECT * FROM nope.assets",
        "SELECT nope(1)",
        "SELECT asset_id FROM assets, readings",
        "SELECT tag, count(*) FROM readings",
        "SELECT 'x'::int",
        "SELECT 'x'::timestamptz",
        "SELECT 2147483647 + 1",
        "SELECT (SELECT tag FROM readings)",
        "SELEC 1",
        "SELECT 1 +",
        "SELECT 'open",
        "SHOW nope",
        "SET TIME ZONE 'Mars/Olympus'",
        "FETCH 1 FROM nope",
        "EXECUTE nope",
        "SAVEPOINT outside",
    ],
)
def test_same_error_codes(ours, reference, query):
    assert sqlstate(ours, query) == sqlstate(reference, query)


def casting(values, type_):
    rows = ", ".join(f"('{value}')" for value in values)
    return f"SELECT x::{type_} FROM (VALUES {rows}) AS t (x)"


@given(st.lists(st.decimals(-Decimal("1e20"), Decimal("1e20"), places=9), min_size=1))
def test_decimals_are_encoded_alike(ours, reference, decimals):
    query = casting(decimals, "numeric(30, 9)")
    for format in (0, 1):
        assert answer(ours, query, format) == answer(reference, query, format)


@given(st.lists(st.floats(), min_size=1))
def test_floats_read_back_exactly(ours, floats):
    read = [x for (x,) in ours.execute(casting(floats, "float8"))]
    assert list(map(repr, read)) == list(map(repr, floats))
