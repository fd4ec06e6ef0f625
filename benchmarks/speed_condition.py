"""One asset's condition, and one more day of it, in a small and a large simulated hydro fleet."""

import time
from datetime import timedelta
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import polars as pl

import gridvitals
from benchmarks.harness import SCALE, measure, report
from benchmarks.speed_index import timed_build
from gridvitals.demo import hydro
from gridvitals.demo.story import NOW

FLEETS = (8, max(9, int(80 * SCALE)))
DAYS = 180
LAST_DAY = NOW - timedelta(days=1)
BUILT = (
    "component_health",
    "tag_health",
    "asset_condition",
    "data_quality",
    "live.defect_probability_at",
)
QUERIES = {
    "`asset_health`": "FROM asset_health WHERE asset_id = '{}'",
    "`component_health`": "FROM component_health WHERE asset_id = '{}'",
    "`tag_health`": "FROM tag_health WHERE asset_id = '{}'",
    "`asset_condition`": "FROM asset_condition WHERE asset_id = '{}'",
    "`data_quality`": "FROM data_quality WHERE asset_id = '{}'",
    "`live.defect_probability`": "FROM live.defect_probability WHERE asset_id = '{}'",
    "the same, last day": (
        f"FROM live.defect_probability WHERE asset_id = '{{}}' AND ts > '{LAST_DAY}'"
    ),
    "`live.defect_probability_at`": f"FROM live.defect_probability_at('{{}}', '{LAST_DAY}')",
}


def milliseconds(folder: Path, asset_id: str) -> dict[str, float]:
    """The median of five warm runs of each query, fetched as Arrow."""
    found = {}
    with gridvitals.connect(folder) as connection:
        for name, query in QUERIES.items():
            times = []
            for _ in range(6):
                started = time.perf_counter()
                connection.execute(query.format(asset_id)).to_arrow_table()
                times.append(time.perf_counter() - started)
            found[f"{name}, ms"] = 1000 * median(times[1:])
    return found


def run(folder: Path, units: int) -> dict[str, float]:
    story = hydro.simulate(units, DAYS, step_minutes=60)
    readings, is_new = story.tables["readings"], pl.col("ts") > LAST_DAY
    story.tables["readings"] = readings.filter(~is_new)
    story.write(folder)
    first = measure(timed_build, folder, BUILT).result
    readings.filter(is_new).write_parquet(folder / "data" / "readings_day.parquet")
    day = measure(timed_build, folder, BUILT).result
    first.pop("defect_probability_model")
    return {
        **measure(milliseconds, folder, readings["asset_id"].max()).result,
        "first build without training, s": sum(first.values()),
        "one more day, s": sum(day.values()),
    }


def main() -> None:
    results = {}
    for units in FLEETS:
        with TemporaryDirectory() as folder:
            results[f"{units} units"] = run(Path(folder), units)
    names = next(iter(results.values()))
    rows = [{"": name} | {fleet: found[name] for fleet, found in results.items()} for name in names]
    report(f"One asset and one more day, after {DAYS} days of 14 hourly tags (simulated)", rows)
