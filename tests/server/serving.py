"""Servers to test, a small plant to serve, and a client that sends whatever it is given."""

import os
import re
import socket
import struct
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Thread

import psycopg
import pytest
from scramp import ScramClient

from gridvitals.server.catalog.postgres import find_programs
from gridvitals.server.launch import opened
from gridvitals.server.protocol.wire import Channel, message
from warehouse.settings.serve import ServeSettings
from warehouse.storage.folder import Folder

PASSWORD = "correct hörse"
ENDLESS = "SELECT count(*) FROM generate_series(1, 100000000000000) AS n WHERE n % 7 = 9"


def needs(is_present, what):
    """Skip where a client or program is absent, except in CI, which must have them all."""
    is_skipped = not is_present and os.environ.get("CI") != "true"
    return pytest.mark.skipif(is_skipped, reason=f"{what} is not installed")


needs_postgres = needs(find_programs(), "PostgreSQL")


def fill(plant):
    """Three assets, and two days of hourly readings of two tags for two of them."""
    plant.write(
        "assets.csv",
        """
        asset_id,asset_type,site,criticality,commissioned_on,Rated Power
        T1,turbine,Évora,3,2015-06-01,2.5
        T2,turbine,O'Brien_1,1,2019-01-01,
        X9,transformer,,,,40
        """,
    )
    lines = [
        f"{asset},{tag},2024-03-{30 + hour // 24} {hour % 24:02d}:00:00Z,{base + hour / 4}"
        for asset in ("T1", "T2")
        for tag, base in (("oil", 40), ("wind", 0))
        for hour in range(48)
    ]
    plant.write("readings.csv", "\n".join(["asset_id,tag,ts,value", *lines]))
    plant.build("assets", "readings")
    return plant


@dataclass
class Address:
    port: int
    greeting: str
    password: str = PASSWORD

    def connect(self, **options):
        defaults = {"user": "gridvitals", "password": self.password, "autocommit": True}
        return psycopg.connect(host="127.0.0.1", port=self.port, **defaults | options)

    def rows(self, sql, *parameters):
        with self.connect() as connection:
            return connection.execute(sql, parameters or None).fetchall()


def _port(greeting):
    return int(re.search(r":(\d+)/", greeting)[1])


@contextmanager
def serve(root, *, catalog=False, **settings):
    """A server in this process; without PostgreSQL, which is slow to start, unless asked."""
    settings = ServeSettings(port=0, postgres_bin=None if catalog else "absent", **settings)
    with opened(Folder(root), settings, PASSWORD) as (server, greeting):
        thread = Thread(target=server.run)
        thread.start()
        try:
            yield Address(_port(greeting), greeting)
        finally:
            server.stopping.set()
            thread.join()


@contextmanager
def serve_command(root, password=PASSWORD):
    """`gridvitals serve` as a user starts it."""
    command = [sys.executable, "-m", "gridvitals", "serve", str(root), "--port", "0"]
    environment = os.environ | {"GRIDVITALS_PASSWORD": password}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            greeting = process.stdout.readline() + process.stdout.readline()
            yield process, Address(_port(greeting), greeting, password or greeting.split()[-1])
        finally:
            process.terminate()


def sqlstate(connection, sql, *parameters, **named):
    with pytest.raises(psycopg.Error) as caught:
        connection.execute(sql, parameters or named or None)
    return caught.value.sqlstate


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class RawClient(Channel):
    def __init__(self, address):
        super().__init__(socket.create_connection(("127.0.0.1", address.port), 60), 1 << 30)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    def start(self, version=3 << 16):
        self.socket.sendall(message(b"", struct.pack("!I", version), "user", "gridvitals", b"\0"))

    def log_in(self):
        self.start()
        self.receive()
        scram = ScramClient(["SCRAM-SHA-256"], "gridvitals", PASSWORD)
        first = scram.get_client_first().encode()
        self.socket.sendall(message(b"p", "SCRAM-SHA-256", struct.pack("!i", len(first)), first))
        scram.set_server_first(self.receive()[1].body[4:].decode())
        self.socket.sendall(message(b"p", scram.get_client_final().encode()))
        scram.set_server_final(self.receive()[1].body[4:].decode())
        self.exchange()
        return self

    def exchange(self, *messages):
        """Send, and return the answers up to ReadyForQuery or the end of the connection."""
        if messages:
            self.socket.sendall(b"".join(messages))
        answers = []
        try:
            while not answers or answers[-1][0] != b"Z":
                kind, fields = self.receive()
                answers.append((kind, fields.body))
        except ConnectionError:
            pass
        return answers
