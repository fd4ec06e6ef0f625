"""Logging in, TLS, limits and bad messages: a clear error, and the server stays up."""

import logging
import random
import socket
import struct
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import psycopg
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from gridvitals.server import listener
from gridvitals.server.protocol.login import TLS_REQUEST
from gridvitals.server.protocol.wire import counted, message
from tests.server.serving import ENDLESS, RawClient, serve, sqlstate
from warehouse.errors import UserError


@pytest.fixture(scope="module")
def strict(served_plant):
    limits = {"max_connections": 2, "max_message_size": "20KB", "statement_seconds": 1.5}
    with serve(served_plant.root, **limits) as address:
        yield address


@pytest.mark.parametrize("wrong", [{"password": "guess"}, {"user": "postgres"}])
def test_a_password_is_always_needed(server, wrong):
    with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
        server.connect(**wrong)


def test_nothing_is_answered_before_the_password(server):
    with RawClient(server) as raw:
        raw.start()
        answers = raw.exchange(message(b"Q", "SELECT 1"))
    assert [kind for kind, _ in answers] == [b"R", b"E"]
    with RawClient(server) as raw:
        [(kind, body)] = raw.exchange(struct.pack("!I", 20_000))
    assert kind == b"E" and b"over the limit" in body


def test_clients_that_never_log_in_are_dropped_and_keep_nobody_out(strict, monkeypatch):
    monkeypatch.setattr(listener, "MAX_WAITING", 3)
    silent = [RawClient(strict) for _ in range(5)]
    assert strict.rows("SELECT 1") == [(1,)]
    assert silent[0].exchange() == []
    monkeypatch.setattr(listener, "LOGIN_SECONDS", 0.1)
    with RawClient(strict) as late:
        assert late.exchange() == []
    for raw in silent:
        raw.socket.close()


def test_connections_are_limited(strict):
    with (
        strict.connect(),
        strict.connect(),
        pytest.raises(psycopg.OperationalError, match="too many connections"),
    ):
        strict.connect()


def test_message_size_is_limited(strict):
    with pytest.raises(psycopg.Error, match="over the limit of 20000"):
        strict.rows("SELECT %s", "x" * 1_000_000)
    assert strict.rows("SELECT length(%s)", "x" * 15_000) == [(15_000,)]


def test_a_client_cannot_lift_the_time_limit(strict):
    with strict.connect() as client:
        client.execute("SET statement_timeout = 0")
        assert sqlstate(client, "SELECT sleep_ms(100000)") == "57014"
        client.execute("SET statement_timeout = '50ms'")
        assert sqlstate(client, ENDLESS) == "57014"


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT " + "(" * 5000 + "1" + ") + 1" * 5000,
        "SELECT n" + " / n" * 40 + " FROM range(1) t (n)",
    ],
    ids=["deep", "doubling"],
)
def test_statements_too_complex_to_plan_are_refused(client, sql):
    assert sqlstate(client, sql) in ("54001", "42601")


def test_statements_too_long_to_rewrite_are_refused(client):
    assert sqlstate(client, "SELECT 1 IN (" + "1," * 160_000 + "1)") == "54000"
    assert sqlstate(client, "SELECT 1 = ANY(%s)", "{" + "1," * 110_000 + "1}") == "54000"
    assert sqlstate(client, "SELECT " + "%(x)s, " * 100 + "1", x="x" * 1_000_000) == "54000"


def test_open_cursors_are_limited(client):
    declarations = (f"DECLARE c{n} CURSOR WITH HOLD FOR SELECT 1" for n in range(60))
    assert sqlstate(client, ";".join(declarations)) == "54000"


def test_another_address_needs_tls(served_plant):
    with pytest.raises(UserError, match="needs TLS"), serve(served_plant.root, host="0.0.0.0"):
        pass


def test_a_taken_port_is_explained(served_plant, server):
    from tests.plant import run_cli

    result = run_cli("serve", served_plant.root, "--port", server.port)
    assert result.stderr.startswith(f"Error: Cannot listen on 127.0.0.1:{server.port}")


def write_certificate(path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=127.0.0.1")
    validity = now - timedelta(days=1), now + timedelta(days=1)
    certificate = x509.CertificateBuilder(name, name, key.public_key(), 1, *validity)
    pem = serialization.Encoding.PEM
    path.write_bytes(
        certificate.sign(key, hashes.SHA384()).public_bytes(pem)
        + key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    return path


def test_with_a_certificate_tls_is_required(served_plant, tmp_path):
    certificate = write_certificate(tmp_path / "server.pem")
    with serve(served_plant.root, tls_certificate=certificate) as secured:
        for binding in ("require", "disable"):
            options = {"sslrootcert": certificate, "channel_binding": binding}
            with secured.connect(sslmode="verify-full", **options) as client:
                assert len(client.execute("SELECT * FROM range(50000)").fetchall()) == 50_000
        with pytest.raises(psycopg.OperationalError, match="requires TLS"):
            secured.connect(sslmode="disable")
        with RawClient(secured) as raw:
            [(kind, _)] = raw.exchange(message(b"", struct.pack("!I", TLS_REQUEST)) + b"early")
        assert kind == b"E"


def mutated(rng, data):
    data = bytearray(data)
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(data) + 1)
        data[start : start + rng.randint(0, 4)] = rng.choice(
            [b"", b"\0", b"\xff\xff\xff\xff", b"'", b"$9", rng.randbytes(rng.randint(1, 4))]
        )
    return bytes(data)


def test_fuzzed_messages(server, caplog):
    rng = random.Random(7)
    value = struct.pack("!Hii", 1, 4, 7)
    bodies = [
        (b"P", b"\0SELECT $1 / 2, 'a' FROM assets\0" + counted("i", [23])),
        (b"B", b"\0\0" + counted("H", [1]) + value + counted("H", [1, 0])),
        (b"D", b"P\0"),
        (b"D", b"S\0"),
        (b"E", b"\0" + struct.pack("!i", 1)),
        (b"C", b"S\0"),
        (b"Q", b"BEGIN; SET TIME ZONE 2; DECLARE c CURSOR FOR SELECT 1; FETCH 1 FROM c; END\0"),
    ]
    with RawClient(server).log_in() as raw:
        for _ in range(400):
            chosen = rng.randrange(len(bodies))
            messages = [
                message(kind, mutated(rng, body) if place == chosen else body)
                for place, (kind, body) in enumerate(bodies)
            ]
            for batch in ([*messages[:-1], message(b"S")], messages[-1:], [message(b"Q", "END")]):
                answers = raw.exchange(*batch)
                assert answers[-1][0] == b"Z"
                assert not any(b"CXX000" in body for _, body in answers), (batch, answers)

    login = message(b"", struct.pack("!I", 3 << 16), "user", "gridvitals", b"\0")
    login += message(b"p", "SCRAM-SHA-256", struct.pack("!i", 11), b"n,,n=,r=abc")
    login += message(b"p", b"c=biws,r=abc,p=" + b"A" * 43 + b"=")
    session = b"".join(message(kind, body) for kind, body in bodies)
    for round_ in range(300):
        is_logged_in = round_ % 10 == 0
        with RawClient(server).log_in() if is_logged_in else RawClient(server) as raw:
            raw.socket.sendall(mutated(rng, session if is_logged_in else login))
            with suppress(OSError):
                raw.socket.shutdown(socket.SHUT_WR)
            assert (b"R", bytes(4)) not in raw.exchange()
    assert server.rows("SELECT count(*) FROM assets") == [(3,)]
    assert not [record for record in caplog.records if record.levelno >= logging.ERROR]
