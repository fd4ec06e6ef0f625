"""The forecast of ETTh1's oil temperature: trained on three quarters, asked at each later hour.

The limits keep the index a straight line in the temperature, so that a ratio of errors is the
same for both. The last row has no limits and no roles: all seven tags make the index.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

import gridvitals
from benchmarks.harness import SHARED_DATA, report

LOADS = ("HUFL", "HULL", "MUFL", "MULL", "LUFL", "LULL")
TAGS = "tag,role,limit_high,nominal\nOT,condition,60,-20\n" + "".join(
    f"{load},context,,\n" for load in LOADS
)
SCORES = """
    WITH origins AS (SELECT asset_id, ts, tci AS now FROM asset_health WHERE ts > ?),
    said AS (
        SELECT now, forecast.* FROM origins, live.health_forecast_at(asset_id, ts) AS forecast
    )
    SELECT
        horizon_hours,
        sqrt(avg((said.tci - later.tci) ** 2) / avg((now - later.tci) ** 2)) AS ratio,
        avg((later.tci BETWEEN tci_low AND tci_high)::INT) AS coverage
    FROM said JOIN asset_health AS later ON later.ts = as_of + to_seconds(3600 * horizon_hours)
    GROUP BY horizon_hours ORDER BY horizon_hours"""


def evaluate(folder: Path, settings: str = "", tags: str = TAGS) -> dict[str, object]:
    readings = pl.read_csv(SHARED_DATA / "ett" / "ETTh1.csv", try_parse_dates=True)
    readings = readings.rename({"date": "ts"}).with_columns(asset_id=pl.lit("transformer"))
    last_learned = readings["ts"][len(readings) * 3 // 4 - 1]
    (folder / "data").mkdir(parents=True)
    readings.write_parquet(folder / "data" / "readings.parquet")
    (folder / "gridvitals.toml").write_text(f"[condition]\n{settings}")
    if tags:
        (folder / "data" / "tags.csv").write_text(tags)
    gridvitals.build(folder, as_of=last_learned.isoformat(), select=["health_forecast"])
    gridvitals.build(folder, select=["health_forecast"])
    with gridvitals.connect(folder) as connection:
        [(served, seconds)] = connection.sql(
            """SELECT algorithm, train_seconds FROM internal.model_versions
               WHERE model = 'health_forecast'"""
        ).fetchall()
        scores = connection.execute(SCORES, [last_learned]).fetchall()
    row: dict[str, object] = {"served": served, "training s": seconds}
    for hours, ratio, coverage in scores:
        row |= {f"{hours:g} h RMSE ÷ persistence": ratio, f"{hours:g} h coverage": coverage}
    return row


def main() -> None:
    import torch

    # The first optimiser imports much of torch, which no method's training time should include.
    torch.optim.Adam([torch.zeros(1)])
    runs = {"default": ("", TAGS)}
    runs |= {name: (f'forecaster = "{name}"', TAGS) for name in ("paper", "ridge", "persistence")}
    runs["default, no tags table"] = ("", "")
    rows = []
    for name, (settings, tags) in runs.items():
        with TemporaryDirectory() as folder:
            rows.append({"settings": name} | evaluate(Path(folder), settings, tags))
    report("ETTh1, last quarter", rows)
