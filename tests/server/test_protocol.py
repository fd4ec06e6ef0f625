"""The protocol as psycopg 3 and a raw client see it."""

import struct
import threading
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID

import psycopg
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gridvitals.server.protocol.wire import counted, message
from tests.server.serving import ENDLESS, RawClient, needs_postgres, sqlstate

VALUES = [
    True,
    7,
    2**40,
    -1.5,
    Decimal("-12345.678900"),
    "it's \\ $1 -- é",
    b"\x00\xff'",
    date(2024, 2, 29),
    time(1, 2, 3, 400),
    datetime(2024, 1, 1, 12, 30),
    datetime(2024, 1, 1, 12, 30, 0, 5, UTC),
    timedelta(days=-2, seconds=5),
    UUID(int=5),
    [1, None, 3],
    None,
]
SYNC = message(b"S")


@pytest.mark.parametrize("slot", ["%t", "%b"])
@pytest.mark.parametrize("binary", [False, True])
def test_parameters_come_back_unchanged(client, slot, binary):
    query = "SELECT " + ", ".join([slot] * len(VALUES))
    assert client.execute(query, VALUES, binary=binary).fetchall() == [tuple(VALUES)]


@given(st.lists(st.text(st.characters(codec="utf-8", min_codepoint=1)), min_size=1))
def test_text_stays_text(server, texts):
    assert server.rows("SELECT %s, %s::text[]", texts[0], texts) == [(texts[0], texts)]


def test_parameters_take_the_type_of_their_place(client):
    query = """SELECT count(*) FROM readings
               WHERE ts >= %s AND value > %s AND asset_id = ANY(%s) AND tag LIKE %s LIMIT %s"""
    for since in ("2024-03-31", "2024-03-31 +00", date(2024, 3, 31)):
        found = client.execute(query, [since, "0", ["T1", "X9"], "o%", 5], prepare=True)
        assert found.fetchall() == [(24,)]


@needs_postgres
def test_a_statement_is_described_before_it_is_bound(client):
    query = b"SELECT tag || $3, date_trunc($4, ts), value + $2 FROM readings WHERE ts > $1"
    client.pgconn.prepare(b"s", query)
    # `describe_prepared` would hold the GIL, which the server in this process needs.
    client.pgconn.send_describe_prepared(b"s")
    [described] = client.wait(psycopg.generators.execute(client.pgconn))
    assert [described.param_type(n) for n in range(4)] == [1184, 701, 25, 25]
    assert [described.ftype(n) for n in range(3)] == [25, 1184, 701]
    result = client.pgconn.exec_prepared(b"s", [b"2024-03-31 22:30Z", b"1", b"!", b"day"])
    assert (result.ntuples, result.get_value(0, 0)) == (4, b"oil!")


def test_several_statements_in_one_message_stop_at_an_error(client):
    cursor = client.execute("SELECT 1; SELECT ';'; ")
    assert [cursor.fetchall(), cursor.nextset(), cursor.fetchall()] == [[(1,)], True, [(";",)]]
    assert sqlstate(client, "SET TIME ZONE 'Asia/Tokyo'; SELECT 1/0; SELECT 2") == "22012"
    assert client.execute("SHOW TimeZone").fetchall() == [("UTC",)]


def test_a_failed_transaction_waits_for_its_rollback(server):
    with server.connect(autocommit=False) as client:
        client.execute("SET LOCAL application_name = 'outer'")
        with pytest.raises(psycopg.errors.UndefinedTable), client.transaction():
            client.execute("SET application_name = 'inner'")
            client.execute("SELECT * FROM nope")
        assert client.info.parameter_status("application_name") == "outer"
        assert sqlstate(client, "SELECT 1 / 0") == "22012"
        assert sqlstate(client, "SELECT 1") == "25P02"
        client.rollback()
        assert client.execute("SHOW application_name").fetchall() == [("",)]


def test_settings_belong_to_one_session(server, client):
    client.execute("SET TIME ZONE 'Asia/Kolkata'; SET search_path TO live, public")
    client.execute("SELECT set_config('application_name', 'mine', false)")
    query = (
        "SELECT min(ts)::text, current_schema, current_setting('application_name') FROM readings"
    )
    assert client.execute(query).fetchall() == [("2024-03-30 05:30:00+05:30", "live", "mine")]
    assert server.rows(query) == [("2024-03-30 00:00:00+00", "public", "")]
    client.execute("DISCARD ALL")
    assert client.execute(query).fetchall() == server.rows(query)


def test_settings_given_at_login(server):
    with server.connect(options="-c TimeZone=GMT-02:00 -c statement_timeout=100") as client:
        assert client.execute("SELECT max(ts)::text FROM readings").fetchone()[0].endswith("+02")
        with pytest.raises(psycopg.errors.QueryCanceled, match="statement timeout"):
            client.execute(ENDLESS)


def test_cursors_fetch_in_pieces_and_side_by_side(server):
    with server.connect(autocommit=False) as client:
        endless, held = client.cursor("a b"), client.cursor("held", withhold=True, binary=True)
        endless.execute("SELECT n FROM generate_series(%s, 100000000000000) AS n", [1])
        held.execute("SELECT asset_id FROM assets ORDER BY 1")
        assert endless.fetchmany(2) == [(1,), (2,)]
        assert held.fetchone() == ("T1",)
        endless.scroll(40_000)
        assert endless.fetchone() == (40_003,)
        endless.close()
        client.commit()
        assert held.fetchall() == [("T2",), ("X9",)]
        held.close()


def test_prepare_and_explain(client):
    client.execute("PREPARE halve (int, text) AS SELECT $1 / 2, $2")
    assert client.execute("EXECUTE halve ('7', concat('a', ','))").fetchall() == [(3, "a,")]
    client.execute("DEALLOCATE halve")
    assert sqlstate(client, "EXECUTE halve (1, '')") == "26000"
    plan = client.execute("EXPLAIN (ANALYZE) SELECT sum(value) FROM readings").fetchall()
    assert any("192 rows" in line for (line,) in plan)


def test_duckdbs_own_syntax_works_too(client):
    query = """FROM readings SELECT asset_id, {'v': arg_max(value, ts)}, [[date_diff('hour',
               min(ts), max(ts))]] WHERE tag = 'oil' GROUP BY ALL ORDER BY ALL LIMIT 1"""
    assert client.execute(query).fetchall() == [("T1", {"v": 51.75}, [[47]])]


def test_an_error_in_the_middle_of_a_stream_is_reported(client):
    query = "SELECT 1 / (n - 300000) FROM generate_series(1, 400000) AS n"
    assert sqlstate(client, query) == "22012"
    assert client.execute("SELECT 1").fetchall() == [(1,)]


@pytest.mark.parametrize(
    "query", [ENDLESS, pytest.param("SELECT pg_sleep(99)", marks=needs_postgres)]
)
def test_cancel(client, query):
    done = threading.Event()

    def keep_canceling():
        while not done.wait(0.1):
            client.cancel_safe()

    thread = threading.Thread(target=keep_canceling)
    thread.start()
    code = sqlstate(client, query)
    done.set()
    thread.join()
    assert code == "57014"
    assert client.execute("SELECT 1").fetchall() == [(1,)]


def test_a_portal_is_suspended_at_the_row_limit_and_mixes_formats(server):
    with RawClient(server).log_in() as raw:
        answers = raw.exchange(
            message(b"P", "", "SELECT n::int2, n FROM generate_series(1, 3) n", counted("i", [])),
            message(b"B", "", "", counted("H", []), counted("H", []), counted("H", [1, 0])),
            *[message(b"E", "", struct.pack("!i", 2))] * 2,
            SYNC,
        )
    assert b"".join(kind for kind, _ in answers) == b"12DDsDCZ"
    assert answers[2][1] == b"\0\2" + b"\0\0\0\2\0\1" + b"\0\0\0\1" + b"1"


def test_after_an_error_messages_are_ignored_until_sync(server):
    with RawClient(server).log_in() as raw:
        answers = raw.exchange(message(b"D", b"S", "nope"), message(b"Q", "SELECT 1"), SYNC)
        assert [kind for kind, _ in answers] == [b"E", b"Z"]
        assert [kind for kind, _ in raw.exchange(message(b"Q", " -- "))] == [b"I", b"Z"]


def test_a_newer_protocol_is_negotiated_down(server):
    with RawClient(server) as raw:
        raw.start((3 << 16) + 2)
        kind, fields = raw.receive()
        assert (kind, fields.int32(), raw.receive()[0]) == (b"v", 3 << 16, b"R")
