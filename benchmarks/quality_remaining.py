"""Hours to a defect on NASA's C-MAPSS FD001, with life capped at 125 cycles of one hour each.

The 100 training engines end in a defect, and each test engine is asked for its hours at its last
cycle. The test engines are loaded after training, or in one run before it, as still running.
"""

from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import gridvitals
from benchmarks.harness import SHARED_DATA, report

CAP = 125
START = datetime(2020, 1, 1, tzinfo=UTC)


def engines(part: str) -> pl.DataFrame:
    rows = np.loadtxt(SHARED_DATA / "cmapss" / f"{part}_FD001.txt")
    tags = [f"setting_{i}" for i in range(1, 4)] + [f"sensor_{i}" for i in range(1, 22)]
    return pl.DataFrame(rows, ["unit", "cycle", *tags]).select(
        pl.format(part + "-{}", pl.col("unit").cast(int).cast(str).str.zfill(3)).alias("asset_id"),
        (START + pl.duration(hours=pl.col("cycle").cast(int))).alias("ts"),
        *tags,
    )


def build(folder: Path, settings: str, is_together: bool) -> None:
    (folder / "data").mkdir(parents=True)
    (folder / "gridvitals.toml").write_text(f"[condition]\n{settings}")
    readings = engines("train")
    readings.write_parquet(folder / "data" / "readings_train.parquet")
    defects = readings.group_by("asset_id").agg(pl.col("ts").max())
    defects.write_parquet(folder / "data" / "defects.parquet")
    if not is_together:
        gridvitals.build(folder, select=["time_remaining"])
    engines("test").write_parquet(folder / "data" / "readings_test.parquet")
    gridvitals.build(folder, select=["time_remaining"])


def predict(folder: Path, target: str) -> np.ndarray:
    """Test engines × (hours, low, high), with infinity for "not within max_hours"."""
    with gridvitals.connect(folder) as connection:
        said = connection.execute(
            """SELECT hours, hours_low, hours_high
               FROM (SELECT DISTINCT asset_id FROM readings WHERE asset_id LIKE 'test-%') AS engines
               LEFT JOIN time_remaining AS said ON said.asset_id = engines.asset_id AND target = ?
               ORDER BY engines.asset_id""",
            [target],
        ).pl()
    return said.fill_null(np.inf).to_numpy()


def age_alone() -> np.ndarray:
    """The mean capped life left of the training engines that got as old."""
    lives, ages = (
        engines(part).group_by("asset_id").len().sort("asset_id")["len"].cast(int).to_numpy()
        for part in ("train", "test")
    )
    left = lives - ages[:, None]
    return np.average(left.clip(max=CAP), axis=1, weights=left > 0)


def row(method: str, hours: np.ndarray, *interval: np.ndarray) -> dict[str, object]:
    truth = np.loadtxt(SHARED_DATA / "cmapss" / "RUL_FD001.txt").clip(max=CAP)
    error = np.sqrt(np.mean((hours.clip(max=CAP) - truth) ** 2))
    if not interval:
        return {"method": method, "RMSE": error}
    low, high = (end.clip(max=CAP) for end in interval)
    return row(method, hours) | {"coverage": np.mean((low <= truth) & (truth <= high))}


def main() -> None:
    rows = []
    for name, settings, is_together in (
        ("default settings", "", False),
        (f"max_hours = {CAP}", f"max_hours = {CAP}", False),
        ("default, test engines loaded before training", "", True),
    ):
        with TemporaryDirectory() as temporary:
            build(Path(temporary), settings, is_together)
            rows.append(row(name, *predict(Path(temporary), "defect").T))
            to_limit = predict(Path(temporary), "limit")[:, 0]
    rows.append(row("hours to the index's limit, as in the paper", to_limit))
    rows.append(row("age alone", age_alone()))
    report("C-MAPSS FD001 (simulated by NASA), 100 test engines", rows)
