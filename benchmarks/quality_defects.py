"""Warnings of the demo's clogging events, from models that had not seen them. Simulated data.

Limits and models are built with `as_of` in the past, and then score the readings that follow.
Episodes are counted here, from the published tables, and not by the product's own backtest.
"""

from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

import gridvitals
from benchmarks.harness import report
from gridvitals.demo import hydro
from gridvitals.demo.story import NOW

CONFIGURATIONS = {"default": "auto", "the paper's vote": "paper", "index alone": "index"}
SEEDS = (101, 102, 103, 104)
"""None of them was used in choosing a default."""
TRAINED_AT = NOW - timedelta(days=150)
LEAD = timedelta(hours=72)
MONTH = timedelta(days=30.4)


def main() -> None:
    results: dict[str, list[tuple[pl.Series, int, float]]] = {}
    for seed in SEEDS:
        with TemporaryDirectory() as folder:
            hydro.simulate(seed=seed).write(folder)
            signals = replay(Path(folder))
            defects = query(folder, "SELECT asset_id, ts, ended_at FROM defects")
        for name, rows in signals.items():
            results.setdefault(name, []).append(judge(rows, defects))
    table = []
    for name, outcomes in results.items():
        warning_hours, false, months = zip(*outcomes, strict=True)
        hours = pl.concat(warning_hours)
        table.append(
            {
                "configuration": name,
                "events": len(hours),
                "warned": (hours > 0).sum(),
                "warned ≥ 10 h ahead": (hours >= 10).sum(),
                "shortest, h": hours.min(),
                "median, h": hours.median(),
                "false warnings": sum(false),
                "per unit-month": sum(false) / sum(months),
                "per fleet-month": sum(false) / len(SEEDS) / ((NOW - TRAINED_AT) / MONTH),
            }
        )
    report("Four fleets of four hydro units (simulated), their last 150 days", table)


def judge(signals: pl.DataFrame, defects: pl.DataFrame) -> tuple[pl.Series, int, float]:
    """Each unseen defect's warning time, the false warnings, and the months of readings."""
    is_new = (pl.col("ts").diff() > timedelta(hours=24)).fill_null(True)
    episodes = (
        signals.filter("is_on")
        .sort("asset_id", "ts")
        .group_by("asset_id", is_new.cum_sum().over("asset_id").alias("episode"))
        .agg(began=pl.col("ts").min(), ended=pl.col("ts").max())
    )
    pairs = episodes.join(defects, "asset_id").filter(
        pl.col("began") <= pl.col("ended_at"), pl.col("ended") >= pl.col("ts") - LEAD
    )
    ahead = pairs.group_by("asset_id", "ts").agg(
        hours=(pl.col("ts") - pl.col("began")).max().dt.total_minutes() / 60
    )
    unseen = defects.filter(pl.col("ts") - LEAD > TRAINED_AT)
    unseen = unseen.join(ahead, ["asset_id", "ts"], how="left")
    spans = signals.group_by("asset_id").agg(last=pl.col("ts").max())
    # An episode in the last lead time of the readings may yet prove right.
    false = episodes.join(pairs, ["asset_id", "episode"], how="anti").join(spans, "asset_id")
    false = false.filter(pl.col("ended") + LEAD <= pl.col("last"))
    months = (spans["last"] - TRAINED_AT).sum() / MONTH
    return unseen["hours"].fill_null(0).clip(0), len(false), months


def replay(folder: Path) -> dict[str, pl.DataFrame]:
    """When each configuration's signal, and the index's alert, was on after the training."""

    def build(model: str, as_of: datetime, asset: str) -> None:
        (folder / "gridvitals.toml").write_text(f'[condition]\ndefect_model = "{model}"')
        gridvitals.build(folder, as_of=as_of.isoformat(), select=[asset])

    def signal(column: str, table: str) -> pl.DataFrame:
        rows = query(folder, f"SELECT asset_id, ts, {column} AS is_on FROM {table}")
        return rows.filter(pl.col("ts") > TRAINED_AT)

    for model in CONFIGURATIONS.values():
        build(model, TRAINED_AT, "defect_probability_model")
    signals = {}
    for name, model in CONFIGURATIONS.items():
        # The version that was trained under these settings serves again.
        build(model, NOW, "defect_probability")
        signals[name] = signal("is_warning", "defect_probability")
    signals["is_alert"] = signal("is_alert", "asset_health")
    either = pl.concat([signals["default"], signals["is_alert"]])
    return signals | {"default or is_alert, as in warnings": either}


def query(folder: Path | str, sql: str) -> pl.DataFrame:
    with gridvitals.connect(folder) as connection:
        return connection.sql(sql).pl()
