from datetime import timedelta
from zoneinfo import ZoneInfo

import polars as pl
import pytest

from tests.plant import utc
from warehouse.errors import UserError
from warehouse.loading import time_formats
from warehouse.loading.formats import sheet

BERLIN = 'timezone = "Europe/Berlin"'
WRITTEN = {
    "2024-03-14T18:15:30.25": "2024-03-14 18:15:30.25",
    "2024-03-14 18:15:30.0000000": "2024-03-14 18:15:30",
    "2024-03-14T18:15:30Z": "2024-03-14 18:15:30",
    "2024-03-14 18:15-05:30": "2024-03-14 23:45",
    "2024/03/14 18:15:00+01": "2024-03-14 17:15",
    "14.03.2024 18:15:30,5": "2024-03-14 18:15:30.5",
    "3/14/2024 12:15 AM": "2024-03-14 00:15",
    "3/14/24 6:15:30 pm": "2024-03-14 18:15:30",
    "14-Mar-24 18:15:30": "2024-03-14 18:15:30",
    "March 4, 1987": "1987-03-04",
    "Thu Mar 14 18:15:30 CET 2024": "2024-03-14 17:15:30",
    "2024年3月14日 18:15": "2024-03-14 18:15",
    "2024-03-14 24:00": "2024-03-15",
    "2024/3/14 下午 6:15:30": "2024-03-14 18:15:30",
    "2024-03-14T18:15:30+01:00[Europe/Paris]": "2024-03-14 17:15:30",
    "14MAR2024:18:15:30": "2024-03-14 18:15:30",
    "2024-03-14-18.15.30.250000": "2024-03-14 18:15:30.25",
    "1st March 2024": "2024-03-01",
    "14/03/48": "1948-03-14",
    "20240314": "2024-03-14",
    "20240314181530": "2024-03-14 18:15:30",
    "1987": "1987-01-01",
    "45365.76076": "2024-03-14 18:15:30",
    "45365,75": "2024-03-14 18:00",
    "1710440130": "2024-03-14 18:15:30",
    "1710440130250": "2024-03-14 18:15:30.25",
    **dict.fromkeys(["2024-02-30", "2024-03-14 25:00", "17", "18:15", "2024-03-14 08:00 CST"]),
}


def alarms(*times):
    return "asset_id,code,ts\n" + "".join(f"A,{n:03},{time}\n" for n, time in enumerate(times))


def loaded(bench):
    return bench.load("alarms").column("SELECT ts FROM alarms ORDER BY code")


def test_ways_of_writing_a_time():
    parsed = time_formats.parse(pl.Series(list(WRITTEN)), is_year_first=False)
    found = dict(parsed.select("text", pl.coalesce("first", "second")).rows())
    assert found == {
        text: time and utc(time).replace(tzinfo=None) for text, time in WRITTEN.items()
    }


def test_the_plants_zone_tells_what_its_abbreviations_mean(bench):
    bench.write("alarms.csv", alarms("Sun Nov 03 01:30:00 CDT 2024", "2024-11-03 01:30 CST"))
    bench.write("gridvitals.toml", 'timezone = "America/Chicago"')
    assert loaded(bench) == [utc("2024-11-03 06:30"), utc("2024-11-03 07:30")]


def test_the_last_row_can_settle_the_date_order(bench, monkeypatch):
    monkeypatch.setattr(sheet, "CHUNK_BYTES", 10)
    bench.write("alarms.csv", alarms("01/02/2024", "01/03/2024", "01/13/2024"))
    assert loaded(bench) == [utc("2024-01-02"), utc("2024-01-03"), utc("2024-01-13")]


def test_each_file_has_its_own_date_order(bench):
    bench.write("alarms_eu.csv", alarms("01/02/2024", "13/02/2024"))
    bench.write("alarms_us.csv", alarms("05/06/2024", "05/13/2024"))
    assert sorted(f"{time:%m-%d}" for time in loaded(bench)) == ["02-01", "02-13", "05-06", "05-13"]


@pytest.mark.parametrize("others", [[], ["13/01/2024", "01/13/2024"]])
def test_an_undecidable_order_names_the_setting(bench, others):
    bench.write("alarms.csv", alarms("01/01/2024", "01/02/2024", *others))
    with pytest.raises(UserError, match=r'alarms.csv, line 3: "01/02/2024".*date_order'):
        loaded(bench)
    bench.source("alarms", "data/alarms.csv", 'date_order = "day-first"')
    assert loaded(bench)[1] == utc("2024-02-01")


def test_a_short_year_that_runs_like_days_names_the_setting(bench):
    bench.write("alarms.csv", alarms("24-03-13 08:00", "24-03-14 08:00"))
    with pytest.raises(UserError, match=r'line 2: "24-03-13 08:00".*date_order = "ymd"'):
        loaded(bench)
    bench.source("alarms", "data/alarms.csv", 'date_order = "ymd"')
    assert loaded(bench)[1] == utc("2024-03-14 08:00")


@pytest.mark.parametrize("is_split", [False, True])
def test_times_with_and_without_offsets_need_a_zone(bench, is_split):
    if is_split:
        bench.write("alarms_1.csv", alarms("2024-07-01 12:00+01:00"))
        bench.write("alarms_2.csv", alarms("2024-07-01 12:00"))
    else:
        bench.write("alarms.csv", alarms("2024-07-01 12:00+01:00", "2024-07-01 12:00"))
    with pytest.raises(UserError, match="timezone"):
        loaded(bench)
    bench.write("gridvitals.toml", BERLIN)
    assert sorted(loaded(bench)) == [utc("2024-07-01 10:00"), utc("2024-07-01 11:00")]


@pytest.mark.parametrize(
    ("minutes", "order", "chunk_bytes"),
    [(20, "time", 10**6), (20, "tag", 200), (20, "newest first", 10**6), (60, "time", 10**6)],
)
def test_both_passes_of_the_autumn_hour_are_kept(bench, monkeypatch, minutes, order, chunk_bytes):
    monkeypatch.setattr(sheet, "CHUNK_BYTES", chunk_bytes)
    times = [utc("2024-10-26 23:00") + timedelta(minutes=m) for m in range(0, 240, minutes)]
    rows = [(tag, time, float(n)) for n, time in enumerate(times) for tag in "ab"]
    written = {"time": rows, "tag": sorted(rows), "newest first": rows[::-1]}[order]
    lines = [f"A,{t},{ts.astimezone(ZoneInfo('Europe/Berlin')):%F %R},{v}" for t, ts, v in written]
    bench.write("readings.csv", "\n".join(["asset_id,tag,ts,value", *lines]))
    bench.write("gridvitals.toml", BERLIN).load("readings")
    assert bench.query("SELECT tag, ts, value FROM readings ORDER BY ALL") == sorted(rows)


def test_a_log_in_time_order_tells_the_pass_of_a_lone_alarm(bench):
    bench.write("gridvitals.toml", BERLIN).write(
        "alarms.csv",
        """
        asset_id,code,ts,cleared_at
        A,1,2024-10-27 01:00,9999-12-31
        B,2,2024-10-27 02:40,2024-10-27 02:10
        C,3,2024-10-27 02:20,never
        D,4,2025-03-30 02:30,
        """,
    )
    assert loaded(bench) == [
        utc("2024-10-26 23:00"),
        utc("2024-10-27 00:40"),
        utc("2024-10-27 01:20"),
    ]
    ends = bench.column("SELECT cleared_at FROM alarms ORDER BY code")
    assert ends == [None, utc("2024-10-27 01:10"), None]
    assert bench.rejects() == [
        (4, "cleared_at is not a time"),
        (5, "ts is a local time that the clocks skipped; check timezone"),
    ]
