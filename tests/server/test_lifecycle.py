"""New builds under running clients, and the server's own start and end."""

import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import psutil
import psycopg
import pytest

from gridvitals.server.catalog.postgres import find_programs
from tests.plant import Plant
from tests.server.serving import eventually, needs_postgres, serve, serve_command, sqlstate

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="looks into /proc")
COUNT = "SELECT count(*) FROM readings"


@pytest.fixture
def own(served_plant, tmp_path):
    return Plant(shutil.copytree(served_plant.root, tmp_path / "own [1]"))


def add_reading(plant, day):
    plant.write(f"readings_{day}.csv", f"asset_id,tag,ts,value\nT1,oil,2024-04-{day:02d} 00:00,1")
    plant.build("readings")


def replaced_files_held(plant):
    targets = [os.path.realpath(link) for link in Path("/proc/self/fd").iterdir()]
    return [t for t in targets if t.startswith(str(plant.root)) and t.endswith("(deleted)")]


@on_linux
def test_readers_finish_on_their_build_and_then_let_it_go(own):
    own.write("gridvitals.toml", "[operations]\ngrace_minutes = 0")
    with (
        serve(own.root) as server,
        server.connect() as idle,
        server.connect() as streaming,
        server.connect(autocommit=False) as in_transaction,
    ):
        assert idle.execute(COUNT, prepare=True).fetchall() == [(192,)]
        assert in_transaction.execute("SELECT count(*) FROM assets").fetchall() == [(3,)]
        stream = streaming.cursor("stream", withhold=True)
        stream.execute("SELECT value FROM readings")
        first = stream.fetchone()

        own.write("readings.csv", "asset_id,tag,ts,value\nT1,oil,2024-03-30 00:00:00Z,-1")
        add_reading(own, 1)
        add_reading(own, 2)

        assert idle.execute(COUNT, prepare=True).fetchall() == [(194,)]
        old = in_transaction.execute("SELECT count(*), min(value) FROM readings").fetchall()
        assert old == [(192, 0)]
        assert len([first, *stream]) == 192
        assert replaced_files_held(own)
        in_transaction.commit()
        assert in_transaction.execute(COUNT).fetchall() == [(194,)]
        eventually(lambda: not replaced_files_held(own))
        stream.close()


def test_an_idle_transaction_is_ended_only_once_its_build_is_replaced(own):
    with serve(own.root, idle_transaction_seconds=0.05) as server:
        client = server.connect(autocommit=False)
        client.execute(COUNT)
        server.rows("SELECT sleep_ms(300)")
        assert client.execute(COUNT).fetchall() == [(192,)]
        add_reading(own, 1)
        server.rows("SELECT sleep_ms(500)")
        with pytest.raises(psycopg.Error, match="idle in a transaction"):
            client.execute(COUNT)


def test_no_client_sees_an_error_or_a_mix_of_builds(own):
    def read(server, done):
        seen = set()
        with server.connect() as client:
            while not done.wait(0.2):
                with client.transaction():
                    [(build,)] = client.execute("SELECT max(build_id) FROM builds")
                    [(count,)] = client.execute(COUNT)
                seen.add((build, count))
        return seen

    with serve(own.root) as server, ThreadPoolExecutor(20) as pool:
        done = Event()
        readers = [pool.submit(read, server, done) for _ in range(20)]
        try:
            for day in (1, 2, 3):
                add_reading(own, day)
        finally:
            server.rows("SELECT sleep_ms(500)")
            done.set()
        seen = set().union(*(reader.result() for reader in readers))
    assert (4, 195) in seen
    assert seen <= {(1, 192), (2, 193), (3, 194), (4, 195)}


def test_an_unreadable_new_file_leaves_the_last_build_serving(own, caplog):
    with serve(own.root) as server:
        own.write("./broken", b"not a database")
        (own.root / "broken").replace(own.root / "warehouse.duckdb")
        assert server.rows(COUNT) == [(192,)]
    assert "Still serving the previous build" in caplog.text


@needs_postgres
@on_linux
def test_the_catalog_is_private_follows_the_schema_and_dies_with_the_server(own):
    with serve_command(own.root) as (process, server):
        family = psutil.Process(process.pid).children(recursive=True)
        postgres = next(child for child in family if child.name() == "postgres")
        folder = Path(postgres.cmdline()[postgres.cmdline().index("-k") + 1])
        assert 0 not in postgres.uids()
        assert postgres.net_connections("inet") == []
        assert folder.stat().st_mode & 0o077 == 0
        [listening] = psutil.Process(process.pid).net_connections("inet")
        assert listening.laddr.ip == "127.0.0.1"

        columns = "SELECT column_name FROM information_schema.columns WHERE table_name = 'assets'"
        assert ("paint",) not in server.rows(columns)
        own.write("assets.csv", "asset_id,paint\nT1,red").build("assets")
        assert ("paint",) in server.rows(columns)

        process.kill()
        eventually(lambda: not folder.exists() and not postgres.is_running())


@on_linux
def test_generated_password_memory_limit_and_clean_exit(own):
    own.write("gridvitals.toml", '[serve]\nmemory_limit = "60MB"\npostgres_bin = "absent"')
    with serve_command(own.root, password="") as (process, server), server.connect() as client:
        kept = own.root / ".gridvitals" / "password"
        assert (kept.read_text().strip(), kept.stat().st_mode & 0o077) == (server.password, 0)
        assert "Install PostgreSQL" in process.stdout.readline()
        for greedy in (
            "SELECT len(list(n)) FROM range(100000000) t (n)",
            "SELECT max(length(repeat('x', 200000000 + n::int))) FROM range(2000) t (n)",
        ):
            assert sqlstate(client, greedy) == "53200"
            assert server.rows(COUNT) == [(192,)]
        process.terminate()
        assert process.wait() == 0


def test_without_postgres_the_simpler_questions_are_still_answered(served_plant):
    with serve(served_plant.root) as server:
        tables = server.rows("SELECT table_schema, table_name FROM information_schema.tables")
        assert {("public", "readings"), ("live", "worklist")} <= set(tables)
        assert {schema for schema, _ in tables} == {"public", "live"}
        query = """SELECT column_name FROM information_schema.columns WHERE table_name = %s
                   AND table_schema = current_schema() AND table_catalog = current_database()"""
        assert ("Rated Power",) in server.rows(query, "assets")


def test_a_chosen_folder_without_postgres_is_not_replaced_by_another(tmp_path):
    assert find_programs(tmp_path) is None
