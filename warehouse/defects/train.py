"""Training the defect model: for each kind of asset, a contest per defect type that it has had."""

from dataclasses import dataclass, field, replace

import numpy as np

from udfs.defects import contest
from udfs.defects.backtest import cuts
from udfs.defects.events import Policy
from udfs.defects.examples import HOUR, Examples, label
from udfs.defects.kinds import Kind, group, match
from udfs.defects.learners import STRENGTHS, TREES, Plan, log_loss
from udfs.defects.model import DefectModel, KindModel, flatten
from udfs.features import cube
from warehouse.build import Build
from warehouse.defects import kinds
from warehouse.defects.report import Report
from warehouse.defects.sample import Sample, draw, inputs_learned_before, limits_learned_until
from warehouse.errors import NotEnoughData
from warehouse.models.trained import Duel, Incumbent, Trained

_SECONDS_PER_CANDIDATE = 0.8
"""What one tree candidate takes over all folds of one defect type, on an ordinary core."""


def train(build: Build, incumbent: Incumbent | None) -> Trained:
    assets, setting = kinds.signatures(build), build.settings.condition.defect_model
    model, report = DefectModel(group(list(assets)), {}), Report(build.as_of)
    rematch = incumbent and Rematch(
        DefectModel.from_payload(incumbent.payload), incumbent.data_end.timestamp()
    )
    logged = build.query("SELECT DISTINCT asset_id FROM defects WHERE ts <= build_as_of()")
    defective = {asset_id for (asset_id,) in logged}
    members = kinds.members(assets, model.kinds)
    members = {number: ids for number, ids in members.items() if defective.intersection(ids)}
    for number, asset_ids in members.items():
        kind = model.kinds[number]
        sample = draw(build, asset_ids, len(kind.tags))
        by_type = _examples(sample) if sample else {}
        if not sample or not by_type:
            continue
        tested = [examples for examples in by_type.values() if cuts(examples)]
        earlier, test_from = _unleaked(build, sample, tested)
        plan = _plan(build, len(tested) * len(members))
        trial = replace(plan, test_from=test_from)
        model.models[number] = KindModel(sample.tags, sample.fewest_tags, sample.lead / HOUR)
        for defect_type, examples in by_type.items():
            build.progress(f"{defect_type}, from {len(examples.events)} defects")
            result = contest.hold(examples, sample.inputs, earlier, trial, setting)
            unseen = contest.on_unseen_assets(result.entrant, examples, earlier, trial)
            model.models[number].scorers[defect_type] = result.scorer
            subject = defect_type if len(members) == 1 else f"{defect_type} ({_name(kind, sample)})"
            report.add(subject, number, defect_type, sample, examples, result, unseen)
            if rematch:
                rematch.play(kind, defect_type, sample, examples, plan, setting)
    if not model.models:
        raise NotEnoughData(
            "Needs a defect with readings from the hours before it, and some from healthy times."
        )
    return report.trained(model.to_payload(), rematch.duel() if rematch else None)


@dataclass
class Rematch:
    """The incumbent against the new recipe, on the later half of the data that came since."""

    incumbent: DefectModel
    since: float
    losses: list[tuple[float, float, float]] = field(default_factory=list)
    """The challenger's, the incumbent's, and the asset-years behind them."""
    is_fair: bool = True

    def play(
        self, kind: Kind, name: str, sample: Sample, examples: Examples, plan: Plan, setting: str
    ) -> None:
        number = match(kind, self.incumbent.kinds)
        old = None if number is None else self.incumbent.models.get(number)
        if old is None or name not in old.scorers or round(old.lead_hours * HOUR) != sample.lead:
            self.is_fair = False  # it answers a question that the incumbent cannot
            return
        middle = (self.since + examples.ts.max()) / 2
        # Without a defect to foresee, the contest would go to whichever says less.
        news = np.sort(sample.defects.ts[examples.between(self.since, np.inf).events])
        if len(news):
            middle = min(middle, news[len(news) // 2] - sample.lead)
        known, held = examples.known_at(middle), examples.between(max(middle, self.since), np.inf)
        if len(held) and _is_learnable(known):
            new = contest.hold(known, sample.inputs, sample.inputs, plan, setting).scorer
            old_inputs = flatten(cube(sample.features.take(held.row), old.tags))
            loss = log_loss(held, new.probability(sample.inputs[held.row]))
            old_loss = log_loss(held, old.scorers[name].probability(old_inputs))
            self.losses.append((loss, old_loss, held.years))

    def duel(self) -> Duel | None:
        if not self.is_fair or not self.losses:
            return None
        new, old, years = np.array(self.losses).T
        return Duel("log loss", float(new @ years / years.sum()), float(old @ years / years.sum()))


def _examples(sample: Sample) -> dict[str, Examples]:
    types = sorted(set(sample.defects.type[sample.defects.weight > 0]))
    labelled = {name: label(sample.hours, sample.defects, name, sample.lead) for name in types}
    return {name: examples for name, examples in labelled.items() if _is_learnable(examples)}


def _is_learnable(examples: Examples) -> bool:
    return len(examples.events) > 0 and not examples.is_positive.all()


def _unleaked(build: Build, sample: Sample, tested: list[Examples]) -> tuple[np.ndarray, float]:
    """Inputs, and a time to test from, such that the index has learned nothing of the test period.

    Starting after the limits were learned is free. Where that costs over a third of the defects
    to test, the index is computed again with earlier limits.
    """
    learned_until = limits_learned_until(build)
    if all(
        3 * contest.count_tested(examples, learned_until) >= 2 * contest.count_tested(examples)
        for examples in tested
    ):
        return sample.inputs, learned_until
    cutoff = min(cuts(examples)[1] for examples in tested)
    return inputs_learned_before(build, sample, cutoff), cutoff


def _plan(build: Build, contests: int) -> Plan:
    settings = build.settings.condition
    count = max(1, int(settings.tuning_seconds / _SECONDS_PER_CANDIDATE / max(1, contests)))
    trees = [tree for tree in TREES if tree["method"] == settings.defect_model] or TREES
    policy = Policy(settings.quiet_hours * HOUR, settings.false_warnings_per_year)
    return Plan(policy, build.settings.seed, STRENGTHS[: count + 1], trees[:count])


def _name(kind: Kind, sample: Sample) -> str:
    return kind.asset_type or f"assets like {sample.asset_ids[0]}"
