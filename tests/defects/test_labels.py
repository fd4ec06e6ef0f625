import numpy as np
import pytest

from udfs.defects.backtest import cuts
from udfs.defects.events import Policy, choose_threshold, judge
from udfs.defects.examples import HOUR, Defects, Hours, label
from udfs.defects.kinds import Kind, group, match
from warehouse.defects.sample import choose_blocks

QUIET = 2 * HOUR


def examples(hours, defects, lead=10, assets=1, defect_type="leak"):
    """`defects` are (asset, hour, end hour, type)."""
    asset, ts = np.divmod(np.arange(assets * hours), hours)
    rows = Hours(asset, ts * HOUR, np.ones(len(ts)), np.full(len(ts), (hours - 1) * HOUR), HOUR)
    asset, ts, end, types = map(np.array, zip(*defects, strict=True))
    found = Defects(asset, ts * HOUR, end * HOUR, types, np.ones(len(ts)))
    return label(rows, found, defect_type, lead * HOUR)


def during(rows, *periods):
    return np.any([(rows.ts >= a * HOUR) & (rows.ts <= b * HOUR) for a, b in periods], axis=0)


def test_the_lead_time_is_positive_and_downtime_and_the_unknown_end_are_left_out():
    rows = examples(100, [(0, 30, 34, "leak"), (0, 60, 62, "crack")], assets=2)
    first = rows.take(rows.asset == 0)
    assert list(first.ts[first.is_positive] // HOUR) == list(range(20, 30))
    left_out = [*range(30, 35), *range(60, 63), *range(90, 100)]
    assert list(np.setdiff1d(range(100), first.ts // HOUR)) == left_out
    other = rows.take(rows.asset == 1)
    assert (len(other), other.is_positive.any()) == (90, False)


def test_a_defect_that_ends_the_readings_is_learned_from():
    assert examples(100, [(0, 99, 99, "leak")]).is_positive.sum() == 10


def test_a_defect_logged_again_in_its_downtime_counts_once():
    assert len(examples(100, [(0, 30, 60, "leak"), (0, 50, 52, "leak")]).events) == 1


def test_episodes_are_judged_by_defect():
    rows = examples(400, [(0, 100, 101, "leak"), (0, 300, 301, "leak")])
    # A false one with a short pause, a right one that begins early, a false one after the repair.
    outcome = judge(rows, during(rows, (10, 12), (14, 15), (85, 92), (102, 104)), QUIET)
    np.testing.assert_equal(outcome.warning_hours, [15, np.nan])
    assert outcome.false_warnings == 2


def test_a_warning_that_is_still_on_at_the_end_is_not_yet_false():
    rows = examples(400, [(0, 100, 101, "leak")])
    assert judge(rows, during(rows, (380, 400)), QUIET).false_warnings == 0


def test_always_warning_is_not_free():
    rows = examples(501, [(0, 500, 500, "leak")])
    outcome = judge(rows, np.ones(len(rows), bool), QUIET)
    assert (outcome.warning_hours[0], outcome.false_warnings) == (50, 9)


def test_the_threshold_catches_all_that_the_allowance_of_false_warnings_permits():
    rows = examples(1000, [(0, 300, 301, "leak"), (0, 600, 601, "leak")])
    levels = [(0.9, (290, 299)), (0.3, (590, 599)), (0.5, (100, 105)), (0.1, (800, 805))]
    probability = sum(level * during(rows, period) for level, period in levels)
    assert 0.1 < choose_threshold(rows, probability, Policy(QUIET, 12)) < 0.3
    assert 0.5 < choose_threshold(rows, probability, Policy(QUIET, 0)) < 0.9
    assert choose_threshold(rows, 0.5 * during(rows, (100, 105)), Policy(QUIET, 12)) is None


@pytest.mark.parametrize("seed", range(8))
def test_no_fold_learns_from_a_defect_that_it_is_tested_on(seed):
    random = np.random.default_rng(seed)
    hours = np.sort(random.choice(np.arange(20, 2000), (3, 4), replace=False))
    found = [(asset, hour, hour + 2, "leak") for asset in range(3) for hour in hours[asset]]
    rows = examples(2000, found, assets=3)
    assert len(cuts(rows)) > 1
    for cut in cuts(rows):
        known, later = rows.known_at(cut), rows.between(cut, np.inf)
        assert later.ts.min() - known.ts.max() > rows.lead
        assert not {*known.defect[known.is_positive]} & {*later.defect[later.is_positive]}
        assert len(later.events) and len(known.events)


def test_the_weights_of_a_sample_restore_the_fleet():
    random, assets, length = np.random.default_rng(0), 2000, 100 * HOUR
    spans = {
        "asset_id": np.arange(assets).astype(str),
        "first_ts": np.zeros(assets, int),
        "last_ts": np.full(assets, 50 * length - 2 * HOUR),
        "seconds": np.full(assets, 50 * length),
    }
    ts = random.integers(length, 49 * length, assets)
    types = np.where(np.arange(assets) < 5, "rare", "common")
    found = Defects(np.arange(assets), ts, ts, types, np.ones(assets))
    blocks, drawn = choose_blocks(spans, found, length, 4000 * length, seed=0)
    assert len(blocks) < 4000
    assert np.sum(blocks["weight"].to_numpy()) == pytest.approx(assets * 50, rel=0.07)
    assert drawn.weight.sum() == pytest.approx(assets, rel=0.1)
    assert list(drawn.weight[:5]) == [1] * 5


def test_kinds_go_by_type_and_then_by_tags():
    def kind(asset_type, tags):
        return Kind(asset_type, frozenset(tags))

    known = group([kind("pump", "abcd"), kind("fan", "abxy"), kind("pump", "a"), kind(None, "pq")])
    assert known == [kind("pump", "abcd"), kind("fan", "abxy"), kind(None, "pq")]
    assert match(kind(None, "abx"), known) == 1
    assert match(kind("valve", "abcd"), known) is None
    assert match(kind(None, "az"), known) is None
