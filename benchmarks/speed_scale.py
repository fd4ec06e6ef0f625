"""A full build of 300 million readings, 10 million alarms and 6.6 million assets, and of a tenth.

Each is the demo's simulation at a tenth of that size, written out once or ten times under other
ids. The builds train and score everything, with `memory_limit = "4GB"`.
"""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from benchmarks.harness import SCALE, command, measure, report
from gridvitals.demo import hydro, register, wind
from gridvitals.demo.story import Story

TENTHS: dict[str, Callable[[], Story]] = {
    "readings": lambda: hydro.simulate(round(41 * SCALE), step_minutes=10),
    "alarms": lambda: wind.simulate(round(280 * SCALE)),
    "assets": lambda: register.simulate(round(660_000 * SCALE)),
}


def write(folder: Path, kind: str, copies: int) -> int:
    story = TENTHS[kind]()
    for copy in range(copies):
        tables = {
            name: rows.with_columns(pl.col("^(asset_id|site)$") + f"-{copy}")
            for name, rows in story.tables.items()
            if "asset_id" in rows or not copy
        }
        replace(story, name=f"{story.name}_{copy}", tables=tables).write(folder, parquet=True)
    (folder / "gridvitals.toml").write_text('memory_limit = "4GB"')
    return story.tables[kind].height * copies


def main() -> None:
    rows = []
    for kind in os.environ.get("BENCH_KINDS", " ".join(TENTHS)).split():
        row: dict[str, object] = {"of": kind}
        seconds = []
        for name, copies in (("a tenth", 1), ("all", 10)):
            with TemporaryDirectory() as folder:
                count = measure(write, Path(folder), kind, copies).result
                built = command("build", folder)
            seconds.append(built.seconds)
            row |= {name: f"{count:,}", f"{name}, s": built.seconds}
            row |= {f"{name}, MB": round(built.peak_mb)}
        rows.append(row | {"time ratio": seconds[1] / seconds[0]})
    report("Ten times the data (simulated)", rows)
