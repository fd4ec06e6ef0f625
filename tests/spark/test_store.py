"""A series of several files, written and updated by Spark."""

from dataclasses import replace
from datetime import timedelta
from itertools import pairwise

import pytest
from ibis import _

from tests.plant import utc
from tests.spark.twins import LOCAL, drafted
from warehouse.build import Turn
from warehouse.errors import UserError
from warehouse.schema import TABLES
from warehouse.schema.table import ASSET_ID, Column, Table
from warehouse.spark import files
from warehouse.storage import series
from warehouse.storage.scope import EVERYTHING, Scope

pytestmark = pytest.mark.slow

COLUMNS = (ASSET_ID, Column("ts", "TIMESTAMPTZ", "When."), Column("level", "DOUBLE", "How full."))
ROWS = """SELECT asset_id, TIMESTAMPTZ '2024-01-01' + to_hours(n) AS ts, n AS level
          FROM range(100) t(n), (VALUES ('a'), ('b')) v(asset_id)"""


def hour(n):
    return utc("2024-01-01") + timedelta(hours=n)


@pytest.fixture
def draft(plant, monkeypatch):
    source = Table("source", "A series.", COLUMNS, ("asset_id", "ts"), is_series=True)
    monkeypatch.setitem(TABLES, "source", source)
    monkeypatch.setitem(TABLES, "target", replace(source, name="target"))
    monkeypatch.setattr(series, "PART_ROWS", 50)
    with drafted(plant, LOCAL | {"slice_rows": 70}) as build:
        build.store.append("source", ROWS)
        build.turn = Turn("asset_health")
        yield build


def test_files_are_cut_by_time_sorted_by_key_and_replaced_only_where_touched(draft):
    store, source = draft.store, draft.table("source")
    store.replace("target", EVERYTHING, source)
    parts = store.parts("target")
    assert [(p.first_ts, p.last_ts) for p in parts] == [
        (hour(n), hour(n + 19)) for n in range(0, 100, 20)
    ]
    first = draft.query(store.read("target", parts[:1]))
    assert first == [(asset, hour(n), n) for asset in "ab" for n in range(20)]
    assert [(s.start, s.end) for s in store.slices("target", [EVERYTHING])] == list(
        pairwise([None, hour(40), hour(80), None])
    )

    store.replace(
        "target", Scope(frozenset("b"), hour(30), hour(50)), source.mutate(level=-_.level)
    )
    store.replace("target", Scope(start=hour(80)), source.filter(_.level < 0))
    assert draft.query("FROM target ORDER BY ALL") == [
        (asset, hour(n), -n if asset == "b" and 30 <= n < 50 else n)
        for asset in "ab"
        for n in range(80)
    ]
    assert set(parts) & set(store.parts("target")) == {parts[0], parts[3]}


def test_rows_that_do_not_arrive_stop_the_build(draft, monkeypatch):
    monkeypatch.setattr(files, "count", lambda paths: 199)
    with pytest.raises(UserError, match="mounted at the same path"):
        draft.fetch(draft.table("source"))
