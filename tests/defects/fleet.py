"""Small fleets whose defects announce themselves in one known tag."""

from datetime import timedelta

import numpy as np
import polars as pl

from tests.plant import utc

START = utc("2024-01-01")


def at(hour):
    return START + timedelta(hours=float(hour))


def ramp(hours, defect_hours, length=60, height=9):
    """Rises to `height` over the `length` hours before each defect, and is 0 otherwise."""
    wait = np.array(defect_hours, float)[:, None] - np.arange(hours)
    return np.where((wait >= 0) & (wait < length), height * (1 - wait / length), 0).sum(0)


def readings(asset_id, **tags):
    """Hourly rows in long form."""
    hours = len(next(iter(tags.values())))
    ts = pl.datetime_range(at(0), at(hours - 1), "1h", eager=True)
    wide = pl.DataFrame({"ts": ts, **{tag: np.array(v, float) for tag, v in tags.items()}})
    return wide.unpivot(index="ts", variable_name="tag").with_columns(asset_id=pl.lit(asset_id))


def defects(asset_id, defect_hours, defect_type, downtime=6):
    return pl.DataFrame(
        [(asset_id, at(hour), at(hour + downtime), defect_type) for hour in defect_hours],
        {"asset_id": str, "ts": pl.Datetime("us", "UTC"), "ended_at": pl.Datetime("us", "UTC")}
        | {"defect_type": str},
        orient="row",
    )
