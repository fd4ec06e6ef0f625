"""A small simulated plant that takes every branch of the transforms that Spark runs."""

from datetime import timedelta

import numpy as np
import polars as pl

from gridvitals.demo import register, wind
from gridvitals.demo.story import NOW, times

HOURS = 1000
AS_OF = f"{NOW:%Y-%m-%dT%H:%M}"
LATER = f"{NOW + timedelta(hours=30):%Y-%m-%dT%H:%M}"
ODD = "Süd's \\ ${env:HOME} `pump`"
LEAKS = {"P1": [-750, -420, -110], "P2": [-660, -300], ODD: [-560, -200]}
SERIES = (
    "internal.tag_series",
    "internal.stretches",
    "asset_health",
    "condition_features",
    "internal.alarm_events",
)
TABLES = ("internal.sampling", "tag_limits", "tag_health", "alarm_kinds", "alarm_sequences")
RISK = ("woe", "defect_risk", "defect_risk_levels")


def write(plant):
    random = np.random.default_rng(0)
    hours = np.arange(-HOURS, 1.0)
    rows = [_pump(random, pump, hours, leaks) for pump, leaks in LEAKS.items()]
    # A tag with holes, one that sticks, one logged on change, and one sampled every second.
    rows[0] = rows[0].filter((pl.col("tag") != "level") | (random.random(len(rows[0])) > 0.1))
    is_stuck = (pl.col("tag") == "heat") & pl.col("ts").is_between(*times(np.array([-90, -40])))
    rows[1] = rows[1].with_columns(value=pl.when(is_stuck).then(61.5).otherwise("value"))
    moves = np.sort(random.uniform(-HOURS, 0, 700))
    seconds = np.arange(-900, 1) / 3600
    rows += [
        _rows("P2", moves, valve=random.normal(50, 5, len(moves))).unique("ts", keep="first"),
        _rows("fan", seconds, shake=random.normal(size=901) + 8 * (seconds > -0.01)),
    ]
    plant.write("readings.parquet", pl.concat(rows))
    leaks = [(pump, hour) for pump, at in LEAKS.items() for hour in at]
    pumps, at = zip(*leaks, strict=True)
    log = pl.DataFrame({"asset_id": pumps, "ts": times(np.array(at)), "defect_type": "leak"})
    plant.write("defects.parquet", log)
    family = {"asset_id": [*LEAKS, "station"], "parent_id": ["station"] * 3 + [None]}
    plant.write("assets.parquet", pl.DataFrame(family))
    plant.write("tags.csv", "tag,limit_low,limit_high,role\nlevel,-7,7,\nload,,,context")
    wind.simulate(3, days=60).write(plant.root, parquet=True)
    plant.write("alarms.parquet", _alarms(-3))
    register.simulate(1500, years=3).write(plant.root, parquet=True)
    return plant.write(
        "gridvitals.toml",
        """
        timezone = "Asia/Kathmandu"
        [condition]
        defect_model = "forest"
        [risk]
        algorithm = "forest"
        """,
    )


def write_news(plant):
    """Thirty more hours of one pump, a corrected reading, and more alarms."""
    random = np.random.default_rng(1)
    fresh = _pump(random, ODD, np.arange(1.0, 31), [35])
    plant.write("readings_2.parquet", pl.concat([fresh, _rows(ODD, np.array([-3.0]), level=[9.0])]))
    return plant.write("alarms_2.parquet", _alarms(2))


def _pump(random, pump, hours, leaks):
    wait = np.array(leaks)[:, None] - hours
    rise = np.where((wait >= 0) & (wait < 40), 9 * (1 - wait / 40), 0).sum(0)
    load = 50 + 30 * np.sin(hours / 9) + random.normal(size=len(hours))
    noise = random.normal(size=(2, len(hours)))
    return _rows(pump, hours, level=noise[0] + rise, load=load, heat=40 + load / 3 + noise[1])


def _rows(asset_id, hours, **tags):
    wide = pl.DataFrame({"ts": times(hours), **tags})
    return wide.unpivot(index="ts", variable_name="tag").with_columns(asset_id=pl.lit(asset_id))


def _alarms(hour):
    messages = [
        "Valve off",
        "Valve off",
        "ΥΨΗΛΗ ΤΑΣΗ ΦΑΣΗΣ 231 V",
        "İç sıcaklık: 71,5°C",
        "Überid: 12\n",
        "\vflow temp 44",
        "SERVICE KEY turned",
        "${java.home} 'x' \\n",
    ]
    ts = times(hour + np.arange(len(messages)) / 120)
    return pl.DataFrame({"asset_id": "P1", "ts": ts, "message": messages})
