"""The parts of the recommender, on arrays."""

import numpy as np
import pyarrow as pa
import pytest

from udfs.repairs.cases import Cases
from udfs.repairs.fitting import NEVER, threshold
from udfs.repairs.network import MAX_ALARMS, SHAPES, Network, Sequences
from udfs.repairs.windows import Windows

ALARMS = list("abcd")


def windows(rows):
    """Each row lists (hours ago, alarm), newest first."""
    alarms = [[{"ts": -3600.0 * age, "alarm": alarm} for age, alarm in row] for row in rows]
    nothing = pa.nulls(len(rows), pa.string())
    return Windows.from_arrow(pa.array(np.zeros(len(rows))), nothing, pa.array(alarms))


@pytest.mark.parametrize("name", SHAPES)
def test_scoring_equals_torch_whatever_shares_the_batch(name):
    import torch

    from udfs.networks.training import reproducible, weights_of
    from udfs.repairs.lstm import Module

    rng = np.random.default_rng(0)
    rows = [
        list(zip(np.sort(rng.uniform(0, 99, n)), rng.choice([*ALARMS, "new"], n), strict=True))
        for n in (5, 1, 90, 20)
    ]
    with reproducible(0), torch.no_grad():
        module = Module(SHAPES[name], len(ALARMS), 3).eval()
        alone = torch.cat([module(Sequences.of(windows([row]), ALARMS)) for row in rows])
    network = Network.from_payload(Network(SHAPES[name], weights_of(module)).to_payload())
    np.testing.assert_allclose(network.logits(windows(rows), ALARMS), alone, atol=1e-5)


def test_the_newest_alarms_survive_the_cut():
    tokens = Sequences.of(windows([[(0, "b"), *((n, "a") for n in range(1, 200))]]), ALARMS).tokens
    assert tokens.tolist() == [[1] * (MAX_ALARMS - 1) + [2]]


def test_the_network_reads_order_and_pace_and_is_repeatable():
    from udfs.repairs.lstm import fit_network

    rng = np.random.default_rng(0)
    kinds = np.arange(150) % 3
    patterns = [("a", "b", 0.1), ("b", "a", 0.1), ("a", "b", 40)]
    rows = [
        [(age, patterns[kind][0]), (age + patterns[kind][2], patterns[kind][1])]
        for kind, age in zip(kinds, rng.uniform(25, 50, len(kinds)), strict=True)
    ]
    visits = Cases(windows(rows), np.zeros(len(rows)), np.eye(3, dtype=bool)[kinds], list("xyz"))
    one, again = (
        fit_network(SHAPES["bilstm"], visits, ALARMS, list("xyz"), {}, 72, seed=1) for _ in range(2)
    )
    assert (one.logits(visits.windows, ALARMS).argmax(axis=1) == kinds).all()
    assert one.to_payload().to_bytes() == again.to_payload().to_bytes()


def test_the_threshold_keeps_to_the_budget_of_false_advice():
    quiet, before_visits = np.arange(100) / 100, np.array([0.5, 0.905, 0.965, 0.995])
    assert (quiet > threshold(before_visits, quiet, 0.04)).sum() == 3
    assert (quiet > threshold(before_visits, quiet, 0.10)).sum() == 9
    assert threshold(quiet, quiet, 0.04) == NEVER
