"""The whole job, from raw files to all predictions, beside the three papers' recipes.

Both learn from a simulated fleet up to a year ago, which is what is timed, imports included. Both
are then judged, without retraining, on the year that followed.
"""

import time
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

import gridvitals
from benchmarks.harness import SCALE, command, measure, report
from gridvitals.demo import hydro, register, wind
from gridvitals.demo.story import NOW, Story

SEED, AS_OF, LEAD = 11, NOW - timedelta(days=365), timedelta(hours=72)
Said = dict[str, pl.DataFrame]


def simulate(size: float) -> dict[str, Story]:
    """The demo fleet, with one more year."""
    return {
        "hydro": hydro.simulate(max(2, round(4 * size)), days=2 * 365, seed=SEED),
        "wind": wind.simulate(max(3, round(27 * size)), days=4 * 365, seed=SEED),
        "register": register.simulate(round(20_000 * size), years=7, seed=SEED),
    }


def write(folder: Path, size: float, *, is_later: bool) -> None:
    for story in simulate(size).values():
        tables = {
            name: rows.filter((pl.col("ts") > AS_OF) == is_later) if "ts" in rows else rows
            for name, rows in story.tables.items()
            if "ts" in rows or not is_later
        }
        Story(story.name + "_later" * is_later, tables, {}).write(folder)


def visits(size: float) -> pl.DataFrame:
    """The later visits to the wind farm, asked about an hour before."""
    done = (
        simulate(size)["wind"].truth["repairs"].filter(~pl.col("is_planned"), pl.col("ts") > AS_OF)
    )
    asked = done.with_columns(pl.col("ts") - timedelta(hours=1))
    return asked.group_by("asset_id", "ts", maintain_order=True).agg("meaning")


def with_papers(folder: Path, size: float) -> tuple[float, Said]:
    started = time.perf_counter()
    import pandas as pd
    import torch

    from benchmarks import _paper_recipes as recipes

    torch.manual_seed(0)
    condition = recipes.condition(folder)
    repairs = recipes.repairs(folder, pd.Timestamp(AS_OF))
    risk = recipes.risk(folder, pd.Timestamp(AS_OF))
    seconds = time.perf_counter() - started
    write(folder, size, is_later=True)
    asked = visits(size).drop("meaning")
    return seconds, {
        "hours": pl.from_pandas(condition()),
        "visits": asked.with_columns(action=pl.Series(repairs(asked.to_pandas()))),
        "risk": pl.DataFrame({"asset_id": risk.index.tolist(), "probability": risk.to_numpy()}),
    }


def said_by_gridvitals(folder: Path, size: float) -> Said:
    with gridvitals.connect(folder) as connection:
        risk = connection.sql("SELECT asset_id, probability FROM defect_risk").pl()
    write(folder, size, is_later=True)
    gridvitals.build(folder)
    with gridvitals.connect(folder) as connection:
        connection.register("asked", visits(size).drop("meaning"))
        hours = connection.execute(
            """SELECT hours.asset_id, hours.ts, hours.tci, probability, forecast.tci AS forecast
               FROM (FROM asset_health JOIN defect_probability USING (asset_id, ts) WHERE ts > ?)
                    AS hours, live.health_forecast_at(hours.asset_id, hours.ts) AS forecast
               WHERE horizon_hours = 10""",
            [AS_OF],
        ).pl()
        advice = connection.sql(
            """SELECT asked.*, action
               FROM asked, live.repair_recommendations_at(asked.asset_id, asked.ts)
               WHERE rank = 1"""
        ).pl()
    return {"hours": hours, "visits": advice, "risk": risk}


def judge(said: Said, size: float) -> dict[str, float]:
    from sklearn.metrics import average_precision_score

    stories, key = simulate(size), ["asset_id", "ts"]
    hours = said["hours"].filter(pl.col("ts") > AS_OF).sort("ts")
    defects = stories["hydro"].tables["defects"].select(*key, coming=True).sort("ts")
    labelled = hours.join_asof(
        defects, on="ts", by="asset_id", strategy="forward", tolerance=LEAD, check_sortedness=False
    )
    later = hours.select("asset_id", pl.col("ts") - timedelta(hours=10), later="tci")
    errors = hours.join(later, on=key).select(
        (pl.col("forecast", "tci") - pl.col("later")).pow(2).mean().sqrt()
    )
    meant = stories["wind"].truth["repairs"].select("action", said="meaning").unique("action")
    advice = visits(size).join(said["visits"].join(meant, on="action"), on=key, how="left")
    register_ids = stories["register"].tables["assets"]["asset_id"]
    risk = said["risk"].filter(pl.col("asset_id").is_in(register_ids.implode()))
    failed = stories["register"].tables["defects"].filter(pl.col("ts") > AS_OF)["asset_id"]
    is_right = pl.col("meaning").list.contains(pl.col("said")).fill_null(False)
    return {
        "defects: AP": average_precision_score(
            labelled["coming"].is_not_null(), labelled["probability"]
        ),
        "forecast: RMSE ÷ persistence": errors["forecast"].item() / errors["tci"].item(),
        "repairs: top-1": advice.select(is_right.mean()).item(),
        "risk: AP": average_precision_score(
            risk["asset_id"].is_in(failed.implode()), risk["probability"]
        ),
    }


def main() -> None:
    rows: list[dict[str, Any]] = []
    for size in (SCALE / 4, SCALE):
        with TemporaryDirectory() as ours, TemporaryDirectory() as theirs:
            for folder in (ours, theirs):
                write(Path(folder), size, is_later=False)
            built = command("build", ours, "--as-of", AS_OF.isoformat())
            peer = measure(with_papers, Path(theirs), size)
            seconds, said = peer.result
            rows += [
                {"size": size, "by": "gridvitals", "s": built.seconds, "MB": round(built.peak_mb)}
                | {"speed-up": seconds / built.seconds}
                | judge(said_by_gridvitals(Path(ours), size), size),
                {"size": size, "by": "papers", "s": seconds, "MB": round(peer.peak_mb)}
                | judge(said, size),
            ]
    report("The whole job (simulated fleet)", rows)
