"""Warnings of defects that no model had seen: the demo's hydro units, and EDP's wind turbines.

Limits and models are built with `as_of` in the past, and then score the readings that follow.
Episodes are counted here, from the published tables, and not by the product's own backtest.
"""

from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

import gridvitals
from benchmarks.harness import SHARED_DATA, report
from gridvitals.demo import hydro
from gridvitals.demo.story import NOW

CONFIGURATIONS = {"default": "auto", "paper": "paper", "index alone": "index"}
ALERT = "is_alert"
SEEDS = (0, 1, 2)
UNSEEN = timedelta(days=150)
LEAD = timedelta(hours=72)
WEEK = timedelta(days=7)
EXAMPLE = Path(__file__).parent.parent / "examples" / "edp-wind" / "gridvitals.toml"


def main() -> None:
    report("Demo hydro units (simulated), the last 150 days", hydro_rows())
    if SHARED_DATA.is_dir():
        report("EDP Open Data, the 7 days before each failure", edp_rows())


def hydro_rows() -> list[dict[str, object]]:
    results: dict[str, list[tuple[pl.Series, int, float]]] = {}
    for seed in SEEDS:
        with TemporaryDirectory() as folder:
            hydro.simulate(seed=seed).write(folder)
            signals = replay(Path(folder), "", NOW - UNSEEN, NOW)
            defects = query(folder, "SELECT asset_id, ts, ended_at FROM defects")
        for name, rows in signals.items():
            results.setdefault(name, []).append(judge(rows, defects, NOW - UNSEEN))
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
            }
        )
    return table


def judge(
    signals: pl.DataFrame, defects: pl.DataFrame, start: datetime
) -> tuple[pl.Series, int, float]:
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
    unseen = defects.filter(pl.col("ts") - LEAD > start).join(ahead, ["asset_id", "ts"], how="left")
    spans = signals.group_by("asset_id").agg(last=pl.col("ts").max())
    # An episode in the last lead time of the readings may yet prove right.
    false = episodes.join(pairs, ["asset_id", "episode"], how="anti").join(spans, "asset_id")
    false = false.filter(pl.col("ended") + LEAD <= pl.col("last"))
    months = (spans["last"] - start).sum() / timedelta(days=30.4)
    return unseen["hours"].fill_null(0).clip(0), len(false), months


def edp_rows() -> list[dict[str, object]]:
    settings = EXAMPLE.read_text().replace("../../../shared/data", SHARED_DATA.as_posix())
    table = []
    with TemporaryDirectory() as folder:
        Path(folder, "gridvitals.toml").write_text(settings)
        gridvitals.build(folder, select=["readings", "defects"])
        failures = query(
            folder,
            """SELECT asset_id, ts, defect_type FROM defects SEMI JOIN readings USING (asset_id)
               WHERE ts > (SELECT min(ts) FROM readings) ORDER BY ts""",
        )
    for asset_id, ts, defect_type in failures.iter_rows():
        row: dict[str, object] = {"failure": f"{asset_id} {ts:%Y-%m-%d} {defect_type}"}
        is_known = not failures.filter(pl.col("ts") < ts - WEEK, defect_type=defect_type).is_empty()
        with TemporaryDirectory() as folder:
            names = list(CONFIGURATIONS) if is_known else []
            for name, signals in replay(Path(folder), settings, ts - WEEK, ts, names).items():
                if name != ALERT:
                    signals = signals.filter(defect_type=defect_type)
                row[name] = describe(signals, asset_id, ts)
            row["lowest daily index"] = lowest_index(folder, asset_id, ts)
        table.append(row)
    return table


def describe(signals: pl.DataFrame, asset_id: str, failure: datetime) -> str:
    """When the signal first came on, and how much it was on, beside the other turbines."""
    own, others = signals.filter(asset_id=asset_id), signals.filter(pl.col("asset_id") != asset_id)
    on, control = own.filter("is_on"), f"others {others['is_on'].mean():.0%}"
    if on.is_empty():
        return f"none ({control})"
    hours = (failure - on["ts"].min()) / timedelta(hours=1)
    tag = on["tag"].mode().sort()[0]
    return f"from {hours:.0f} h, on {own['is_on'].mean():.0%} ({control}), {tag}"


def lowest_index(folder: str, asset_id: str, failure: datetime) -> str:
    """The lowest 24-hour mean of any tag's index in the week, beside the other turbines' lowest."""
    rows = query(
        folder,
        f"""SELECT asset_id, min(tci_24h) AS tci, arg_min(tag, tci_24h) AS tag
            FROM condition_features WHERE tag IS NOT NULL AND ts > '{failure - WEEK}'
            GROUP BY asset_id""",
    )
    [(_, tci, tag)] = rows.filter(asset_id=asset_id).rows()
    others = rows.filter(pl.col("asset_id") != asset_id)["tci"]
    return f"{tci:.2f} (others {others.min():.2f} to {others.max():.2f}), {tag}"


def replay(
    folder: Path,
    settings: str,
    trained_at: datetime,
    until: datetime,
    names: list[str] | None = None,
) -> dict[str, pl.DataFrame]:
    """Each configuration's signal, and the index's alert, between the two times."""
    names = list(CONFIGURATIONS) if names is None else names
    period = f"ts > '{trained_at}' AND ts <= '{until}'"

    def build(model: str, as_of: datetime, asset: str) -> None:
        condition = f'\n[condition]\ndefect_model = "{model}"\n'
        (folder / "gridvitals.toml").write_text(settings + condition)
        gridvitals.build(folder, as_of=as_of.isoformat(), select=[asset])

    build("auto", trained_at, "asset_health")
    for name in names:
        build(CONFIGURATIONS[name], trained_at, "defect_probability_model")
    build("auto", until, "condition_features")
    alerts = "SELECT asset_id, ts, is_alert AS is_on, worst_tag AS tag FROM asset_health"
    signals = {ALERT: query(folder, f"{alerts} WHERE {period}")}
    for name in names:
        # The version that was trained under these settings serves again.
        build(CONFIGURATIONS[name], until, "defect_probability")
        scores = "SELECT *, is_warning AS is_on FROM defect_probability"
        signals[name] = query(folder, f"{scores} WHERE {period}")
    return signals


def query(folder: Path | str, sql: str) -> pl.DataFrame:
    with gridvitals.connect(folder) as connection:
        return connection.sql(sql).pl()
