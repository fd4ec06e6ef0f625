"""Training the recommender from the warehouse, or updating it with the manager's corrections."""

from dataclasses import replace
from datetime import UTC, datetime

import numpy as np

from udfs.repairs import NO_REPAIR, backtest
from udfs.repairs.advice import Adviser
from udfs.repairs.fitting import BASELINE, NEVER, Recipe
from udfs.repairs.model import Recommender
from udfs.repairs.teaching import Taught, teach
from warehouse.build import Build
from warehouse.errors import NotEnoughData
from warehouse.models.trained import Duel, Incumbent, Metric, Trained
from warehouse.repairs.history import History, read_history, stage_visits

_CORRECTED = ", corrected"


def train(build: Build, incumbent: Incumbent | None) -> Trained:
    needs = f"Needs {backtest.MIN_VISITS} unplanned repairs that follow alarms"
    visits = stage_visits(build)
    if visits < backtest.MIN_VISITS:
        raise NotEnoughData(f"{needs}; there are {visits}.")
    history = read_history(build)
    if (visits := len(history.visits.with_alarms())) < backtest.MIN_VISITS:
        raise NotEnoughData(f"{needs}; there are {visits}.")
    is_relabelled = bool(build.changes("action_mapping"))
    if incumbent and not build.request.retrain and not is_relabelled:
        return _update(build, history, incumbent)

    build.progress(f"learning from {visits} visits")
    recipe = _recipe(build, history)
    cases = history.visits, history.random_times
    outcome = backtest.train(*cases, build.settings.repairs.model, recipe)
    if outcome is None:
        raise NotEnoughData(
            "Needs repairs that recur: no action was done twice in the earlier part of the log. "
            "action_mapping.csv can group wordings that mean the same."
        )
    model, losses = outcome.model, None
    if incumbent and not is_relabelled:
        serving = _relabelled(build, Adviser.from_payload(incumbent.payload).model)
        losses = backtest.duel(model, serving, incumbent.data_end.timestamp(), *cases, recipe)
        losses = losses or _in_backtest(build, outcome, incumbent)
    corrections = _teach(build, history, Adviser(model)).corrections
    return Trained(
        Adviser(model, tuple(corrections)).to_payload(),
        outcome.algorithm + _CORRECTED * bool(corrections),
        _data_start(history),
        [Metric(*figure) for figure in outcome.figures],
        _parameters(model),
        _note(model, outcome.algorithm),
        losses and Duel("top-1 error", *losses),
    )


def _in_backtest(
    build: Build, outcome: backtest.Outcome, incumbent: Incumbent
) -> tuple[float, float] | None:
    """With no visit since the incumbent was trained, its algorithm stands in for it."""
    algorithm = build.value(
        "SELECT algorithm FROM internal.model_versions WHERE model_version = ?", [incumbent.version]
    ).removesuffix(_CORRECTED)
    errors = outcome.errors
    return (errors[outcome.algorithm], errors[algorithm]) if algorithm in errors else None


def _update(build: Build, history: History, incumbent: Incumbent) -> Trained:
    """The serving model with its corrections learned anew. Its backtest still describes it."""
    serving = Adviser.from_payload(incumbent.payload)
    serving = replace(serving, model=_relabelled(build, serving.model))
    taught = _teach(build, history, serving)
    version = "WHERE model_version = ?"
    [(algorithm, data_start, note)] = build.query(
        f"SELECT algorithm, data_start, note FROM internal.model_versions {version}",
        [incumbent.version],
    )
    metrics = build.query(
        f"""SELECT metric, value, baseline, baseline_value, split, subject, n
            FROM internal.model_scores {version}""",
        [incumbent.version],
    )
    duel = None
    if taught.weight:
        losses = (round(e / taught.weight, 9) for e in (taught.errors, taught.incumbent_errors))
        duel = Duel("error on the corrected advice", *losses)
    return Trained(
        Adviser(serving.model, tuple(taught.corrections)).to_payload(),
        algorithm.removesuffix(_CORRECTED) + _CORRECTED * bool(taught.corrections),
        data_start,
        [Metric(*row) for row in metrics],
        _parameters(serving.model),
        note,
        duel,
    )


def _teach(build: Build, history: History, adviser: Adviser) -> Taught:
    taught = teach(
        adviser.model,
        history.lessons,
        history.given_at,
        history.visits,
        history.random_times,
        build.settings.repairs.correction_weight,
        adviser.corrections,
    )
    for advice in taught.refused:
        said = "no repair needed" if advice == NO_REPAIR else advice
        build.note(f'The corrections of "{said}" are not learned: held-back cases got worse.')
    return taught


def _recipe(build: Build, history: History) -> Recipe:
    settings = build.settings.repairs
    texts = build.query("SELECT alarm, description FROM alarm_kinds WHERE description <> alarm")
    vectors = build.query("SELECT alarm, vector FROM internal.alarm_vectors")
    return Recipe(
        history.horizon_hours,
        settings.false_advice_share,
        settings.max_unknown_share,
        build.settings.seed,
        dict(texts),
        {alarm: np.array(vector, np.float32) for alarm, vector in vectors},
    )


def _relabelled(build: Build, model: Recommender) -> Recommender:
    """With today's labels, where another spelling of an action has become the usual one."""
    today = dict(build.query("SELECT text, action FROM action_labels ORDER BY orders, action"))
    current = set(today.values())
    actions = [a if a in current else today.get(a) or a for a in model.actions]
    return replace(model, actions=actions) if len(set(actions)) == len(actions) else model


def _data_start(history: History) -> datetime:
    windows = history.visits.windows
    return datetime.fromtimestamp(round((windows.at[windows.row] - 3600 * windows.age).min()), UTC)


def _parameters(model: Recommender) -> dict[str, object]:
    return {
        "actions": len(model.actions),
        "alarms": len(model.vocabulary),
        "visits": len(model.precedents.at),
        "horizon_days": model.horizon_hours / 24,
        "threshold": model.threshold,
    }


def _note(model: Recommender, algorithm: str) -> str | None:
    visits = len(model.precedents.at)
    doubts = {
        "Alarms did not tell the repairs apart, so they are ranked by frequency.": (
            algorithm == BASELINE and len(model.actions) > 1
        ),
        "Alarms did not tell visits from quiet days, so no repair is advised.": (
            model.threshold >= NEVER
        ),
        f"Only {visits} visits: its figures are rough.": visits < 100,
    }
    return " ".join(doubt for doubt, holds in doubts.items() if holds) or None
