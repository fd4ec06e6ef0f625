"""What a reading costs on each engine: the index, data quality and features of the same fleet.

Spark runs in local mode on the same cores, with its start-up counted. The cost is CPU time, Java's
and its Python workers' included, since that is what more machines divide. Name shapes to run only
those: `python -m benchmarks.speed_spark second`.
"""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import numpy as np
import psutil

from benchmarks.harness import SCALE, Measured, measure, report

SHAPES = {
    "second": (10, 20, 1, 12_000_000),
    "ten-minute": (200, 6, 600, 2_400_000),
}
"""Assets, tags, seconds between readings, and the readings of the larger size."""
ASSETS = ("condition_features", "internal.stretches")


def generate(folder: Path, assets: int, tags: int, seconds: int, readings: int) -> None:
    (folder / "data").mkdir(parents=True)
    duckdb.sql(
        f"""COPY (SELECT printf('asset_%04d', a) AS asset_id, printf('tag_%03d', t) AS tag,
                         to_timestamp(1700000400 + {seconds} * s) AS ts,
                         round(35 + 40 * sin(s / 500 + a) ** 21 * (t = 1)::INT
                               + (hash(a, t, s) % 30000) / 1000, 3) AS value
                  FROM range({assets}) x(a), range({tags}) y(t),
                       range({readings // (assets * tags)}) z(s)
                  ORDER BY a, t, s) TO '{folder}/data/readings.parquet';
            COPY (SELECT printf('tag_%03d', t) AS tag, 'part_' || t % 2 AS component,
                         0 AS limit_low, 100 AS limit_high
                  FROM range({tags}) y(t)) TO '{folder}/data/tags.parquet'"""
    )


def build(folder: Path, *names: str) -> dict[str, float]:
    """Build, and give the CPU seconds of this process and of Spark's, and Java's peak memory."""
    from assets import pipeline
    from assets.graph import Graph
    from warehouse.build import Request
    from warehouse.storage.folder import Folder

    graph, process = Graph(Folder(folder)), psutil.Process()
    pipeline.run(Folder(folder), graph, graph.with_ancestors(names), Request())
    children = process.children(recursive=True)
    return {
        "driver": sum(process.cpu_times()[:2]),
        "spark": sum(sum(child.cpu_times()[:4]) for child in children),
        # Java gives no memory back, so what it holds now is about its peak.
        "spark_mb": sum(child.memory_info().rss for child in children) / 2**20,
    }


def summary(folder: Path) -> tuple[float, ...]:
    with duckdb.connect(folder / "warehouse.duckdb", read_only=True) as connection:
        return connection.sql(
            """FROM (SELECT count(*), sum(tci), count_if(is_alert) FROM asset_health),
                    (SELECT count(*), sum(mean_168h), coalesce(sum(abs(slope_24h)), 0)
                     FROM condition_features)"""
        ).fetchall()[0]


def compare(shape: str, readings: int) -> tuple[dict[str, Measured], float]:
    """Each step's measurement, and the bytes of the store."""
    with TemporaryDirectory() as name:
        one, other = Path(name, "duckdb"), Path(name, "spark")
        generate(one, *SHAPES[shape][:3], readings)
        steps = {"loading": measure(build, one, "readings", "tags")}
        shutil.copytree(one, other)
        (other / "gridvitals.toml").write_text('engine = "spark"')
        steps |= {"DuckDB": measure(build, one, *ASSETS), "Spark": measure(build, other, *ASSETS)}
        np.testing.assert_allclose(summary(other), summary(one), rtol=1e-7)
        return steps, sum(path.stat().st_size for path in (one / "store").iterdir())


def main(shapes: tuple[str, ...] = tuple(SHAPES)) -> None:
    for shape in shapes:
        large = int(SHAPES[shape][3] * SCALE)
        sizes = (large // 10, large)
        (few, _), (many, stored) = (compare(shape, size) for size in sizes)
        rows = []
        for step in many:
            runs = [few[step], many[step]]
            cpu = [run.result["driver"] + run.result["spark"] for run in runs]
            drivers = [run.result["driver"] for run in runs]
            rows.append(
                {
                    "step": step,
                    **{f"{n:,}: s": run.seconds for n, run in zip(sizes, runs, strict=True)},
                    **{f"{n:,}: CPU s": used for n, used in zip(sizes, cpu, strict=True)},
                    "CPU µs per further reading": float(np.polyfit(sizes, cpu, 1)[0] * 1e6),
                    "of it in the build's process": float(np.polyfit(sizes, drivers, 1)[0] * 1e6),
                    "peak MB": round(runs[1].peak_mb + runs[1].result["spark_mb"]),
                }
            )
        report(f"Cost per reading, {shape} sampling: {stored / large:.1f} bytes stored", rows)


if __name__ == "__main__":
    main(tuple(sys.argv[1:] or SHAPES))
