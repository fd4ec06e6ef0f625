"""The worklist's SQL over a few rows of what it reads. `test_whole` runs it on real builds."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.views import DAY, HOUR, NOW, Views
from warehouse.schema.worklist import URGENCIES


class Inputs(Views):
    def __init__(self):
        findings = (f"internal.{n}_findings" for n in ("alarm", "condition", "data", "register"))
        super().__init__("internal.criticalities", *findings, "internal.worklist")

    def sensed(self, asset, state, value=760.0, ts=NOW, worst=None, **limits):
        tci = (750 - value) / 90
        at = {"ts": ts, "tci": tci}
        self.add("asset_intervals", asset, has_readings=True)
        self.add(
            "asset_condition",
            asset,
            state=state,
            is_stale=ts < NOW,
            coverage=1.0,
            **at,
            was_alert=tci <= 0,
        )
        self.add("asset_health", asset, worst_asset_id=worst or asset, **at)
        self.add("tag_health", asset, tag="level", value=value, expected=650.0, **at)
        usual = {"limit_low": 550, "limit_high": 750, "unit": "mm", "component": "cover"}
        self.add("tag_limits", asset, tag="level", **usual | limits)

    def advised(self, asset, chance=0.8, status="advised"):
        self.add(
            "repair_recommendations",
            asset,
            as_of=NOW,
            rank=[1, 2],
            status=status,
            action=["Replace filter", "Top up oil"],
            probability=[0.7, 0.2],
            is_advised=status == "advised",
            repair_probability=chance,
            evidence="Oil low",
        )

    def risky(self, asset, probability, rank=1, share=0.01):
        self.add(
            "inspection_ranking",
            asset,
            rank=rank,
            probability=probability,
            severity=1,
            share_inspected=share,
            level="urgent",
            reasons="old",
        )

    def listed(self, columns):
        return self.db.sql(f"SELECT {columns} FROM internal.worklist ORDER BY rank").fetchall()


@pytest.fixture(scope="module")
def database():
    return Inputs()


@pytest.fixture
def inputs(database):
    return database.clear()


def test_an_alert_is_due_now_and_names_the_reading(inputs):
    inputs.sensed("A", "alert")
    inputs.sensed("healthy", "within limits", 650.0)
    inputs.sensed("one noisy sample", "beyond limit")
    assert inputs.listed("asset_id, urgency, reason, action, due_at") == [
        (
            "A",
            "now",
            "In alert. level is 760 mm (limit 750).",
            "Inspect cover: check level",
            NOW,
        )
    ]


def test_a_learned_limit_moves_with_the_context(inputs):
    inputs.sensed("A", "alert", is_learned=True, has_context=True, nominal=600, limit_high=690)
    assert inputs.listed("reason") == [("In alert. level is 760 mm (learned limit 740).",)]


def test_a_low_reading_names_the_lower_limit(inputs):
    inputs.sensed("A", "alert", 540.0, component="general", unit=None)
    assert inputs.listed("reason, action") == [
        ("In alert. level is 540 (lower limit 550).", "Check level")
    ]


def test_a_warning_gives_the_usual_repair_and_is_due_at_the_early_end(inputs):
    inputs.sensed("A", "within limits", 730.0)
    inputs.add(
        "warnings",
        "A",
        is_open=True,
        state="warning",
        defect_type="clog",
        tag="level",
        probability=0.999,
        target="limit",
        hours_left=30,
        hours_left_low=12,
    )
    inputs.add("defect_probability", "A", defect_type="clog", lead_hours=72)
    past = [NOW - n * DAY for n in (10, 20, 30)]
    inputs.add("defects", "B", ts=past, defect_type="clog")
    inputs.add("repair_actions", "B", ts=past, action=["Clean drains", "Paint", "Clean drains"])
    reason = (
        "99% chance of clog within 72 h. level is 730 mm (limit 750). "
        "A limit is expected in 30 h, perhaps within 12 h."
    )
    assert inputs.listed("urgency, reason, action, due_at") == [
        ("soon", reason, "Clean drains", NOW + 12 * HOUR)
    ]


def test_a_parent_is_listed_only_for_its_own_trouble(inputs):
    inputs.sensed("child", "alert", 900.0)
    inputs.sensed("sound parent", "alert", 650.0, worst="child")
    inputs.sensed("sick parent", "alert", 760.0, worst="child")
    assert inputs.listed("asset_id") == [("child",), ("sick parent",)]


def test_stale_assets_are_unknown_whatever_they_last_were(inputs):
    inputs.sensed("A", "unknown", 650.0, ts=NOW - 3 * DAY)
    inputs.sensed("B", "unknown", 760.0, ts=NOW - 5 * HOUR)
    inputs.add("warnings", "B", is_open=True, state="close to failure", hours_left=0)
    [b, a] = inputs.listed("asset_id, urgency, reason")
    assert a == ("A", "unknown", "Condition unknown: its readings are stale, with none for 3 days.")
    assert b[:2] == ("B", "unknown") and "5 h. It was in alert" in b[2]


def test_a_dead_sensor_is_listed(inputs):
    inputs.sensed("A", "partial", 650.0)
    inputs.add("data_quality", "A", tag=["t", "u"], problem="frozen", is_current=[True, False])
    assert inputs.listed("reason") == [("Condition partly unknown: t is frozen.",)]


def test_a_busy_alarm_log_that_falls_silent_is_unknown_and_a_sparse_one_is_not(inputs):
    inputs.add("internal.alarm_events", "busy", ts=[NOW - n * DAY for n in range(8, 100)])
    inputs.add("internal.alarm_events", "sparse", ts=[NOW - n * DAY for n in range(8, 500, 10)])
    assert inputs.listed("asset_id, urgency") == [("busy", "unknown")]


def test_advice_and_abstention_are_listed_and_no_need_is_not(inputs):
    inputs.advised("A")
    inputs.advised("B", status="abstained")
    inputs.advised("C", status="no repair needed")
    assert inputs.listed("asset_id, urgency, action, due_at") == [
        ("A", "soon", "Replace filter", NOW + 3 * DAY),
        ("B", "unknown", "Read its alarm log", NOW + DAY),
    ]
    assert "filter (70%), then Top up oil (20%). Oil low." in inputs.listed("reason")[0][0]


def test_without_a_repair_log_a_surge_of_alarms_is_listed(inputs):
    usual = {"alarm": "7", "is_maintenance": False}
    today = [NOW - n * HOUR for n in range(12)]
    inputs.add("internal.alarm_events", "A", ts=[*today, NOW - 11 * DAY], **usual)
    inputs.add("internal.alarm_events", "always", ts=[NOW - n * HOUR for n in range(99)], **usual)
    inputs.add("alarm_kinds", alarm=["7"], description="Oil low")
    assert inputs.listed("asset_id, reason") == [
        ("A", "12 alarms in 24 h, against 0.1 a day before. Most often: Oil low.")
    ]


def test_inspections_keep_to_the_budget_and_come_due_with_their_risk(inputs):
    inputs.risky("A", 0.99)
    inputs.risky("B", 1 - 0.95**4, 2, 0.04)  # a quarter of the year brings the tolerated 5%
    inputs.risky("C", 0.01, 3, 0.05)
    inputs.risky("D", 0.009, 4, 0.06)
    assert inputs.listed("asset_id, due_at") == [
        ("A", NOW + 14 * DAY),
        ("B", NOW + 91 * DAY),
        ("C", NOW + 365 * DAY),
    ]


def test_one_asset_with_three_findings_has_one_row(inputs):
    inputs.sensed("A", "alert")
    inputs.advised("A")
    inputs.risky("A", 0.5)
    assert inputs.listed("urgency, action, sources, due_at") == [
        ("now", "Inspect cover: check level; Replace filter", "alarms, condition, register", NOW)
    ]


def test_an_unusable_criticality_does_not_bury_an_asset(inputs):
    names = ["high", "unknown", "coded", "usual", "low", "zero"]
    inputs.add("assets", names, criticality=[5, None, -1, 3, 2, 0])
    for asset in (*names, "unregistered"):
        inputs.advised(asset)
    assert dict(inputs.listed("asset_id, criticality")) == dict(
        zip([*names, "unregistered"], [5, 3, 3, 3, 2, 1, 3], strict=True)
    )


def test_retired_assets_are_left_out(inputs):
    inputs.add("assets", ["gone", "going"], retired_on=[NOW - DAY, NOW + DAY])
    for asset in ("gone", "going"):
        inputs.sensed(asset, "unknown", ts=NOW - 2 * DAY)
    assert inputs.listed("asset_id") == [("going",)]


@settings(max_examples=10)
@given(st.lists(st.tuples(st.booleans(), st.integers(1, 9), st.integers(1, 5)), max_size=6))
def test_the_order_is_urgency_then_criticality_times_strength(database, cases):
    inputs, expected = database.clear(), []
    for n, (is_advised, sixteenths, criticality) in enumerate(cases):
        (inputs.advised if is_advised else inputs.risky)(f"A{n}", sixteenths / 16)
        inputs.add("assets", [f"A{n}"], criticality=criticality)
        tier = URGENCIES.index("soon" if is_advised else "planned")
        expected.append((tier, -criticality * sixteenths, -sixteenths, f"A{n}"))
    ranked = [(rank, case[-1]) for rank, case in enumerate(sorted(expected), 1)]
    assert inputs.listed("rank, asset_id") == ranked
