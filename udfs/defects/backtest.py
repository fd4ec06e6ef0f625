"""Replaying history: each period is scored by a model that knew only what came before it."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from udfs.calibration import calibration_error
from udfs.defects.events import Outcome, judge
from udfs.defects.examples import Examples
from udfs.defects.learners import Learner, log_loss

_SHARES = np.array([0.3, 0.5, 0.67, 0.83])
"""Of the defects that lie before each cut."""


@dataclass(frozen=True)
class Replay:
    examples: Examples
    probability: np.ndarray
    is_warning: np.ndarray
    outcome: Outcome

    @property
    def loss(self) -> float:
        return log_loss(self.examples, self.probability)

    @property
    def false_rate(self) -> float:
        return self.outcome.false_warnings / self.examples.years

    def peaks(self) -> np.ndarray:
        """The highest probability in the lead time of each event."""
        examples, peaks = self.examples, np.zeros(len(self.examples.defects.ts))
        is_positive = examples.is_positive
        np.maximum.at(peaks, examples.defect[is_positive], self.probability[is_positive])
        return peaks[examples.events]

    def metrics(self) -> dict[str, float]:
        from sklearn.metrics import average_precision_score

        labels, weights = self.examples.is_positive, self.examples.weight
        hours = self.outcome.warning_hours
        return {
            "share_of_defects_warned": float(np.isfinite(hours).mean()),
            "median_warning_hours": float(np.median(np.nan_to_num(hours))),
            "false_warnings_per_asset_year": self.false_rate,
            "share_of_time_warned": float(np.average(self.is_warning, weights=weights)),
            "log_loss": self.loss,
            "average_precision": average_precision_score(
                labels, self.probability, sample_weight=weights
            ),
            "calibration_error": calibration_error(self.probability, labels, weights),
        }


def cuts(examples: Examples) -> list[float]:
    """Where the folds begin. The first fold only tunes, and the later ones test.

    Each cut comes one lead time after a defect, so the defect is learned from despite the gap.
    There are none if no defect would be left to test.
    """
    times = np.sort(examples.defects.ts[examples.events])
    if len(times) < 3 or examples.is_positive.all():
        return []
    earliest, found = examples.ts[~examples.is_positive].min() + 1, []
    for wanted in times[np.floor(_SHARES * len(times) + 0.5).astype(int) - 1]:
        # The whole lead time of a defect must lie between this cut and each of its neighbours.
        fitting = times[(times >= max(wanted, earliest)) & (times <= times[-1] - 2 * examples.lead)]
        if len(fitting):
            found.append(float(fitting[0] + examples.lead))
            earliest = fitting[0] + 2 * examples.lead
    return found if len(found) > 1 else []


def replay(
    learner: Learner, taught: Examples, tested: Examples, inputs: np.ndarray, quiet: float
) -> Replay:
    """Learn from `taught` fold by fold, and score the hours of `tested` that come after."""
    edges = cuts(taught)
    probability, is_warning = np.zeros(len(inputs)), np.zeros(len(inputs), bool)
    tested = tested.between(edges[1], np.inf)
    for start, end in pairwise([*edges, np.inf]):
        scorer = learner(taught.known_at(start), inputs, taught.between(start, end))
        rows = tested.between(start, end).row
        probability[rows] = scorer.probability(inputs[rows])
        is_warning[rows] = scorer.warns(probability[rows])
    outcome = judge(tested, is_warning[tested.row], quiet)
    return Replay(tested, probability[tested.row], is_warning[tested.row], outcome)


def split_assets(examples: Examples) -> tuple[Examples, Examples]:
    """Two thirds of the assets to learn from, and the rest to test."""
    defective = np.unique(examples.defects.asset[examples.events])
    others = np.setdiff1d(examples.asset, defective)
    is_held = np.isin(examples.asset, [*defective[1::3], *others[1::3]])
    return examples.take(~is_held), examples.take(is_held)
