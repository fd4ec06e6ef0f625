"""The forecast and the time remaining of one asset, in a small and a large simulated fleet.

Each asset has three tags, read hourly, of which one wears until it fails and is repaired.
"""

from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import duckdb

import gridvitals
from benchmarks.harness import SCALE, measure, report

FLEETS = ((20, 42), (int(1000 * SCALE), 42), (20, 730))
"""Assets and days."""
ONE = "'asset_0007'"
QUERIES = {
    "forecast, view": f"FROM live.health_forecast WHERE asset_id = {ONE}",
    "forecast, macro": f"FROM live.health_forecast_at({ONE}, '2024-02-01')",
    "remaining, view": f"FROM live.time_remaining WHERE asset_id = {ONE}",
    "remaining, macro": f"FROM live.time_remaining_at({ONE}, '2024-02-01')",
    "forecast, fleet": "FROM live.health_forecast",
    "remaining, fleet": "FROM live.time_remaining",
}


def generate(folder: Path, assets: int, days: int) -> None:
    (folder / "data").mkdir(parents=True)
    (folder / "data" / "tags.csv").write_text(
        "tag,limit_high,nominal\n" + "".join(f"tag_{tag},100,0\n" for tag in range(3))
    )
    duckdb.sql(
        f"""CREATE OR REPLACE TEMP VIEW hours AS
                SELECT printf('asset_%04d', a) AS asset_id, to_timestamp(1704067200 + 3600 * h) ts,
                       h, (h + 37 * a) % (600 + a % 7 * 90) / (600 + a % 7 * 90) AS age
                FROM range({assets}) x(a), range({24 * days}) y(h);
            COPY (SELECT asset_id, 'tag_' || t AS tag, ts,
                         20 + 8 * sin(h * pi() / 12) + hash(asset_id, t, h) % 600 / 100
                         + (t = 0)::INT * 75 * age ** 3 AS value
                  FROM hours, range(3) z(t)) TO '{folder}/data/readings.parquet';
            COPY (SELECT asset_id, ts - INTERVAL 1 HOUR AS ts, hours.ts AS ended_at
                  FROM hours WHERE age = 0) TO '{folder}/data/defects.parquet'"""
    )


def build(folder: Path) -> Callable[[], float]:
    def work() -> float:
        gridvitals.build(folder, select=["health_forecast", "time_remaining"])
        with gridvitals.connect(folder) as connection:
            query = "SELECT sum(train_seconds) FROM internal.model_versions"
            return float(connection.sql(query).fetchall()[0][0])

    return work


def milliseconds(folder: Path) -> dict[str, float]:
    """The median of five runs, after one that loads the model."""
    times = {}
    with gridvitals.connect(folder) as connection:
        for name, query in QUERIES.items():
            runs = []
            for _ in range(6):
                started = perf_counter()
                assert connection.execute(query).fetchall()
                runs.append(perf_counter() - started)
            times[f"{name} ms"] = round(1000 * median(runs[1:]))
    return times


def main() -> None:
    rows = []
    for assets, days in FLEETS:
        with TemporaryDirectory() as temporary:
            generate(Path(temporary), assets, days)
            training = measure(build, Path(temporary)).result
            scored = measure(milliseconds, Path(temporary))
        size = {"assets": assets, "days": days, "training s": round(training, 1)}
        rows.append(size | scored.result | {"scoring peak MB": round(scored.peak_mb)})
    report("Forecast and time remaining, simulated fleets", rows)
