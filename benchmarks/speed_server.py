"""`gridvitals serve` beside an indexed PostgreSQL that holds the same simulated readings.

Both are asked the same text through psycopg on loopback, warm, and must give the same answers.
The comparison is with the server's kept results turned off; a last column shows them on.
"""

import math
import os
import re
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median, quantiles
from tempfile import TemporaryDirectory
from threading import Event
from typing import Any

import duckdb
import psutil
import psycopg

import gridvitals
from benchmarks.harness import SCALE, command, report
from gridvitals.server.catalog.postgres import find_programs

Connect = Callable[[], psycopg.Connection]
PASSWORD = "benchmark"
TAGS = ["bearing", "current", "oil", "power", "vibration", "winding"]
STEPS = 365 * 144
"""A year of ten-minute readings."""
QUERIES = {
    "One tag, a week, raw": """
        SELECT ts, value FROM readings
        WHERE asset_id = 'A002' AND tag = 'oil' AND ts >= '2025-12-25' ORDER BY ts""",
    "One asset, a month, hourly": """
        SELECT date_trunc('hour', ts), tag, avg(value) FROM readings
        WHERE asset_id = 'A002' AND ts >= '2025-12-01' GROUP BY 1, 2 ORDER BY 1, 2""",
    "One asset, a year, daily range": """
        SELECT date_trunc('day', ts), tag, min(value), max(value) FROM readings
        WHERE asset_id = 'A002' GROUP BY 1, 2 ORDER BY 1, 2""",
    "Fleet, latest values": """
        SELECT DISTINCT ON (asset_id, tag) asset_id, tag, ts, value FROM readings
        WHERE ts >= '2025-12-31' ORDER BY asset_id, tag, ts DESC""",
    "Fleet, a month, 95th percentile": """
        SELECT asset_id, percentile_cont(0.95) WITHIN GROUP (ORDER BY value) FROM readings
        WHERE tag = 'vibration' AND ts >= '2025-12-01' GROUP BY 1 ORDER BY 1""",
    "Fleet, a quarter, ten hottest": """
        SELECT asset_id, count(*) FROM readings WHERE tag = 'winding' AND value > 70
        AND ts >= '2025-10-01' GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10""",
    "Fleet, a year, daily mean": """
        SELECT date_trunc('day', ts), avg(value) FROM readings
        WHERE tag = 'oil' GROUP BY 1 ORDER BY 1""",
    "Fleet, a year, by site and month": """
        SELECT site, date_trunc('month', ts), sum(value) FROM readings JOIN assets USING (asset_id)
        WHERE tag = 'power' GROUP BY 1, 2 ORDER BY 1, 2""",
    "Fleet, a year, histogram": """
        SELECT floor(value / 5) * 5, count(*) FROM readings
        WHERE tag = 'bearing' GROUP BY 1 ORDER BY 1""",
    "Fleet, a year, summary of each tag": """
        SELECT tag, count(*), avg(value), max(value) FROM readings GROUP BY 1 ORDER BY 1""",
}
STREAM = "SELECT asset_id, tag, ts, value FROM readings LIMIT 1000000"


def write_plant(plant: Path, assets: int) -> None:
    (plant / "data").mkdir(parents=True)
    duckdb.execute(
        f"""COPY (SELECT printf('A%03d', a) AS asset_id, 'Site ' || a % 8 AS site
                  FROM range({assets}) t (a)) TO '{plant}/data/assets.csv';
            COPY (SELECT asset_id, tag, to_timestamp(1735689600 + 600 * step) AS ts,
                         round(40 + hash(asset_id, tag) % 20 + 10 * sin(step / 23)
                               + hash(asset_id, tag, step) % 1000 / 100, 2) AS value
                  FROM range({STEPS}) t (step), '{plant}/data/assets.csv', unnest({TAGS}) u (tag)
            ) TO '{plant}/data/readings.parquet'"""
    )
    command("build", plant, "--select", "assets", "--select", "readings")


def fill_postgres(connect: Connect, plant: Path) -> None:
    """In order of arrival, with a covering index for one asset's trends and one for time."""
    with connect() as postgres, gridvitals.connect(plant) as ours:
        with postgres.transaction():
            for table, columns, rows in (
                ("assets", "asset_id text PRIMARY KEY, site text", "asset_id, site FROM assets"),
                (
                    "readings",
                    "asset_id text, tag text, ts timestamptz, value float8",
                    "asset_id, tag, ts::TIMESTAMP, value FROM readings ORDER BY ts",
                ),
            ):
                path = plant.parent / f"{table}.csv"
                ours.execute(f"COPY (SELECT {rows}) TO '{path}'")
                postgres.execute(f"CREATE TABLE {table} ({columns})")
                postgres.execute(f"COPY {table} FROM '{path}' (FORMAT csv, HEADER, FREEZE)")
                path.unlink()
        postgres.execute("CREATE UNIQUE INDEX ON readings (asset_id, tag, ts) INCLUDE (value)")
        postgres.execute("CREATE INDEX ON readings (ts)")
        postgres.execute("VACUUM ANALYZE")


@contextmanager
def postgresql(folder: Path) -> Iterator[Connect]:
    programs, data = find_programs(), folder / "postgres"
    if programs is None:
        sys.exit("This benchmark needs PostgreSQL.")
    owner: dict[str, Any] = {"cwd": "/"} | ({"user": "nobody"} if os.geteuid() == 0 else {})
    if not data.exists():
        folder.chmod(0o1777)
        (folder / "password").write_text(PASSWORD)
        create = f"-U owner -A scram-sha-256 --pwfile {folder}/password --no-locale -E UTF8 -N"
        subprocess.check_output([programs / "initdb", data, *create.split()], **owner)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = f"""port={port} listen_addresses=127.0.0.1 unix_socket_directories= timezone=UTC
        shared_buffers=4GB effective_cache_size=8GB work_mem=256MB maintenance_work_mem=1GB
        random_page_cost=1.1 jit=off wal_level=minimal max_wal_senders=0 fsync=off
        log_min_messages=panic"""
    arguments = [programs / "postgres", "-D", data, *(f"--{item}" for item in settings.split())]
    url = f"postgresql://owner:{PASSWORD}@127.0.0.1:{port}/postgres"
    with subprocess.Popen(arguments, **owner) as process:
        try:
            while subprocess.call([programs / "pg_isready", "-qd", url]) and not process.poll():
                time.sleep(0.1)
            yield partial(psycopg.connect, url, autocommit=True)
        finally:
            process.terminate()


@contextmanager
def served(plant: Path, settings: str = "") -> Iterator[tuple[Connect, psutil.Process]]:
    (plant / "gridvitals.toml").write_text(f"[serve]\n{settings}")
    arguments = [sys.executable, "-m", "gridvitals", "serve", plant, "--port", "0"]
    environment = os.environ | {"GRIDVITALS_PASSWORD": PASSWORD}
    with psutil.Popen(arguments, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            [url] = re.findall(r"postgresql://\S+", process.stdout.readline())
            yield partial(psycopg.connect, url, password=PASSWORD, autocommit=True), process
        finally:
            process.terminate()


def best(client: psycopg.Connection, sql: str, *, binary: bool = False) -> tuple[float, Any]:
    """The seconds until the client holds every row: the best of three runs, or more if short."""
    times: list[float] = []
    while len(times) < 3 or sum(times) < 0.3:
        started = time.perf_counter()
        cursor = client.execute(sql, binary=binary)
        times.append(time.perf_counter() - started)
    return min(times), cursor


def is_same(a: Any, b: Any) -> bool:
    return math.isclose(a, b, rel_tol=1e-9) if isinstance(a, float) else a == b


def dashboard(ours: Connect, keeping: Connect, theirs: Connect, title: str) -> None:
    rows: list[dict[str, Any]] = []
    with ours() as us, keeping() as again, theirs() as them:
        for name, sql in QUERIES.items():
            (mine, answer), (peer, expected) = best(us, sql), best(them, sql)
            for pair in zip(answer.fetchall(), expected.fetchall(), strict=True):
                assert all(map(is_same, *pair)), (name, pair)
            times = {"gridvitals, ms": 1000 * mine, "PostgreSQL, ms": 1000 * peer}
            ratios = {"times as fast": peer / mine, "when kept": peer / best(again, sql)[0]}
            rows.append({"query": name, **times, **ratios})
    means = {name: geometric_mean(row[name] for row in rows) for name in ratios}
    report(title, [*rows, {"query": "Geometric mean", **means}])


def stream(ours: Connect, theirs: Connect) -> None:
    rows = []
    with ours() as us, theirs() as them:
        for binary in (False, True):
            runs = [best(client, STREAM, binary=binary) for client in (us, them)]
            mine, peer = (round(cursor.rowcount / seconds) for seconds, cursor in runs)
            rates = {"gridvitals, rows/s": f"{mine:,}", "PostgreSQL, rows/s": f"{peer:,}"}
            rows.append({"format": "binary" if binary else "text", **rates, "ratio": mine / peer})
    report("A million rows", rows)


def publishes(ours: Connect, plant: Path, clients: int = 20) -> None:
    """Each build adds one reading, so a transaction's build id and count must move together."""
    done = Event()

    def read() -> list[tuple[float, int, int]]:
        seen = []
        with ours() as client:
            while not done.wait(0.5):
                started = time.perf_counter()
                with client.transaction():
                    [(build,)] = client.execute("SELECT max(build_id) FROM builds")
                    [(count,)] = client.execute("SELECT count(*) FROM readings")
                seen.append((time.perf_counter() - started, build, count))
        return seen

    with ThreadPoolExecutor(clients) as pool:
        readers = [pool.submit(read) for _ in range(clients)]
        try:
            for _ in range(3):
                time.sleep(1)
                now = int(time.time())
                line = f"A000,oil,2026-01-01 00:00:00.{now % 10**6:06d},1"
                (plant / f"data/readings_{now}.csv").write_text(f"asset_id,tag,ts,value\n{line}\n")
                command("build", plant, "--select", "readings")
            time.sleep(2)
        finally:
            done.set()
    seen = [item for reader in readers if not reader.exception() for item in reader.result()]
    seconds = [item[0] for item in seen]
    row = {
        "transactions": len(seen),
        "builds seen": len({build for _, build, _ in seen}),
        "clients with an error": sum(bool(reader.exception()) for reader in readers),
        "mixed builds": len({count - build for _, build, count in seen}) - 1,
        "median, ms": 1000 * median(seconds),
        "99th percentile, ms": 1000 * quantiles(seconds, n=100)[-1],
    }
    report(f"{clients} clients through three publishes", [row])


def compare(plant: Path, theirs: Connect, title: str) -> None:
    with served(plant) as (keeping, _):
        with served(plant, "result_cache = 0") as (ours, process):
            dashboard(ours, keeping, theirs, title)
            stream(ours, theirs)
            print(f"The server holds {process.memory_info().rss / 1e6:.0f} MB.")
        publishes(keeping, plant)


def main() -> None:
    for assets in (max(round(10 * SCALE), 3), max(round(96 * SCALE), 4)):
        with TemporaryDirectory() as name, postgresql(Path(name)) as theirs:
            plant = Path(name) / "plant"
            write_plant(plant, assets)
            fill_postgres(theirs, plant)
            compare(plant, theirs, f"{assets * len(TAGS) * STEPS:,} readings (simulated)")
