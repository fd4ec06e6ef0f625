"""The rules of `warnings`, on a few hand-made rows in a plain DuckDB."""

import duckdb
import pytest

from tests.defects.fleet import at
from warehouse.quoting import literal
from warehouse.schema import TABLES
from warehouse.storage.catalog import no_rows
from warehouse.views import shipped_views

[VIEW] = (view for view in shipped_views() if view.name == "warnings")
NOW = 200


def episodes(
    columns,
    alerts=(),
    warned=None,
    left=None,
    is_learned=False,
    last=NOW,
    defect=None,
    method="trend",
):
    """One asset, read hourly until `last`. With `warned` None it has no defect model."""
    connection = duckdb.connect()
    connection.execute(
        f"""CREATE SCHEMA internal;
            CREATE MACRO build_as_of() AS {literal(at(NOW))};
            CREATE MACRO serving_version(model) AS 'v1';
            CREATE MACRO setting(name) AS if(name = 'condition.watch_hours', 168, 24)"""
    )
    for name in VIEW.reads & TABLES.keys():
        connection.execute(f"CREATE TABLE {name} AS {no_rows(TABLES[name].columns)}")

    def add(table, **row):
        row["asset_id"] = "A"
        slots = ", ".join("?" * len(row))
        connection.execute(
            f"INSERT INTO {table} ({', '.join(row)}) VALUES ({slots})", [*row.values()]
        )

    add("asset_intervals", interval_seconds=3600, has_readings=True)
    add("tag_limits", tag="level", is_learned=is_learned)
    now = {"is_stale": last < NOW, "was_alert": last in alerts, "worst_tag": "level", "tci": 0.1}
    add("asset_condition", ts=at(last), **now)
    for hour in alerts:
        add("asset_health", ts=at(hour), tci=-hour / 100, worst_tag="level", is_alert=True)
    for hour in {*warned, last} if warned is not None else ():
        score = {"probability": hour / 250 if hour in warned else 0.01, "threshold": 0.02}
        labels = {"defect_type": "leak", "tag": "oil", "is_warning": hour in warned}
        add("defect_probability", ts=at(hour), **score, **labels)
    if left is not None:
        remaining = {"target": "limit", "hours": left, "tag": "level", "is_stale": False}
        add("time_remaining", as_of=at(last), method=method, **remaining)
    if defect:
        add("defects", ts=at(defect))
    return connection.sql(f"SELECT {columns} FROM ({VIEW.text}) ORDER BY started_at").fetchall()


@pytest.mark.parametrize(
    ("signals", "state"),
    [
        ({"left": 400}, None),
        ({"left": 0}, None),  # one noisy reading
        ({"left": 20, "method": "age alone"}, None),
        ({"left": 100}, "watch"),
        ({"left": 20}, "warning"),
        ({"alerts": [NOW], "left": 0}, "close to failure"),
        ({"alerts": [NOW], "left": 0, "is_learned": True}, "warning"),
        ({"alerts": [NOW], "warned": []}, "warning"),
        ({"warned": [NOW], "left": 100}, "warning"),
        ({"warned": [NOW], "left": 20}, "close to failure"),
        ({"warned": [NOW], "alerts": [NOW], "is_learned": True}, "close to failure"),
        ({"warned": [NOW - 5], "alerts": [NOW - 5]}, "watch"),
    ],
)
def test_the_state_of_an_open_episode(signals, state):
    assert episodes("state, is_open", **signals) == ([(state, True)] if state else [])


def test_signals_join_into_episodes_and_a_closed_one_tells_of_its_worst():
    assert episodes(
        "started_at, ended_at, state, defect_type, probability, tci, hours_left, tag, signals",
        warned=[10, 25, 199, NOW],
        alerts=[49, 74],
        left=30,
    ) == [
        (at(10), at(49), "close to failure", "leak", 0.1, -0.49, None, "oil", "index, probability"),
        (at(74), at(74), "warning", None, None, -0.74, None, "level", "index"),
        (at(199), None, "warning", "leak", 0.8, 0.1, 30, "oil", "probability, time remaining"),
    ]


def test_a_dead_feed_leaves_an_episode_open_and_a_failure_ends_it():
    assert episodes("is_open, is_stale", alerts=[100], last=100) == [(True, True)]
    assert episodes("is_open, is_stale", alerts=[100], last=100, defect=100) == [(False, False)]
