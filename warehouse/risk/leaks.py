"""Finding register columns that all but give the answer away.

An export holds today's values. One that was changed after a defect, such as a condition score or a
status of "replaced", tells a past snapshot what came later. The backtest is then wonderful and the
forecast useless. Only the blatant cases can be told from honest risk factors.
"""

from dataclasses import replace

import numpy as np
from ibis import _
from sklearn.metrics import roc_auc_score

from udfs.calibration import logit
from udfs.risk.evidence import DEFECT, NO_DEFECT, NO_LEVEL
from warehouse.build import Build
from warehouse.risk import columns
from warehouse.risk.features import slot
from warehouse.risk.study import FEWEST_DEFECTIVE, Study
from warehouse.risk.weighing import Weighed, weigh

_TELLING_AUC = 0.93
_TELLING_SHARE = 0.9
_TELLING_ODDS = 50
"""Times the odds of other assets of the same type."""
_AFTERMATH = "(?i)replaced|repaired|failed|faulty|defective|damaged|broken|scrapped"


def without_leaks(build: Build, study: Study) -> tuple[Study, dict[str, str]]:
    """The study less the columns that leak, and what gave each away."""
    trusted = {*columns.FIXED, *columns.named(build, "keep", build.table("assets").columns), None}
    suspects = {k: f for k, f in study.features.items() if f.column not in trusted}
    if not suspects:
        return study, {}
    types = {k: f for k, f in study.features.items() if f.column == "asset_type"}
    examined = replace(study, features=types | suspects, levels=[])
    assets = study.cases.filter(_.is_last).select(
        "asset",
        "fold",
        "draw",
        *map(slot, examined.features),
        snapshot=0,
        outcome=_.has_defect.ifelse(NO_LEVEL, NO_DEFECT),
        is_test=False,
    )
    weighed = weigh(build, examined, assets)

    leaks: dict[str, str] = {}
    for place, feature in enumerate(suspects.values(), len(types)):
        if sign := _sign(weighed, place, has_types=bool(types)):
            leaks.setdefault(str(feature.column), sign)
    features = {k: f for k, f in study.features.items() if f.column not in leaks}
    return replace(study, features=features, left_out=study.left_out | leaks), leaks


def _sign(weighed: Weighed, feature: int, has_types: bool) -> str | None:
    evidence, (cases, labels) = weighed.evidence, weighed.training.labelled(DEFECT)
    if min(labels.sum(), (~labels).sum()) < FEWEST_DEFECTIVE:
        return None
    # In a mixed fleet, a column that only the troublesome type has is no leak.
    types = cases.bins[:, 0] if has_types else np.zeros(len(labels), int)
    usual = _means(types, labels, cases.weight)[types]

    auc = roc_auc_score(labels, evidence.cross_fitted(cases, feature))
    if auc >= _TELLING_AUC and auc > roc_auc_score(labels, usual) + 0.02:
        return f"by itself it tells which assets have had a defect (AUC {auc:.2f})"

    span = evidence.span(feature)
    n, events = evidence.n[span], evidence.events[span]
    expected = _means(cases.bins[:, feature], usual, cases.weight, len(n))
    rates = events / np.maximum(n, 1)
    odds = np.exp(logit((events + 0.5) / (n + 1)) - logit(expected))
    names = weighed.bins["bin"][span]
    is_certain = (rates >= _TELLING_SHARE) & (odds >= _TELLING_ODDS)
    is_aftermath = names.str.contains(_AFTERMATH).to_numpy() & (odds >= 3)
    for position in np.flatnonzero((is_certain | is_aftermath) & (events >= 5)):
        return (
            f"{events[position]:,} of the {n[position]:,} assets with "
            f'"{names[int(position)]}" have had a defect'
        )
    return None


def _means(groups: np.ndarray, values: np.ndarray, weights: np.ndarray, n: int = 0) -> np.ndarray:
    return np.bincount(groups, values * weights, n) / np.bincount(groups, weights, n).clip(1e-9)
