"""Histories of an index, as the functions receive them and as a user's readings."""

from datetime import timedelta

import numpy as np
import polars as pl
import pyarrow as pa
from scipy.signal import lfilter

from tests.plant import utc

START = utc("2024-01-01T00:00")
OUTLOOK = ("health_forecast", "time_remaining")
TAGS = "tag,limit_high,nominal\nheat,100,0\nwear,100,0\n"
SETTINGS = "[condition]\ntolerance = 0\n"
"""With these, a reading of `100 * (1 - x)` has the index x."""


def wander(count, size, memory=0.0, seed=0):
    """Noise with the standard deviation `size`, of which `memory` is left after a step."""
    shocks = np.random.default_rng(seed).normal(0, size * np.sqrt(1 - memory**2), count)
    return lfilter([1], [1, -memory], shocks)


def daily_cycle(count, size):
    return size * np.sin(np.arange(count) * np.pi / 12)


def arguments(*indexes, every=1.0, renewals=(), asset_type="pump"):
    """A row per index: a value every `every` hours, NaN for none. `renewals` are in hours."""
    histories = [
        [{"epoch": 3600 * every * i, "tci": float(x)} for i, x in enumerate(index) if x == x]
        for index in indexes
    ]
    shared = {
        "asset_type": asset_type,
        "interval_seconds": 3600.0 * every,
        "gap_seconds": 3 * 3600.0 * every,
        "lookback_hours": max(720.0, 48 * every),
    }
    seconds = [[3600.0 * hour for hour in renewals]] * len(indexes)
    return pa.table(
        {name: [value] * len(indexes) for name, value in shared.items()}
        | {"renewals": pa.array(seconds, pa.list_(pa.float64())), "history": histories}
        | {"asset": np.arange(len(indexes))}
    )


def columns(table, *names):
    return [table[name].combine_chunks() for name in names]


def readings(asset_id, index, tag="heat", every=1.0, start=0.0):
    """Readings that give this index, from hour `start` on; NaN for none."""
    seconds = np.round(3600 * (start + every * np.arange(len(index)))).astype(int)
    rows = pl.DataFrame({"seconds": seconds, "value": 100 * (1 - np.asarray(index, float))})
    return rows.filter(pl.col("value").is_not_nan()).select(
        asset_id=pl.lit(asset_id),
        tag=pl.lit(tag),
        ts=START + pl.duration(seconds="seconds"),
        value="value",
    )


def at(hour):
    return START + timedelta(hours=hour)


def text(hour):
    return at(hour).replace(tzinfo=None).isoformat()
