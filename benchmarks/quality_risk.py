"""Defect risk on two public registers, beside the paper's recipe and the naive baselines.

Ours is a build with `as_of`, read from the published tables and judged by what happened later.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from sklearn import metrics

import gridvitals
from benchmarks.harness import SHARED_DATA, report
from benchmarks.risk_recipe import LEVEL, OCCURRENCE, Recipe, described
from udfs.risk.measures import gains

EXAMPLE = Path(__file__).parents[1] / "examples" / "kitchener-mains" / "gridvitals.toml"
CHANGED_SINCE = [
    *("CONDITION_SCORE", "STATUS", "criticality", "LINED", "LINED_DATE", "LINED_MATERIAL"),
    *("CLEANED", "REL_CLEANING_AREA", "REL_CLEANING_SUBAREA"),
]
FIVE_YEARS = pd.Timedelta(days=1826)
BANDS = ["below 40", "40 to 60", "60 to 70"]
BRIDGE_COLUMNS = [
    *("HIGHWAY NAME", "LATITUDE", "LONGITUDE", "CATEGORY", "SUBCATEGORY 1", "TYPE 1", "MATERIAL 1"),
    *("NUMBER OF SPAN / CELLS", "DECK / CULVERTS LENGTH (m)", "WIDTH TOTAL (m)", "REGION"),
    *("COUNTY", "OWNER"),
]


def built(folder, as_of, *queries):
    tables = ["defect_risk", "defect_risk_levels"]
    gridvitals.build(folder, as_of=as_of.isoformat(), retrain=True, select=tables)
    with gridvitals.connect(folder) as connection:
        return [connection.sql(query).df() for query in ("FROM assets", "FROM defects", *queries)]


def kitchener(year):
    now = pd.Timestamp(year, 1, 1, tz="UTC")
    with tempfile.TemporaryDirectory() as name:
        sources = EXAMPLE.read_text().split("[risk]")[0]
        sources = sources.replace("../../../shared/data", SHARED_DATA.resolve().as_posix())
        settings = f"[risk]\nhorizon_days = {FIVE_YEARS.days}\nignore = {CHANGED_SINCE}\n"
        Path(name, "gridvitals.toml").write_text(sources + settings)
        assets, breaks, ours = built(name, now, "FROM defect_risk")
    assets = assets.drop(columns=[*CHANGED_SINCE, "ROADSEGMENTID"])

    def snapshot(day):
        mains = assets[~(assets["commissioned_on"] > day)]
        later = breaks.loc[breaks["ts"].between(day, day + FIVE_YEARS, "right"), "asset_id"]
        earlier = breaks[breaks["ts"] <= day].groupby("asset_id")["ts"]
        history = {
            "breaks": mains["asset_id"].map(earlier.size()).fillna(0),
            "days_since": (day - mains["asset_id"].map(earlier.max().to_dict())).dt.days,
        }
        return mains["asset_id"], described(mains, day), history, mains["asset_id"].isin(later)

    _, past, past_history, labels = snapshot(now - FIVE_YEARS)
    ids, rows, history, broke = snapshot(now)
    probability = ids.map(ours.set_index("asset_id")["probability"]).to_numpy()
    informed = Recipe(past.assign(**past_history), labels, OCCURRENCE, smote=False)
    said = {
        "gridvitals": probability,
        "paper's recipe": Recipe(past, labels, OCCURRENCE).probability(rows),
        "the same with break history, without SMOTE": informed.probability(rows.assign(**history)),
        "age alone": rows["age"].fillna(rows["age"].median()).to_numpy(),
    }
    report(
        f"Kitchener as of {now:%Y-%m-%d}: {broke.sum()} of {len(ids):,} mains broke in five years",
        [
            {
                "method": method,
                "average precision": metrics.average_precision_score(broke, scores),
                "AUC": metrics.roc_auc_score(broke, scores),
                "found in top 5%": gains(scores, broke.to_numpy())[4],
                "mains expected to break": "" if method == "age alone" else round(scores.sum()),
            }
            for method, scores in said.items()
        ],
    )


def write_bridges(folder):
    """A rating under 70 is a defect of its band, dated mid-year. 0 stands for no rating."""
    [path] = (SHARED_DATA / "ontario-bridges").glob("*.csv")
    export = pl.read_csv(path, infer_schema=False).rename({"ID (SITE N°)": "asset_id"})
    built_on = pl.date(pl.col("YEAR BUILT").cast(int, strict=False), 1, 1)
    rating = pl.col("value").cast(float, strict=False)
    band = pl.when(rating < 40).then(0).when(rating < 60).then(1).otherwise(2)
    ratings = export.unpivot([str(year) for year in range(2000, 2021)], index="asset_id")
    (folder / "data").mkdir()
    export.select("asset_id", *BRIDGE_COLUMNS, commissioned_on=built_on).write_csv(
        folder / "data" / "assets.csv"
    )
    ratings.filter(rating > 0, rating < 70).select(
        "asset_id",
        ts=pl.date(pl.col("variable").cast(int), 7, 1),
        level=band.replace_strict(dict(enumerate(BANDS))),
    ).write_csv(folder / "data" / "defects.csv")
    (folder / "gridvitals.toml").write_text("[risk]\nhorizon_days = 730\n")


def ontario(year):
    now = pd.Timestamp(year, 1, 1, tz="UTC")
    with tempfile.TemporaryDirectory() as name:
        write_bridges(Path(name))
        assets, defects, ours = built(name, now, "FROM defect_risk_levels")
    ours = ours.pivot(index="asset_id", columns="level", values="probability")[BANDS]
    defects = defects[["asset_id", "ts", "level"]].sort_values("ts")
    defects["last_level"] = defects.groupby("asset_id")["level"].shift()
    # As in the paper, a defective asset is one row, with its years of operation at the defect.
    past = defects[defects["ts"] <= now].drop_duplicates("asset_id", keep="last")
    later = defects[defects["ts"].between(now, now + pd.Timedelta(days=730), "right")]
    later = later[later["asset_id"].isin(ours.index)].drop_duplicates("asset_id")

    def recipe(*history, smote=True):
        both = pd.concat([past, later], ignore_index=True)
        register = both[["asset_id", *history]].merge(assets, how="left")
        rows = described(register, both["ts"])
        known, asked = rows[: len(past)], rows[len(past) :]
        fitted = (Recipe(known, past["level"] == band, LEVEL, smote) for band in BANDS)
        # Without the floor, one unanimous mistake would cost an infinite loss.
        votes = np.column_stack([forest.probability(asked) for forest in fitted]) + 1e-3
        return votes / votes.sum(axis=1, keepdims=True)

    usual = past["level"].value_counts(normalize=True)[BANDS].to_numpy()
    said = {
        "gridvitals": ours.loc[later["asset_id"]].to_numpy(),
        "paper's recipe": recipe(),
        "the same with the last level, without SMOTE": recipe("last_level", smote=False),
        "class frequencies": np.tile(usual, (len(later), 1)),
    }
    truth = later["level"].map(BANDS.index)
    counts = ", ".join(f"{band}: {(later['level'] == band).sum()}" for band in BANDS)
    report(
        f"Ontario as of {now:%Y-%m-%d}: the band of each next rating under 70 ({counts})",
        [
            {
                "method": method,
                "macro F1": metrics.f1_score(truth, each.argmax(axis=1), average="macro"),
                "log loss": metrics.log_loss(truth, each),
                "accuracy": metrics.accuracy_score(truth, each.argmax(axis=1)),
            }
            for method, each in said.items()
        ],
    )


def main() -> None:
    if not SHARED_DATA.is_dir():
        print(f"Skipped: the public data sets are not in {SHARED_DATA}.")
        return
    kitchener(2018)
    ontario(2019)
