from datetime import timedelta

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gridvitals import UserError
from gridvitals.demo import MARKER, fleet, hydro, register, wind
from gridvitals.demo.story import NOW
from warehouse.schema import TABLES


@settings(max_examples=10)
@given(st.integers(1, 5), st.integers(1, 60), st.integers(0, 10**6))
def test_any_small_fleet_is_repeatable_keyed_and_ends_now(count, days, seed):
    def simulate():
        return [
            hydro.simulate(count, days, 60, seed),
            wind.simulate(count, days, seed),
            register.simulate(40 * count, count, seed),
        ]

    for story, again in zip(simulate(), simulate(), strict=True):
        for name, rows in story.tables.items():
            assert rows.equals(again.tables[name])
            assert not rows.select(set(TABLES[name].key) & set(rows.columns)).is_duplicated().any()
            assert "ts" not in rows or (rows["ts"] <= NOW).all()


def test_clogs_raise_the_water_to_its_limit_and_one_is_under_way():
    story = hydro.simulate()
    water = story.tables["readings"].filter(tag="cover_water_level")
    before = water.join(story.tables["defects"], on="asset_id", suffix="_defect").with_columns(
        days=(pl.col("ts_defect") - pl.col("ts")).dt.total_hours() // 24
    )
    level = dict(before.group_by("days").agg(pl.col("value").median()).rows())
    assert level[17] < 655 < level[7] < 700 < level[2] < 740 < level[0] < 760
    assert len(story.tables["defects"]) >= 15
    assert story.truth["clogs"]["is_harmless"].any()
    [coming] = story.truth["clogs"].filter(pl.col("peaked_at") > NOW).rows(named=True)
    assert coming["asset_id"] == "HYD-01"
    assert water.filter(asset_id="HYD-04")["ts"].max() == NOW - timedelta(days=3)


def test_the_farm_has_uneven_actions_spellings_and_open_faults():
    story = wind.simulate()
    repairs = story.truth["repairs"].filter(~pl.col("is_planned"))
    counts = repairs["meaning"].value_counts()["count"]
    assert len(counts) >= 30 and counts.max() > 5 * counts.min()
    assert repairs["action"].n_unique() > 3 * len(counts)
    assert repairs.select("asset_id", "ts").is_duplicated().any()
    faults = story.truth["faults"]
    assert (faults["ended_at"] > NOW).sum() >= 3
    assert 0.02 < (faults["cause"] != faults["action"]).mean() < 0.06


def test_the_register_has_two_percent_defects_and_dirt():
    story = register.simulate()
    assets, defects = story.tables["assets"], story.tables["defects"]
    assert 0.015 < len(defects) / 6 / len(assets) < 0.025
    assert set(defects["level"]) == {"urgent", "critical", "general", "others"}
    assert assets.drop("asset_id", "retired_on").width == 24
    assert assets["latitude"].null_count() > 0
    makers = assets["manufacturer"]
    assert makers.n_unique() > makers.str.to_lowercase().n_unique()
    dated = defects.join(assets, on="asset_id")
    assert not (dated["ts"].dt.date() > dated["retired_on"]).any()
    assert not (dated["ts"].dt.date() < dated["commissioned_on"]).any()


def test_the_demo_keeps_to_its_own_folder(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(UserError, match="is not a demo"):
        fleet.write(tmp_path, 0.01)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]

    for _ in range(2):
        fleet.write(tmp_path / "demo", 0.01)
    assert "simulated" in (tmp_path / "demo" / MARKER).read_text()
    with pytest.raises(UserError, match="another size or seed"):
        fleet.write(tmp_path / "demo", 0.01, seed=1)
