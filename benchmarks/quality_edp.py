"""What the index and the defect model say in the week before each of EDP's seven failures.

Data: EDP Open Data. Limits are learned on July 2017, before the first failure, and then stay.
"""

from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

import gridvitals
from benchmarks.harness import SHARED_DATA, report
from benchmarks.quality_defects import query

EXAMPLE = Path(__file__).parent.parent / "examples" / "edp-wind" / "gridvitals.toml"
LEARNED_UNTIL = "2017-08-01T00:00:00Z"
WEEK = timedelta(days=7)
CONTEXT = (
    "Amb_Temp_Avg",
    "Amb_WindSpeed_Avg",
    "Blds_PitchAngle_Avg",
    "Blds_PitchAngle_Max",
    "Gen_RPM_Avg",
    "Prod_LatestAvg_TotActPwr",
    "Prod_LatestAvg_TotReactPwr",
)
"""The weather and the operating point: every tag that is not a temperature of the machine."""


def main() -> None:
    if not SHARED_DATA.is_dir():
        return
    for title, context in (("no tags declared", ()), ("with context tags", CONTEXT)):
        with TemporaryDirectory() as folder:
            build(Path(folder), context)
            health = query(folder, f"FROM asset_health WHERE ts > '{LEARNED_UNTIL}'")
            failures = query(folder, "FROM warning_backtest ORDER BY ts")
        failures = failures.filter(pl.col("ts") > health["ts"].min())
        rows = [before(health, failure) for failure in failures.iter_rows(named=True)]
        report(f"EDP, {title}: {quiet_weeks(health, failures)}", rows)


def build(folder: Path, context: tuple[str, ...]) -> None:
    settings = EXAMPLE.read_text("utf-8").replace("../../../shared/data", SHARED_DATA.as_posix())
    if context:
        settings += '\n[[source]]\ntable = "tags"\npath = "tags.csv"\n'
        pl.DataFrame({"tag": context, "role": "context"}).write_csv(folder / "tags.csv")
    (folder / "gridvitals.toml").write_text(settings, "utf-8")
    gridvitals.build(folder, as_of=LEARNED_UNTIL, retrain=True, select=["tag_limits"])
    gridvitals.build(folder, select=["warning_backtest"])


def before(health: pl.DataFrame, failure: dict[str, Any]) -> dict[str, object]:
    asset_id, ts = failure["asset_id"], failure["ts"]
    week = health.filter(pl.col("ts").is_between(ts - WEEK, ts, "left"))
    own, others = week.filter(asset_id=asset_id), week.filter(pl.col("asset_id") != asset_id)
    alerts = own.filter("is_alert").sort("ts")
    verdicts = {None: "not tested", False: "missed", True: "warned"}
    return {
        "failure": f"{asset_id} {ts:%d %b}, {failure['defect_type'].lower().replace('_', ' ')}",
        "first alert, h before": round((ts - alerts["ts"][0]) / timedelta(hours=1), 1)
        if len(alerts)
        else "none",
        "in alert %": round(100 * len(alerts) / len(own), 1),
        "other turbines %": round(100 * others["is_alert"].sum() / len(others), 1),
        "worst tag": alerts["worst_tag"].mode().sort()[0] if len(alerts) else "",
        "defect model": verdicts[failure["is_warned"]],
    }


def quiet_weeks(health: pl.DataFrame, failures: pl.DataFrame) -> str:
    """How often a week has an alert although no failure lies in it or in a week beside it."""
    week = (pl.col("ts").dt.epoch("s") // int(WEEK.total_seconds())).alias("week")
    near = pl.concat(failures.select("asset_id", week + shift) for shift in (-1, 0, 1))
    weeks = health.group_by("asset_id", week).agg(pl.col("is_alert").any())
    alerted = weeks.join(near, ["asset_id", "week"], how="anti")["is_alert"]
    return f"{alerted.sum()} of {len(alerted)} turbine-weeks away from failures have an alert"
