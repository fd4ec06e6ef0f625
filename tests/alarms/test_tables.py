"""The alarm tables on a log small enough to work out by hand, with no repair log."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from tests.plant import Plant, utc

START = utc("2024-03-01T00:00")
TABLES = ("alarm_sequences", "alarm_kpis", "next_alarms", "alarm_flood_members")


def at(minutes):
    return START + timedelta(minutes=minutes)


def log(rows):
    return pl.DataFrame(
        [(asset, at(m), text, None if end is None else at(end)) for asset, m, text, end in rows],
        schema=["asset_id", "ts", "message", "cleared_at"],
        orient="row",
    )


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    rows = [
        *(("A", m, f"Oil temp: {70 + n}°C", m + 0.1) for n, m in enumerate([0, 0.25, 0.5, 1.4])),
        ("A", 5, "Pump trip", 30 * 60),
        ("A", 300, "Oil temp: 80°C", 301),
        ("A", 301, "Pump trip", 302),
        ("A", 600, "Oil temp: 81°C", 601),
        ("A", 602, "Fan stop", None),
        # Twelve alarms from 20:07, which no ten minutes of the clock hold more than six of.
        *(("B", 1207 + n / 2, f"Breaker Q{n} open", 1220) for n in range(12)),
        ("B", 2000, "Service mode on", 2001),
        ("B", 2100, "Door open", 2101),
        ("B", 2879, "Door open", 2879.5),
        ("C", 1208, "Elsewhere", None),
    ]
    plant = Plant(tmp_path_factory.mktemp("site")).write("alarms.parquet", log(rows))
    plant.write("assets.csv", "asset_id,site\nA,North\nB,North\n").build(*TABLES)
    return plant


def test_sequences_drop_chatter_and_restart_after_a_silence(site):
    assert site.query(
        """SELECT ts, alarm, gap_seconds, sequence_start, position FROM alarm_sequences
           WHERE asset_id = 'A' ORDER BY ts LIMIT 4"""
    ) == [
        (at(0), "oil temp #", None, at(0), 1),
        (at(5), "pump trip", 300, at(0), 2),
        (at(300), "oil temp #", 295 * 60, at(300), 1),
        (at(301), "pump trip", 60, at(300), 2),
    ]


def test_the_log_itself_marks_maintenance(site):
    marked = site.query("SELECT ts FROM alarm_sequences WHERE is_maintenance ORDER BY ts")
    assert marked == [(at(2000),), (at(2100),)]


def test_a_flood_across_two_clock_periods_is_found_with_its_first_alarm(site):
    # Four alarms are left once the eighth, at 20:10:30, is ten minutes old.
    assert site.query("SELECT * EXCLUDE description FROM alarm_floods") == [
        ("North", at(1207), at(1220.5), 12, "B", "breaker q0 open")
    ]


def test_a_floods_members(site):
    assert site.query("SELECT alarm, assets, first_at FROM alarm_flood_members ORDER BY rank") == [
        (f"breaker q{n} open", 1, at(1207 + n / 2)) for n in range(12)
    ]


def test_kpis(site):
    [north] = site.frame("FROM alarm_kpis WHERE site = 'North'").to_dicts()
    assert north.pop("month") == START
    assert north == pytest.approx(
        {
            "site": "North",
            "hours": 48,
            "alarms": 24,
            "chatter": 3,
            "stale_alarms": 2,  # the pump's 30 hours, and the fan that never cleared
            "alarms_per_hour": 0.5,
            "rating": "acceptable",
            "peak_10_minutes": 6,
            "floods": 1,
            "flood_share": 13.5 / 2880,
            "is_flood_share_met": True,
            "chattering_alarms": 1,
            "top_ten_share": (6 + 2 + 2 + 7) / 24,
            "is_top_ten_share_met": False,
        }
    )
    assert site.query("SELECT site, stale_alarms FROM alarm_kpis WHERE site <> 'North'") == [
        ("(no site)", None)
    ]


def test_worst_offender(site):
    assert site.query(
        """SELECT alarm, alarms, share, is_chattering, worst_asset_id FROM alarm_offenders
           WHERE site = 'North' AND rank = 1"""
    ) == [("oil temp #", 6, 0.25, True, "A")]


def test_markov_chain(site):
    assert site.query(
        """SELECT next_alarm, probability, typical_gap_seconds FROM next_alarms
           WHERE alarm = 'oil temp #' ORDER BY rank"""
    ) == [("pump trip", pytest.approx(2 / 3), 135), ("fan stop", pytest.approx(1 / 3), 120)]


def test_updates_equal_one_build_and_never_change_the_past(tmp_path):
    from gridvitals.demo import wind

    tables = wind.simulate(turbines=4, days=60, seed=3).tables
    alarms, repairs = tables["alarms"], tables["repairs"]
    whole = Plant(tmp_path / "whole").write("alarms.parquet", alarms).write("repairs.csv", repairs)
    whole.build("alarm_sequences")
    everything = "FROM alarm_sequences ORDER BY ALL"

    # The cut falls inside a run of chatter, and the repair log arrives late.
    cut = alarms.filter(pl.col("ts").diff().over("asset_id", "code") < timedelta(seconds=30))["ts"]
    cut = cut[len(cut) // 2]
    pieces = Plant(tmp_path / "pieces").write("alarms_1.parquet", alarms.filter(pl.col("ts") < cut))
    pieces.build("alarm_sequences")
    past = "SELECT * EXCLUDE is_maintenance FROM alarm_sequences WHERE ts < ? ORDER BY ALL"
    assert pieces.query(past, cut) == whole.query(past, cut)
    pieces.write("alarms_2.parquet", alarms.filter(pl.col("ts") >= cut)).build("alarm_sequences")
    pieces.write("repairs.csv", repairs).build("alarm_sequences")
    assert pieces.query(everything) == whole.query(everything)


@pytest.mark.slow
def test_every_table_is_the_same_after_updates_at_awkward_times(tmp_path):
    """The cuts fall inside floods, at a month's end and in silence; and time also runs back."""
    rng, n = np.random.default_rng(0), 3000
    minutes = np.cumsum(rng.choice([0, 0.5, 2, 700], n, p=[0.3, 0.55, 0.1, 0.05]))
    ends = np.where(rng.random(n) < 0.2, None, minutes + rng.choice([1, 2000], n))
    assets, texts = rng.choice(list("ABCD"), n), rng.choice(["Trip", "Hot", "Leak"], n)
    alarms = log(zip(assets.tolist(), minutes, texts.tolist(), ends, strict=True))
    whole, pieces = Plant(tmp_path / "whole"), Plant(tmp_path / "pieces")
    for plant in (whole, pieces):
        plant.write("assets.csv", "asset_id,site\nA,North\nB,North\nC,South\nD,South\n")
    end = at(minutes[-1] + 3000).replace(tzinfo=None).isoformat()
    whole.write("alarms.parquet", alarms).build(*TABLES, as_of=end)
    floods = whole.query("SELECT started_at FROM alarm_floods WHERE alarms > 20 ORDER BY ALL")

    late = (pl.col("asset_id") == "C") & (pl.col("ts") > floods[-2][0] + timedelta(minutes=4))
    pieces.write("alarms_1.parquet", alarms.filter(~late))
    for cut in (floods[3][0], START + timedelta(days=31), floods[-3][0], floods[-4][0]):
        pieces.build(*TABLES, as_of=(cut + timedelta(minutes=7)).replace(tzinfo=None).isoformat())
    pieces.build(*TABLES, as_of=end)
    pieces.write("alarms_2.parquet", alarms.filter(late)).build(*TABLES, as_of=end)
    for table in (*TABLES, "alarm_floods", "alarm_kinds", "alarm_offenders"):
        everything = f"FROM {table} ORDER BY ALL"
        assert pieces.query(everything) == whole.query(everything), table
