"""Loading simulated readings, against pandas' `read_csv`, `melt` and `to_parquet`.

Both sides are whole processes, imports included. The peer only converts: it checks no cell, sorts
nothing and looks for no duplicate.
"""

import tempfile
from datetime import datetime, timedelta
from pathlib import Path

import duckdb
import numpy as np
import polars as pl

from benchmarks.harness import SCALE, command, measure, report

START, STEP = datetime(2020, 1, 1), timedelta(minutes=10)
BLOCK_READINGS = 4_000_000
CASES = (  # file, assets, tags, readings
    ("wide.csv", 20, 50, 125_000_000),
    ("wide.csv", 20, 50, 12_500_000),
    ("wide.csv", 2000, 5, 12_500_000),
    ("long.csv", 20, 50, 5_000_000),
    ("long.parquet", 20, 50, 30_000_000),
)
ANSWER = """SELECT count(*), sum(hash(asset_id::VARCHAR, tag::VARCHAR, epoch_us(ts),
    round(value * 1000)::BIGINT))"""


def block(assets: int, tags: int, first: int, steps: int) -> pl.DataFrame:
    """Some steps of every asset, in time order as a historian writes them."""
    random = np.random.default_rng(first)
    values = 20 + 5 * np.arange(tags)[:, None] + random.normal(0, 4, (tags, steps * assets))
    step, asset = np.divmod(np.arange(steps * assets), assets)
    ids = pl.Series([f"T{n:04}" for n in range(assets)]).gather(asset)
    keys = pl.select(asset_id=ids, ts=pl.lit(START) + pl.lit(pl.Series(first + step)) * STEP)
    return keys.with_columns(pl.Series(f"sensor_{n:02}", v) for n, v in enumerate(values.round(3)))


def write(file: Path, assets: int, tags: int, readings: int) -> None:
    steps, per_block = readings // (assets * tags), BLOCK_READINGS // (assets * tags)
    blocks = (
        block(assets, tags, at, min(per_block, steps - at)) for at in range(0, steps, per_block)
    )
    if file.stem == "long":
        blocks = (one.unpivot(index=["asset_id", "ts"], variable_name="tag") for one in blocks)
    if file.suffix == ".parquet":
        pl.concat(blocks).write_parquet(file)
        return
    with file.open("wb") as stream:
        for at, one in enumerate(blocks):
            one.write_csv(stream, include_header=not at, datetime_format="%Y-%m-%d %H:%M:%S")


def with_pandas(file: Path, target: Path, is_tuned: bool) -> None:
    """Tuned, it has Arrow's parser and keeps ids and tags as categories."""
    import pandas as pd

    if file.suffix == ".parquet":
        frame = pd.read_parquet(file)
    elif is_tuned:
        frame = pd.read_csv(file, engine="pyarrow", dtype={"asset_id": "category"})
    else:
        frame = pd.read_csv(file, parse_dates=["ts"], dtype={"asset_id": str})
    frame["ts"] = frame["ts"].dt.tz_localize("UTC")
    if file.stem == "wide":
        frame.columns = pd.CategoricalIndex(frame.columns) if is_tuned else frame.columns
        frame = frame.melt(["asset_id", "ts"], var_name="tag")
    frame.to_parquet(target, index=False)


def compare(name: str, assets: int, tags: int, readings: int) -> dict[str, object]:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        file, converted = root / name, root / "pandas.parquet"
        write(file, assets, tags, readings)
        source = f'table = "readings"\npath = "{name}"\nlayout = "{file.stem}"'
        (root / "gridvitals.toml").write_text(f'memory_limit = "4GB"\n[[source]]\n{source}\n')
        runs = {"gridvitals": command("build", root, "--select", "readings")}
        with duckdb.connect(root / "warehouse.duckdb", read_only=True) as warehouse:
            [answer] = warehouse.sql(f"{ANSWER} FROM readings").fetchall()
        for peer, is_tuned in (("pandas", False), ("tuned pandas", True)):
            runs[peer] = measure(with_pandas, file, converted, is_tuned)
            assert duckdb.read_parquet(str(converted)).query(
                "t", f"{ANSWER} FROM t"
            ).fetchall() == [answer]
        return {
            "file": f"{name}, {assets} assets × {tags} tags",
            "MB": round(file.stat().st_size / 1e6),
            "readings": f"{answer[0]:,}",
        } | {who: f"{run.seconds:.1f} s, {run.peak_mb:,.0f} MB" for who, run in runs.items()}


def main() -> None:
    report("Loading readings", [compare(*case, int(rows * SCALE)) for *case, rows in CASES])


if __name__ == "__main__":
    main()
