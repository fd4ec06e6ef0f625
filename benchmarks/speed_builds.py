"""What a build costs with one more day, or with nothing new, on a year of a simulated fleet.

The peer is our own full build of the same data, less its training. "Work" is `builds.seconds`:
the assets, the libraries that they import, and the audit. A command adds start-up and Dagster.
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

import gridvitals
from benchmarks.harness import SCALE, command, measure, report
from gridvitals.demo import hydro, register, wind
from gridvitals.demo.story import NOW, Story


def fleets() -> dict[str, Callable[[], list[Story]]]:
    units = round(40 * SCALE)
    return {
        "demo fleet": lambda: [hydro.simulate(), wind.simulate(), register.simulate()],
        f"{units} units every 10 min": lambda: [hydro.simulate(units, step_minutes=10)],
    }


def arrive(folder: Path, stories: list[Story], days_ago: int, *, is_first: bool = False) -> None:
    end = NOW - timedelta(days=days_ago)
    is_new = (pl.col("ts") <= end) & ((pl.col("ts") > end - timedelta(days=1)) | is_first)
    for story in stories:
        tables = {
            name: rows.filter(is_new) if "ts" in rows else rows
            for name, rows in story.tables.items()
            if "ts" in rows or is_first
        }
        filled = {name: rows for name, rows in tables.items() if rows.height}
        Story(f"{story.name}_{days_ago}", filled, {}).write(folder)


def work_seconds(folder: Path) -> float:
    with gridvitals.connect(folder) as connection:
        [(seconds,)] = connection.sql(
            """SELECT seconds - (SELECT coalesce(sum(train_seconds), 0) FROM models
                                 WHERE trained_at >= built_at)
               FROM builds ORDER BY build_id DESC LIMIT 1"""
        ).fetchall()
    return seconds


def in_a_running_program(folder: Path) -> Callable[[], object]:
    """`gridvitals.build` in a process that has called it before."""
    waiting = folder / "waiting"
    gridvitals.build(folder)
    return partial(_move_in_and_build, waiting, folder)


def _move_in_and_build(waiting: Path, folder: Path) -> object:
    for path in waiting.glob("data/*"):
        path.rename(folder / "data" / path.name)
    return gridvitals.build(folder)


def through_dagster(folder: Path) -> float:
    home = {"GRIDVITALS_DIR": str(folder), "DAGSTER_HOME": str(folder / ".gridvitals" / "dagster")}
    job = ["job", "execute", "-m", "gridvitals.code_location", "-j", "build"]
    started = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "dagster", *job],
        env=os.environ | home,
        check=True,
        capture_output=True,
    )
    return time.perf_counter() - started


def main() -> None:
    rows = []
    for name, simulate in fleets().items():
        with TemporaryDirectory() as temporary:
            folder, stories = Path(temporary), simulate()
            arrive(folder, stories, 4, is_first=True)
            command("build", folder)
            full = work_seconds(folder)
            arrive(folder, stories, 3)
            day = command("build", folder)
            day_work = work_seconds(folder)
            nothing = command("build", folder)
            arrive(folder, stories, 2)
            arrive(folder / "waiting", stories, 1)
            warm = measure(in_a_running_program, folder)
            warm_work = work_seconds(folder)
            arrive(folder, stories, 0)
            rows.append(
                {
                    "fleet": name,
                    "readings": f"{stories[0].tables['readings'].height:,}",
                    "full build, work s": full,
                    "day, work s": day_work,
                    "ratio": full / day_work,
                    "day, command s": day.seconds,
                    "MB": round(day.peak_mb),
                    "day, Python s": warm.seconds,
                    "its work s": warm_work,
                    "day, Dagster job s": through_dagster(folder),
                    "nothing new, command s": nothing.seconds,
                }
            )
    report("One more day, and nothing new (simulated)", rows)
