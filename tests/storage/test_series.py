from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.plant import utc
from warehouse.build import Request
from warehouse.drafting import drafting
from warehouse.errors import UserError
from warehouse.schema import TABLES
from warehouse.schema.table import ASSET_ID, Column, Table
from warehouse.storage import series
from warehouse.storage.compaction import FAN_IN
from warehouse.storage.folder import Folder
from warehouse.storage.scope import EVERYTHING, TICK, Scope, merge

START = utc("2024-01-01")
COLUMNS = (ASSET_ID, Column("ts", "TIMESTAMPTZ", "When."), Column("level", "DOUBLE", "How full."))


def hour(n):
    return START + timedelta(hours=n)


def rows(first, last, level):
    return f"""SELECT asset_id, TIMESTAMPTZ '2024-01-01' + to_hours(n) AS ts, {level} AS level
               FROM range({first}, {last}) t(n), (VALUES ('a'), ('b''s')) v(asset_id)"""


@pytest.fixture
def draft(plant, monkeypatch):
    key, rules = ("asset_id", "ts"), ("level >= 0",)
    monkeypatch.setitem(TABLES, "long", Table("long", "A series.", COLUMNS, key, rules, True))
    monkeypatch.setitem(TABLES, "short", Table("short", "A table.", COLUMNS, key, rules))
    return lambda: drafting(Folder(plant.root), Request())


edges = st.none() | st.integers(0, 8).map(hour)
scopes = st.builds(
    Scope, st.none() | st.frozensets(st.sampled_from("abc"), min_size=1), edges, edges
)


def covers(scope, asset, time):
    return (
        (scope.asset_ids is None or asset in scope.asset_ids)
        and (scope.start is None or scope.start <= time)
        and (scope.end is None or time < scope.end)
    )


@given(st.lists(scopes, max_size=8))
def test_merged_scopes_cover_every_given_row_once(given_scopes):
    merged = merge(given_scopes)
    for asset in "abcd":
        for time in map(hour, range(-1, 10)):
            times_covered = sum(covers(scope, asset, time) for scope in merged)
            assert times_covered <= 1
            assert times_covered >= any(covers(scope, asset, time) for scope in given_scopes)


def test_a_late_row_of_one_asset_stays_apart_from_the_new_day():
    late, new = Scope(frozenset("a"), hour(1), hour(2)), Scope(None, hour(100))
    assert merge([new, late]) == [late, new]


def test_replace_rewrites_only_the_files_that_it_touches(plant, draft):
    with draft() as build:
        build.store.append("long", rows(0, 10, 1))
        build.store.append("long", rows(10, 20, 1))
        untouched = build.store.parts("long")[0]
    with draft() as build:
        build.store.replace("long", Scope(frozenset({"b's"}), hour(12), hour(15)), rows(0, 14, 5))
        assert untouched in build.store.parts("long")
    # Of b's hours 12, 13 and 14, two are replaced and one is gone.
    assert plant.query("SELECT asset_id, count(*), sum(level) FROM long GROUP BY 1 ORDER BY 1") == [
        ("a", 20, 20),
        ("b's", 19, 27),
    ]


def test_slices_bound_the_rows_of_each_piece(draft, monkeypatch):
    monkeypatch.setattr(series, "PART_ROWS", 40)
    with draft() as build:
        build.store.append("long", rows(0, 50, 1))
        pieces = list(build.store.slices("long", [EVERYTHING]))
    assert pieces == [Scope(end=hour(20)), Scope(None, hour(20), hour(40)), Scope(start=hour(40))]


def test_writing_a_table_records_only_what_differs(draft):
    with draft() as build:
        build.write("short", rows(0, 10, 1))
        seen = build.log.newest
        build.write("short", rows(0, 10, 1))
        assert build.log.since(seen, ["short"]) == []
        build.write("short", rows(0, 10, "if(asset_id = 'a' AND n = 3, 2, 1)"))
        assert build.log.since(seen, ["short"]) == [Scope(frozenset("a"), hour(3), hour(3) + TICK)]


def test_many_small_updates_leave_few_files(plant, draft):
    plant.write("gridvitals.toml", "[operations]\ngrace_minutes = 0")
    for day in range(4):
        with draft() as build:
            for n in range(day * 6, day * 6 + 6):
                build.store.append("long", rows(n, n + 1, n))
    assert plant.query("SELECT count(*), sum(level) FROM long") == [(48, 2 * sum(range(24)))]
    assert len(list((plant.root / "store").iterdir())) < FAN_IN


@pytest.mark.parametrize(
    ("name", "bad", "message"),
    [
        ("long", rows(0, 1, -1), r"long breaks level >= 0 at \(a,"),
        ("short", rows(0, 1, -1), "short breaks level >= 0"),
        ("short", f"{rows(0, 1, 1)} UNION ALL {rows(0, 1, 2)}", "short breaks one row per"),
    ],
)
def test_a_failed_audit_publishes_nothing_and_leaves_nothing(plant, draft, name, bad, message):
    with draft() as build:
        build.write("short", rows(0, 3, 1))
    before = (plant.root / "warehouse.duckdb").read_bytes()
    with pytest.raises(UserError, match=message), draft() as build:
        (build.store.append if name == "long" else build.write)(name, bad)
    assert (plant.root / "warehouse.duckdb").read_bytes() == before
    assert not list(plant.root.glob("store/*"))
