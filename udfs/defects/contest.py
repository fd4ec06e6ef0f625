"""Backtesting the vote beside its baselines, and fitting whichever deserves to serve."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from udfs.defects import learners
from udfs.defects.backtest import Replay, cuts, replay, split_assets
from udfs.defects.examples import Examples
from udfs.defects.learners import Learner, Plan, TunedVote
from udfs.defects.scorer import Scorer

FEWEST_TESTED = 2
"""Held-back defects without which a backtest may not choose what serves."""
_MARGIN = 0.95
"""Of the base rate's log loss. A model that has learned nothing comes closer by luck."""
_FORCED = {"paper": "paper_vote", "index": "index_alone"}
_UNTUNED = {
    "paper_vote": learners.paper_vote,
    "index_alone": learners.index_alone,
    "base_rate": learners.base_rate,
}


@dataclass(frozen=True)
class Contest:
    scorer: Scorer
    winner: str
    entrant: str
    """The algorithm that was measured against the baselines."""
    replays: dict[str, Replay] = field(default_factory=dict)
    """By algorithm; empty without a backtest."""
    chosen: dict[str, Any] = field(default_factory=dict)


def count_tested(examples: Examples, test_from: float = -np.inf) -> int:
    edges = cuts(examples)
    return len(examples.between(max(edges[1], test_from), np.inf).events) if edges else 0


def hold(
    examples: Examples, inputs: np.ndarray, backtest_inputs: np.ndarray, plan: Plan, setting: str
) -> Contest:
    """`backtest_inputs` are the inputs as limits learned before the held-back period make them."""
    tested = count_tested(examples, plan.test_from)
    entrant = _FORCED.get(setting, "vote" if tested >= FEWEST_TESTED else "index_alone")
    rivals = _rivals(entrant, plan, len(inputs))
    replays = _replay(rivals, examples, examples, backtest_inputs, plan) if tested else {}
    winner = entrant
    if setting not in _FORCED and tested >= FEWEST_TESTED:
        base = replays["base_rate"]
        credible = [name for name, result in replays.items() if _is_no_luck(result, base)]
        winner = min(["base_rate", *credible], key=lambda name: replays[name].loss)
    learner = rivals[winner]
    scorer = learner(examples, inputs, None)
    chosen = learner.chosen if isinstance(learner, TunedVote) else {}
    return Contest(scorer, winner, entrant, replays, chosen)


def on_unseen_assets(
    entrant: str, examples: Examples, inputs: np.ndarray, plan: Plan
) -> dict[str, Replay]:
    """The same backtest on assets that no fold learned from, with the first candidates only."""
    taught, held = split_assets(examples)
    if not cuts(examples) or not cuts(taught):
        return {}
    held = held.between(max(cuts(examples)[1], cuts(taught)[1], plan.test_from), np.inf)
    if not len(held.events):
        return {}
    plan = replace(plan, strengths=plan.strengths[:1], trees=plan.trees[:1])
    return _replay(_rivals(entrant, plan, len(inputs)), taught, held, inputs, plan)


def _is_no_luck(result: Replay, base: Replay) -> bool:
    """A sign that shows only late in the lead time gains little log loss, but catches defects."""
    is_caught = np.isfinite(result.outcome.warning_hours)
    catches = is_caught.sum() >= max(FEWEST_TESTED, len(is_caught) / 2)
    is_mostly_right = result.outcome.false_warnings < is_caught.sum()
    return result.loss < _MARGIN * base.loss or bool(catches and is_mostly_right)


def _rivals(entrant: str, plan: Plan, rows: int) -> dict[str, Learner]:
    """The simplest first, since the first wins a tie."""
    return {
        name: TunedVote(plan, rows) if name == "vote" else partial(_UNTUNED[name], plan)
        for name in ("base_rate", "index_alone", entrant)
    }


def _replay(
    rivals: dict[str, Learner], taught: Examples, tested: Examples, inputs: np.ndarray, plan: Plan
) -> dict[str, Replay]:
    tested = tested.between(plan.test_from, np.inf)
    return {
        name: replay(learner, taught, tested, inputs, plan.policy.quiet)
        for name, learner in rivals.items()
    }
