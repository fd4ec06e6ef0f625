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
    ("wide.csv", 20, 50, 140_000_000),
    ("wide.csv", 20, 50, 14_000_000),
    ("wide.csv", 2000, 5, 14_000_000),
    ("long.csv", 20, 50, 10_000_000),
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


def with_pandas(file: Path, target: Path) -> None:
    import pandas as pd

    if file.suffix == ".parquet":
        frame = pd.read_parquet(file)
    else:
        frame = pd.read_csv(file, engine="pyarrow", dtype={"asset_id": "category"})
    frame["ts"] = frame["ts"].dt.tz_localize("UTC")
    if file.stem == "wide":
        frame.columns = pd.CategoricalIndex(frame.columns)  # or `melt` repeats each name as text
        frame = frame.melt(["asset_id", "ts"], var_name="tag")
    frame.to_parquet(target, index=False)


def compare(root: Path, name: str, assets: int, tags: int, readings: int) -> dict[str, object]:
    file, peers = root / name, root / "pandas.parquet"
    write(file, assets, tags, readings)
    layout = f'layout = "{file.stem}"'
    (root / "gridvitals.toml").write_text(
        f'memory_limit = "4GB"\n[[source]]\ntable = "readings"\npath = "{name}"\n{layout}\n'
    )
    ours, peer = command("build", root, "--select", "readings"), measure(with_pandas, file, peers)
    with duckdb.connect(root / "warehouse.duckdb", read_only=True) as warehouse:
        [answer] = warehouse.sql(f"{ANSWER} FROM readings").fetchall()
        assert [answer] == warehouse.execute(
            f"{ANSWER} FROM read_parquet(?)", [str(peers)]
        ).fetchall()
    return {
        "file": f"{name}, {assets} assets × {tags} tags",
        "MB": round(file.stat().st_size / 1e6),
        "readings": f"{answer[0]:,}",
        "gridvitals s": ours.seconds,
        "pandas s": peer.seconds,
        "times faster": peer.seconds / ours.seconds,
        "gridvitals MB": round(ours.peak_mb),
        "pandas MB": round(peer.peak_mb),
    }


def main() -> None:
    rows = []
    for name, assets, tags, readings in CASES:
        with tempfile.TemporaryDirectory() as root:
            rows.append(compare(Path(root), name, assets, tags, int(readings * SCALE)))
    report("Loading readings", rows)


if __name__ == "__main__":
    main()
