"""Cleaning, and what is known of an asset at a snapshot."""

from itertools import pairwise

import duckdb
import ibis
import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from tests.plant import utc
from warehouse.errors import NotEnoughData
from warehouse.expressions import to_sql, unbound
from warehouse.risk import bins, features, snapshots
from warehouse.risk.features import Feature

SNAPSHOT = utc("2020-01-01")
FEATURES = [
    Feature("age", "age", "commissioned_on"),
    Feature("year", "year", "commissioned_on"),
    Feature("weekday", "weekday", "commissioned_on"),
    Feature("lined", "age", "lined_on"),
    Feature("earlier", "count", None, "defects"),
    Feature("recent", "recent", None, "defects"),
    Feature("since", "since", None, "defects"),
    Feature("level", "level", None, "defects"),
    Feature("ratio", "ratio", "site", "defects"),
]
TIME = pl.Datetime("us", "UTC")
ASSETS = {
    "asset_id": str,
    "site": str,
    "commissioned_on": TIME,
    "retired_on": TIME,
    "lined_on": TIME,
}
DEFECTS = {"asset_id": str, "ts": TIME, "level": str}


@pytest.fixture(scope="module")
def describe():
    register, defects = (
        unbound(name, pl.DataFrame(schema=schema).to_arrow().schema)
        for name, schema in (("assets", ASSETS), ("defects", DEFECTS))
    )
    dates = ibis.table({"snapshot": "int32", "day": "float64"}, "dates")
    assets = features.attributes(register, FEATURES)
    fleet = features.in_service(assets, dates)
    pasts = features.histories({"defects": features.own_events(defects, assets)}, dates, 365)
    rows = features.describe(fleet, pasts, features.peers(fleet, pasts, FEATURES), FEATURES)
    query = to_sql(rows.select("asset_id", **{f.name: f"x{k}" for k, f in enumerate(FEATURES)}))
    connection = duckdb.connect().execute("SET TimeZone = 'UTC'")
    connection.sql(
        f"CREATE TABLE dates AS SELECT 0 AS snapshot, {SNAPSHOT.timestamp()} / 86400 AS day"
    )

    def run(assets, defects):
        connection.register("assets", pl.DataFrame(assets, ASSETS, orient="row").to_arrow())
        connection.register("defects", pl.DataFrame(defects, DEFECTS, orient="row").to_arrow())
        return connection.sql(query).pl().sort("asset_id")

    return run


def test_hand_worked_features(describe):
    assets = [
        ("A", "North", utc("2016-01-01"), None, None),
        ("B", " NORTH", utc("2015-12-31T23:00"), None, None),  # midnight, one zone east
        ("C", "South", None, None, None),
        ("retired", "North", utc("2000-01-01"), utc("2019-01-01"), None),
        ("unbuilt", "North", utc("2021-01-01"), None, None),
    ]
    defects = [
        ("A", utc("2010-01-01"), "general"),  # its predecessor's
        ("A", utc("2017-01-01"), "general"),
        ("A", utc("2019-10-20"), "Urgent"),
        ("C", utc("2018-01-01"), None),
    ]
    a, b, c = describe(assets, defects).rows(named=True)
    assert a == {
        "asset_id": "A",
        "age": 4,
        "year": 2016,
        "weekday": 5,
        "lined": None,
        "earlier": 2,
        "recent": 1,
        "since": pytest.approx(73 / 365.25),
        "level": "urgent",
        # The fleet has one defect per asset. The site's other asset has none, and B's has two.
        "ratio": pytest.approx((0 + 1) / (2 + 1)),
    }
    assert (b["year"], b["earlier"], b["since"], b["ratio"]) == (2016, 0, None, 1)
    assert (c["age"], c["earlier"], c["recent"], c["level"]) == (None, 1, 0, None)


def times(first, last):
    ends = (utc(end).replace(tzinfo=None) for end in (first, last))
    return st.datetimes(*ends, timezones=st.just(SNAPSHOT.tzinfo))


EARLIER, LATER = times("2015-01-01", "2020-01-01"), times("2020-01-01T00:00:01", "2022-01-01")
IDS, SITES = st.sampled_from("ABCDE"), st.sampled_from(["north", "south", None])
LEVELS = st.sampled_from(["urgent", "general", None])


@given(
    st.lists(st.tuples(SITES, st.none() | EARLIER), min_size=4, max_size=4),
    st.lists(st.tuples(IDS, EARLIER, LEVELS), max_size=8),
    st.lists(st.tuples(IDS, LATER, LEVELS), min_size=1, max_size=8),
    LATER,
)
def test_later_data_never_changes_an_earlier_feature(describe, fleet, defects, more, later):
    before = [(name, *asset, None, None) for name, asset in zip("ABCD", fleet, strict=True)]
    after = [(*asset[:3], later, later) for asset in before] + [("E", "north", later, None, None)]
    assert_frame_equal(describe(before, defects), describe(after, defects + more))


@given(st.lists(st.floats(-1e12, 1e12), max_size=24, unique=True), st.floats(-1e13, 1e13))
def test_a_bin_holds_its_lower_bound_and_not_its_upper(edges, other):
    edges = sorted(edges)
    values = [other, *edges, *np.nextafter(edges, -np.inf).tolist(), None]
    cases = "SELECT unnest($1::DOUBLE[]) AS x0"
    made = pl.DataFrame([{"feature": "x", "lower_bound": edge} for edge in edges], bins.SCHEMA)
    query = bins.assign(cases, {0: Feature("x", "number", "x")}, made, "")
    found = [position for (position,) in duckdb.execute(query, [values]).fetchall()]
    assert found == [*(2 + np.searchsorted(edges, values[:-1], "right")), 1]


@pytest.mark.parametrize("rare", [0, 2, 50])
def test_a_category_is_its_own_bin_or_rare_or_unseen_or_missing(rare):
    members = [None, None, ["it's"], ["b"], [f"rare{k}" for k in range(rare)]]
    rows = [{"feature": "x", "position": k, "members": m} for k, m in enumerate(members)]
    made = pl.DataFrame(rows, bins.SCHEMA)
    cases = "SELECT unnest(['a', 'b', 'it''s', 'rare1', NULL]) AS x0"
    query = bins.assign(cases, {0: Feature("x", "category", "x")}, made, "made")
    found = duckdb.connect().register("made", made).sql(query).fetchall()
    assert sorted(position for (position,) in found) == sorted([0, 3, 2, 4 if rare else 0, 1])


def test_snapshots_tile_the_record_and_ignore_a_stray_defect():
    plan = snapshots.plan(np.array([-9000, *np.linspace(0, 1200, 200)]), 365, 1000)
    assert plan.days == pytest.approx([835, 470, 105], abs=1e-3)
    assert [newer - older for newer, older in pairwise(plan.days)] == pytest.approx([365, 365])


def test_too_short_a_record_is_refused():
    with pytest.raises(NotEnoughData, match="at least 91 days"):
        snapshots.plan(np.arange(30.0), 365, 1000)


def test_cleaning_fills_coordinates_and_sets_impossible_dates_aside(plant):
    plant.write(
        "assets.csv",
        """
        asset_id,parent_id,site,asset_type,commissioned_on,retired_on,latitude,longitude
        bay,,North,bay,1990-01-01,,50,10
        breaker,,North,breaker,1900-01-01,,51,11
        child,bay,North,breaker,1995-01-01,1980-01-01,,
        alike,,NORTH ,Breaker,2099-01-01,,0,0
        neighbour,,north,switch,2001-01-01,2010-01-01,,
        alone,,South,breaker,2020-01-01,,,
        """,
    ).build("register_profile")
    assert plant.query(
        """SELECT asset_id, year(commissioned_on), year(retired_on), latitude, is_location_filled,
                  location_from FROM clean_assets ORDER BY asset_id"""
    ) == [
        ("alike", None, None, 51, True, "breaker"),
        ("alone", 2020, None, None, False, None),
        ("bay", 1990, None, 50, False, None),
        ("breaker", None, None, 51, False, None),
        ("child", 1995, None, 50, True, "bay"),
        ("neighbour", 2001, 2010, 50, True, "bay"),
    ]
    assert plant.query(
        """SELECT column_name, n_set_aside, n_filled FROM register_profile
           WHERE column_name IN ('commissioned_on', 'latitude', 'retired_on') ORDER BY 1"""
    ) == [("commissioned_on", 2, 0), ("latitude", 1, 3), ("retired_on", 1, 0)]
