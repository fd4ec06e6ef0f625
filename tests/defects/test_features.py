from datetime import timedelta

import duckdb
import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from tests.plant import utc
from udfs.features import MEASURES, cube, tags_in
from warehouse import expressions
from warehouse.features.transform import hourly, with_trends
from warehouse.features.update import vectors
from warehouse.schema.features import CONDITION_FEATURES

START = utc("2024-01-01")


RULES = pl.DataFrame({"tag": ["temp", "flow", "pump"], "role": ["condition"] * 2 + ["context"]})
RULES = RULES.with_columns(
    asset_id=pl.lit("A"),
    is_learned=False,
    has_context=False,
    limit_low=-19.0,
    nominal=1.0,
    limit_high=21.0,
    low_span=20.0,
    high_span=20.0,
    constant=pl.lit(None, float),
)


def series(minutes, values, tag="temp", state="measured"):
    """Stands for both the tag's series and its asset's index."""
    ts = [START + timedelta(minutes=float(minute)) for minute in minutes]
    frame = pl.DataFrame({"ts": ts, "value": np.array(values, float)})
    return frame.with_columns(
        asset_id=pl.lit("A"),
        tag=pl.lit(tag),
        state=pl.lit(state),
        tci=1 - pl.col("value") / 10,
        is_alert=False,
        **dict.fromkeys(("expected", "low", "high", "level", "last_move"), pl.lit(None, float)),
    )


@pytest.fixture(scope="module")
def features():
    rows = expressions.unbound("health", series([0], [0]).to_arrow().schema)
    rules = expressions.unbound("rules", RULES.to_arrow().schema)
    query = expressions.to_sql(with_trends(hourly(rows.drop("tci"), rules, rows, tolerance=0)))
    connection = duckdb.connect().execute("SET TimeZone = 'UTC'").register("rules", RULES)

    def compute(health, then="FROM f ORDER BY tag, ts"):
        connection.register("health", health)
        return connection.sql(f"WITH f AS ({query}) {then}").pl()

    return compute


def test_an_hour_ends_at_its_stamp_and_a_wild_reading_is_held_in_bounds(features):
    rows = features(series([10, 60, 60.005, 100], [1, 3, 5, 9999]))
    assert rows.filter(tag="temp").select("ts", "value", "tci", "residual", "mean_6h").rows() == [
        (utc("2024-01-01T01:00"), 2, pytest.approx(0.9), 1, 2),
        (utc("2024-01-01T02:00"), (5 + 41) / 2, -2, 22, 12.5),
    ]
    assert rows.filter(pl.col("tag").is_null())["value"].to_list() == pytest.approx([0.8, 0.25])


def test_a_frozen_sensor_is_left_out_and_resting_context_is_not(features):
    health = pl.concat(
        series([minute], [99], tag, state)
        for tag in ("temp", "pump")
        for minute, state in ((60, "measured"), (120, "frozen"))
    )
    assert features(health).filter(tag="temp").height == 1
    assert features(health).filter(tag="pump").select("value", "tci").rows() == [(99, None)] * 2


def test_windows_go_by_time_and_equal_numpy(features):
    random = np.random.default_rng(0)
    hours = np.sort(random.choice(400, 250, replace=False))
    values = random.normal(5, 1, 250) + hours / 50
    rows = features(series(hours * 60, values)).filter(tag="temp")
    assert rows["slope_24h"][0] is None
    for width in (24, 168):
        inside = hours > hours[-1] - width
        assert rows[f"mean_{width}h"][-1] == pytest.approx(values[inside].mean())
        slope = np.polyfit(hours[inside], values[inside], 1)[0]
        assert rows[f"slope_{width}h"][-1] == pytest.approx(slope, rel=1e-4)


@settings(max_examples=12)
@given(st.integers(0, 2**16), st.integers(1, 299))
def test_later_data_never_changes_an_earlier_feature(features, seed, hour):
    random = np.random.default_rng(seed)
    minutes = np.unique(random.integers(0, 300 * 6, 500)) * 10
    health = series(minutes, random.normal(5, 3, len(minutes)))
    is_early = pl.col("ts") <= START + timedelta(hours=hour)
    assert_frame_equal(features(health.filter(is_early)), features(health).filter(is_early))


def test_a_model_picks_its_tags_from_the_list(features):
    assert tuple(column.name for column in CONDITION_FEATURES.columns[3:]) == MEASURES
    health = pl.concat([series([60, 120], [1, 2]), series([120], [4], tag="flow")])
    lists = features(health, f"{vectors('f')} ORDER BY ts").to_arrow()["features"]
    assert tags_in(lists) == [None, "flow", "temp"]
    values = cube(lists, ["flow", "absent", None])[:, :, MEASURES.index("value")]
    np.testing.assert_allclose(values, [[np.nan, np.nan, 0.9], [4, np.nan, 0.7]])
