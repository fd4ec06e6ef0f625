"""The condition index beside lazy Polars and pandas, which start from the same long Parquet file.

All three give each asset and time the index, the worst tag, coverage and the debounced alert.
gridvitals is timed twice, by the seconds that its build records for the assets concerned: the
index from its stored layout, as after a change of limits, and the first time, when it also lines
the readings up, holds missing ones and looks for frozen sensors, which the peers do not do.
"""

from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import numpy as np

from benchmarks.harness import SCALE, measure, report

READINGS = int(30_000_000 * SCALE)
SHAPES = {"10 assets × 100 tags": (10, 100), "1,000 assets × 6 tags": (1000, 6)}
SIZES = (READINGS // 10, READINGS)
TOLERANCE = 0.1
KEY = ["asset_id", "ts"]
Summary = tuple[int, float, int, int]


def generate(folder: Path, assets: int, tags: int, readings: int) -> None:
    (folder / "data").mkdir()
    duckdb.sql(
        f"""COPY (SELECT printf('asset_%04d', a) AS asset_id, printf('tag_%03d', t) AS tag,
                         to_timestamp(1700000400 + 600 * s) AS ts,
                         round(50 + 40 * sin(s / 500 + a) ** 21 * (t = 1)::INT
                               + (hash(a, t, s) % 30000) / 1000 - 15, 3) AS value
                  FROM range({assets}) x(a), range({tags}) y(t),
                       range({readings // (assets * tags)}) z(s)
                  ORDER BY a, t, s) TO '{folder}/data/readings.parquet';
            COPY (SELECT printf('tag_%03d', t) AS tag, 'part_' || t % {max(2, tags // 10)}
                         AS component, t / 997 AS limit_low, 100 + t / 991 AS limit_high
                  FROM range({tags}) y(t)) TO '{folder}/data/tags.parquet'"""
    )


def timed_build(folder: Path, names: Iterable[str]) -> dict[str, float]:
    """Build, and give the seconds of each condition asset, without imports or loading."""
    import ibis.backends.duckdb  # noqa: F401

    from assets import pipeline
    from assets.graph import Graph
    from warehouse.build import Request
    from warehouse.storage.folder import Folder

    graph = Graph(Folder(folder))
    outcome = pipeline.run(Folder(folder), graph, graph.with_ancestors(names), Request())
    return {k: s for k, s in outcome.seconds.items() if graph.assets[k].group == "condition"}


def with_gridvitals(folder: Path, tolerance: float) -> tuple[dict[str, float], Summary]:
    import gridvitals

    (folder / "gridvitals.toml").write_text(f"[condition]\ntolerance = {tolerance}")
    seconds = timed_build(folder, ["asset_health"])
    summary = gridvitals.connect(folder).sql(
        """SELECT count(*), sum(tci), count_if(is_alert), count_if(worst_tag = 'tag_001')
           FROM asset_health"""
    )
    return seconds, summary.fetchall()[0]


def with_polars(folder: Path) -> Callable[[], Summary]:
    import polars as pl

    def work() -> Summary:
        value, low, high, tci = map(pl.col, ("value", "limit_low", "limit_high", "tci"))
        tags = pl.scan_parquet(folder / "data/tags.parquet")
        tags = tags.with_columns(pl.col("tag", "component").cast(pl.Categorical))
        n_tags = tags.select(pl.len()).collect().item()
        margin = pl.min_horizontal(value - low, high - value) / ((1 - TOLERANCE) * (high - low) / 2)
        combined = {
            "tci": pl.when(tci.min() <= 0).then(tci.min()).otherwise(pl.len() / (1 / tci).sum()),
            "tag": pl.col("tag").min_by("margin"),
            "margin": pl.col("margin").min(),
        }
        is_beyond = (tci <= 0).cast(pl.Int32)
        health = (
            pl.scan_parquet(folder / "data/readings.parquet")
            .with_columns(pl.col("asset_id", "tag").cast(pl.Categorical))
            .join(tags, on="tag")
            .with_columns(margin=margin, tci=margin.clip(upper_bound=1))
            .group_by(*KEY, "component")
            .agg(**combined, n=pl.len())
            .group_by(KEY)
            .agg(**combined, coverage=pl.col("n").sum() / n_tags)
            .sort(KEY)
            .with_columns(is_alert=is_beyond.rolling_sum(5, min_samples=1).over("asset_id") >= 3)
            .collect(engine="streaming")
        )
        health.write_parquet(folder / "polars.parquet")
        is_first = pl.col("tag") == "tag_001"
        return health.select(pl.len(), tci.sum(), pl.sum("is_alert"), is_first.sum()).row(0)

    return work


def with_pandas(folder: Path) -> Callable[[], Summary]:
    import pandas as pd

    def combined(rows: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
        groups = rows.assign(inverse=1 / rows.tci).groupby(keys, observed=True)
        found = groups.agg(
            lowest=("tci", "min"),
            inverse=("inverse", "mean"),
            n=("n", "sum"),
            worst=("margin", "idxmin"),
        ).reset_index()
        worst = rows[["tag", "margin"]].take(found.worst).reset_index(drop=True)
        return found.join(worst).assign(
            tci=found.lowest.where(found.lowest <= 0, 1 / found.inverse)
        )

    def work() -> Summary:
        rows = pd.read_parquet(
            folder / "data/readings.parquet", read_dictionary=["asset_id", "tag"]
        )
        tags = pd.read_parquet(folder / "data/tags.parquet", read_dictionary=["component"])
        rules = tags.set_index("tag").loc[rows.tag.cat.categories].take(rows.tag.cat.codes)
        low, high, value = rules.limit_low.values, rules.limit_high.values, rows.value.values
        margin = np.minimum(value - low, high - value) / ((1 - TOLERANCE) * (high - low) / 2)
        rows = rows.assign(component=rules.component.values, margin=margin, n=1)
        health = combined(combined(rows.assign(tci=margin.clip(max=1)), [*KEY, "component"]), KEY)
        beyond = (health.tci <= 0).groupby(health.asset_id, observed=True)
        health["is_alert"] = beyond.rolling(5, min_periods=1).sum().to_numpy() >= 3
        health["coverage"] = health.n / len(tags)
        health[[*KEY, "tci", "tag", "coverage", "is_alert"]].to_parquet(folder / "pandas.parquet")
        return len(health), health.tci.sum(), health.is_alert.sum(), (health.tag == "tag_001").sum()

    return work


def compare(shape: str, readings: int) -> dict[str, object]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        generate(folder, *SHAPES[shape], readings)
        first = measure(with_gridvitals, folder, 2 * TOLERANCE)
        again = measure(with_gridvitals, folder, TOLERANCE)
        peers = {"Polars": measure(with_polars, folder), "pandas": measure(with_pandas, folder)}
    for name, peer in peers.items():
        np.testing.assert_allclose(again.result[1], peer.result, rtol=1e-9, err_msg=name)
    best = min(peer.seconds for peer in peers.values())
    stored, whole = sum(again.result[0].values()), sum(first.result[0].values())
    return {
        "shape": shape,
        "readings": f"{readings:,}",
        **{f"{name} s": peer.seconds for name, peer in peers.items()},
        "stored layout s": stored,
        "× faster": best / stored,
        "first time s": whole,
        "× faster, first time": best / whole,
        **{f"{name} MB": peer.peak_mb for name, peer in peers.items()},
        "stored layout MB": again.peak_mb,
        "first time MB": first.peak_mb,
    }


def main() -> None:
    report("Condition index", [compare(shape, size) for shape in SHAPES for size in SIZES])
