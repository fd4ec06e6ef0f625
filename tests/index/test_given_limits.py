"""The index with limits from `tags`, against values worked by hand with δ = 0.1."""

from datetime import timedelta

import polars as pl
import pytest
from pytest import approx

from tests.index.series import HOUR, INDEX, START, column, series
from tests.plant import Plant

MINUTE = timedelta(minutes=1)
TAGS = """
    tag,asset_id,asset_type,component,limit_low,limit_high,nominal,weight,role
    water,,,,550,750,,,
    oil,,,,-1500,800,,,
    heat,,,,,80,60,,
    pressure,,,,2,,,,
    shake,,,,0,10,0,,
    skewed,,,,0,100,80,,
    astray,,,,0,100,120,,
    upside_down,,,,9,1,,,
    water,,small,,0,100,,,
    water,special,,,,1000,900,,
    a,,,pump,0,100,,3,
    b,,,pump,0,100,,1,
    c,,,motor,0,100,,1,
    off,,,motor,0,100,,0,
    load,,,,,,,,context
"""
ASSETS = """
    asset_id,parent_id,asset_type
    little,,small
    special,,small
    left,unit,
    right,unit,
    unit,station,
    station,,
    hen,egg,
    egg,hen,
"""
FORMULA = {
    "water": (
        [650, 655, 600, 700, 750, 550, 795, 460],
        [1, 1, 5 / 9, 5 / 9, 0, 0, -0.5, -1],
    ),
    "oil": ([-350, -1500, 282.5, -2535], [1, 0, 0.5, -1]),
    "heat": ([60, -40, 71, 80, 98], [1, 1, 0.5, 0, -1]),
    # The nominal value is the median of the readings inside the limit, 12.
    "pressure": ([12, 12, 12, 50, 6.5, 1.1], [1, 1, 1, 1, 0.5, -0.1]),
    "shake": ([0, 5.5, 10, -0.9], [1, 0.5, 0, -0.1]),
    "skewed": ([80, 36, 91, 50], [1, 0.5, 0.5, 50 / 72]),
    "astray": ([50, 77.5], [1, 0.5]),
    "upside_down": ([5, 20], [None, None]),
}


def reading(tci):
    """Of a tag with limits 0 and 100."""
    return 100 - 45 * tci


@pytest.fixture(scope="module")
def plant(tmp_path_factory):
    ok, bad = 650, 800
    readings = [
        *(series(tag, tag, values) for tag, (values, _) in FORMULA.items()),
        series("little", "water", [77.5]),
        series("special", "water", [0, 955]),
        series("group", "a", map(reading, [0.5, 0.5, 0.01, 1])),
        series("group", "b", map(reading, [1, -0.2, -0.01, 1])),
        series("group", "c", map(reading, [0.8, -0.1, 1, 0])),
        series("group", "off", [500] * 4),
        series("group", "load", [500] * 4),
        series("noisy", "water", [ok] * 5 + [bad] + [ok] * 5 + [bad] * 5 + [ok] * 4),
        series("rates", "a", [50] * 25, every=10 * MINUTE),
        series("rates", "b", [50, 200, 50, 200, 200]),
        series("dying", "a", [50] * 8),
        series("dying", "b", [50, 77.5]),
        series("dying", "c", [None] * 7 + [50]),
        series("on change", "a", [50] * 40),
        series("on change", "b", [None, None, 200]),
        series("burst", "water", [650] * 9),
        series("burst", "water", [795, 640], every=MINUTE, start=START + 3 * HOUR + MINUTE),
        series("seconds", "water", [650] * 5, every=timedelta(seconds=1)),
        series("half past", "water", [650] * 5, start=START + 30 * MINUTE),
        series("left", "a", map(reading, [0.5, 0.5, -1, -1, -1, -1, -1, -1])),
        series("right", "a", map(reading, [1, 0.25])),
        series("station", "c", map(reading, [1] * 8)),
        series("hen", "a", [50, 50]),
        series("sped up", "a", [50] * 70),
        series("sped up", "a", [50] * 3000, timedelta(seconds=1), START + 70 * HOUR),
    ]
    plant = Plant(tmp_path_factory.mktemp("given")).write("tags.csv", TAGS)
    plant.write("assets.csv", ASSETS).write("readings.parquet", pl.concat(readings))
    plant.build(*INDEX)
    return plant


@pytest.mark.parametrize("tag", FORMULA)
def test_the_formula(plant, tag):
    assert column(plant, "tci", "tag_health", asset_id=tag) == approx(FORMULA[tag][1])
    assert column(plant, "tci", "asset_health", asset_id=tag) == approx(FORMULA[tag][1])


def test_the_narrowest_row_of_tags_gives_the_limits(plant):
    assert column(plant, "tci", "asset_health", asset_id="little") == approx([0.5])
    assert column(plant, "tci", "asset_health", asset_id="special") == approx([1, 0.5])
    assert plant.value("SELECT count_if(is_learned) FROM tag_limits") == 0


def test_tags_combine_by_the_weighted_harmonic_mean_or_the_lowest(plant):
    pump = column(plant, "(tci, worst_tag)", "component_health", asset_id="group", component="pump")
    assert [tci for tci, _ in pump] == approx([4 / 7, -0.2, -0.01, 1])
    assert [tag for _, tag in pump] == ["a", "b", "b", "a"]


def test_components_combine_by_the_mean_weight_of_their_tags(plant):
    first = 3 / (2 / (4 / 7) + 1 / 0.8)
    assert column(plant, "tci", "asset_health", asset_id="group") == approx([first, -0.2, -0.01, 0])
    worst = column(plant, "(worst_tag, worst_component)", "asset_health", asset_id="group")
    assert worst == [("a", "pump"), ("b", "pump"), ("b", "pump"), ("c", "motor")]


def test_context_has_values_but_no_index(plant):
    assert column(plant, "value", "tag_values", tag="load") == [500] * 4
    assert column(plant, "tci", "tag_health", tag="load") == []


def test_one_sample_raises_no_alert_and_a_sustained_excursion_does(plant):
    alerts = column(plant, "is_alert", "asset_health", asset_id="noisy")
    assert [place for place, is_alert in enumerate(alerts) if is_alert] == [13, 14, 15, 16, 17]


def test_a_slow_tag_is_held_and_needs_two_readings_to_alert(plant):
    states = column(plant, "state", "tag_health", asset_id="rates", tag="b")
    assert states == (["measured"] + ["held"] * 5) * 4 + ["measured"]
    assert not any(column(plant, "is_alert", "asset_health", asset_id="rates"))
    assert column(plant, "tci < 0", "asset_health", asset_id="rates")[6:13] == [True] * 6 + [False]


def test_the_hold_runs_out_and_coverage_says_so(plant):
    held = column(plant, "tci", "tag_health", asset_id="dying", tag="b")
    assert held == approx([1, 0.5, 0.5, 0.5, 0.5])
    # The motor's tag does not count against the time before it was first read.
    coverage = column(plant, "coverage", "asset_health", asset_id="dying")
    assert coverage == approx([1] * 5 + [3 / 4, 3 / 4, 4 / 5])


def test_a_value_logged_on_change_stands_for_a_day_and_alerts(plant):
    assert len(column(plant, "tci", "tag_health", asset_id="on change", tag="b")) == 25
    assert all(column(plant, "is_alert", "asset_health", asset_id="on change")[4:27])


def test_the_worst_reading_of_an_interval_counts(plant):
    tci = column(plant, "tci", "asset_health", asset_id="burst")
    assert tci == approx([1] * 4 + [-0.5] + [1] * 4)


def test_each_asset_keeps_its_own_interval_and_timestamps(plant):
    intervals = dict(plant.query("SELECT asset_id, interval_seconds FROM asset_intervals"))
    assert [intervals[name] for name in ("seconds", "rates", "half past")] == [1, 600, 3600]
    for name in ("seconds", "half past"):
        times = column(plant, "ts", "readings", asset_id=name)
        assert column(plant, "ts", "asset_health", asset_id=name) == times


def test_the_first_readings_set_the_interval_however_fast_the_later_ones_are(plant):
    query = "SELECT n, last_ts, gap_seconds FROM internal.sampling WHERE asset_id = 'sped up'"
    assert plant.query(query) == [(64, START + 63 * HOUR, 3600)]


def test_children_roll_up_into_their_parents(plant):
    unit = column(plant, "tci", "asset_health", asset_id="unit")
    assert unit == approx([2 / 3, 1 / 3] + [-1] * 6)
    assert column(plant, "coverage", "asset_health", asset_id="unit") == [1] * 5 + [0.5] * 3
    station = column(plant, "tci", "asset_health", asset_id="station")
    assert station == approx([0.8, 0.5] + [-1] * 6)
    rows = column(
        plant, "(worst_asset_id, worst_tag, is_alert)", "asset_health", asset_id="station"
    )
    assert [rows[1], rows[4]] == [("right", "a", False), ("left", "a", True)]


def test_a_circle_of_parents_is_reported_and_not_followed(plant):
    assert column(plant, "tci", "asset_health", asset_id="hen") == [1, 1]
    assert "egg, hen" in plant.value("SELECT note FROM build_notes WHERE name = 'internal.members'")
