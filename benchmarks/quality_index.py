"""`is_alert` on SKAB's pump runs, with limits learned from the first 400 rows of each.

Data and fault labels: Katser and Kozitsin. The defaults were chosen on the even-numbered runs,
but all 16 were scored along the way, so none is an untouched test.
"""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import gridvitals
from benchmarks.harness import SHARED_DATA, report

TRAINING_ROWS = 400
NOT_TAGS = ("asset_id", "ts", "row", "anomaly", "changepoint")
SPLITS = {"all 16": [0, 1], "even": [0], "odd": [1]}


def read_runs() -> pl.DataFrame:
    return pl.concat(
        pl.read_csv(path, separator=";", try_parse_dates=True)
        .rename({"datetime": "ts"})
        .with_row_index("row")
        .with_columns(pl.col("ts").dt.replace_time_zone("UTC"), asset_id=pl.lit(path.stem))
        for path in sorted((SHARED_DATA / "skab").glob("*.csv"))
    )


def alerts(runs: pl.DataFrame, settings: str = "", tags: pl.DataFrame | None = None) -> pl.Series:
    """Build on each run's first rows, then again with the rest."""
    with TemporaryDirectory() as folder:
        data = Path(folder, "data")
        data.mkdir()
        Path(folder, "gridvitals.toml").write_text(f"[condition]\n{settings}")
        if tags is not None:
            tags.write_parquet(data / "tags.parquet")
        is_training = pl.col("row") < TRAINING_ROWS
        for name, rows in (("first", is_training), ("rest", ~is_training)):
            readings = runs.filter(rows).drop("row", "anomaly", "changepoint")
            readings.write_parquet(data / f"readings_{name}.parquet")
            gridvitals.build(folder, select=["asset_health"])
        with gridvitals.connect(folder) as warehouse:
            health = warehouse.sql("SELECT asset_id, ts, is_alert FROM asset_health").pl()
    return runs.join(health, ["asset_id", "ts"], how="left", maintain_order="left")["is_alert"]


def three_sigma_limits(runs: pl.DataFrame) -> pl.DataFrame:
    training = runs.filter(pl.col("row") < TRAINING_ROWS)
    long = training.drop(NOT_TAGS[1:]).unpivot(index="asset_id", variable_name="tag")
    mean, deviation = pl.col("value").mean(), pl.col("value").std()
    return long.group_by("asset_id", "tag").agg(
        limit_low=mean - 3 * deviation, limit_high=mean + 3 * deviation
    )


def hotelling(runs: pl.DataFrame) -> pl.Series:
    """T² above one and a half times its 99.9th training percentile, as a median of five rows."""
    flags = []
    for run in runs.partition_by("asset_id"):
        values = run.drop(NOT_TAGS).to_numpy()
        centred = values - values[:TRAINING_ROWS].mean(axis=0)
        precision = np.linalg.inv(np.cov(centred[:TRAINING_ROWS].T))
        distance = pl.Series(((centred @ precision) * centred).sum(axis=1))
        limit = 1.5 * np.quantile(distance[:TRAINING_ROWS], 0.999)
        flags.append(distance.rolling_median(5, min_samples=1) > limit)
    return pl.concat(flags)


def scores(method: str, runs: pl.DataFrame, is_alert: pl.Series) -> Iterator[dict[str, object]]:
    scored = runs.with_columns(is_alert=is_alert).filter(pl.col("row") >= TRAINING_ROWS)
    for split, parities in SPLITS.items():
        rows = scored.filter((pl.col("asset_id").cast(int) % 2).is_in(parities))
        alert, fault = rows["is_alert"].to_numpy(), rows["anomaly"].to_numpy() > 0
        yield {
            "method": method,
            "runs": split,
            "F1": 2 * (alert & fault).sum() / (alert.sum() + fault.sum()),
            "false alarms %": 100 * alert[~fault].mean(),
            "missed %": 100 * (~alert[fault]).mean(),
        }


def main() -> None:
    runs = read_runs()
    methods = {
        "gridvitals, default settings": alerts(runs),
        "the paper's index, limits at 3σ, no debounce": alerts(
            runs, "alert_count = 1\nalert_window = 1", three_sigma_limits(runs)
        ),
        "Hotelling's T²": hotelling(runs),
        "always alert": pl.repeat(True, len(runs), eager=True),
    }
    report("SKAB", [row for name, flags in methods.items() for row in scores(name, runs, flags)])
