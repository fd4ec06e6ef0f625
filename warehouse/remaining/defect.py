"""Training the hours to a defect for each asset type that has failed often enough."""

from datetime import UTC, datetime

import numpy as np
import pyarrow as pa

from udfs.remaining import training
from udfs.remaining.defect import BASELINE, DefectClock, inputs_of
from udfs.remaining.training import FOLDS, Candidate
from udfs.remaining.trials import Rows, Trial
from warehouse.build import Build
from warehouse.errors import NotEnoughData
from warehouse.models.trained import Duel, Incumbent, Metric, Trained
from warehouse.remaining import lives

MIN_FAILURES, MAX_TYPES = 3, 8
MARGIN = 0.95
"""The tags are served only with a Brier score below this share of age's: less may be luck."""


def train(build: Build, incumbent: Incumbent | None) -> Trained:
    max_hours, seed = build.settings.condition.max_hours, build.settings.seed
    rival = DefectClock.from_payload(incumbent.payload).by_type if incumbent else {}
    since = incumbent.data_end.timestamp() if incumbent else -np.inf
    models, chosen, metrics, duels, starts = {}, {}, [], [], []
    for name, defects in lives.types_by_defects(build)[:MAX_TYPES]:
        if defects < MIN_FAILURES or len(failures := lives.stage_lives(build, name)) < MIN_FAILURES:
            continue
        by_asset = len({asset for asset, _ in failures}) >= FOLDS
        tags = lives.common_tags(build)
        table = lives.fetch_lives(build, tags, by_asset)
        rows, cut = _rows(table, tags), _cut([at for _, at in failures])
        learned, baseline = (
            training.fit(rows, t, len(failures), cut, max_hours, seed) for t in (tags, [])
        )
        served = learned if learned.across.brier() < MARGIN * baseline.across.brier() else baseline

        models[name] = served.model
        chosen[name] = {"method": served.model.method, "failures": len(failures)}
        starts.append(rows.epoch.min())
        subject = f"defect, {name}" if name else "defect"
        metrics += _metrics(served, baseline, subject, by_asset)
        if name in rival and (is_new := rows.epoch > since).any():
            # The challenger speaks through the networks that did not learn from the row's fold.
            inputs = _rows(table, rival[name].tags).inputs[is_new]
            theirs = Trial(rows[is_new], rival[name].log_hours(inputs), max_hours)
            duels.append((served.across[is_new].log_loss(), theirs.log_loss()))
    if not models:
        raise NotEnoughData(
            f"Needs {MIN_FAILURES} defects on assets of one type, with readings up to each."
        )
    # A type that the incumbent cannot serve at all outweighs a narrow loss on another.
    is_fair = bool(duels) and models.keys() <= rival.keys()
    return Trained(
        DefectClock(models).to_payload(),
        " and ".join(sorted({str(choice["method"]) for choice in chosen.values()}, reverse=True)),
        datetime.fromtimestamp(min(starts), UTC),
        metrics,
        {"by_asset_type": chosen},
        " ".join(
            f"{name or 'All assets'}: {choice['method']}, from {choice['failures']} failures."
            for name, choice in chosen.items()
        ),
        Duel("log loss", *np.mean(duels, axis=0)) if is_fair else None,
    )


def _rows(table: pa.Table, tags: list[str]) -> Rows:
    given = ("hours_since_defect", "hours_since_renewal", "features")
    since_defect, since_renewal, features = (table[name].combine_chunks() for name in given)
    labels = (table[name].to_numpy() for name in ("epoch", "hours", "is_defect", "weight", "fold"))
    return Rows(inputs_of(since_defect, since_renewal, features, tags), *labels)


def _cut(failures: list[float]) -> float | None:
    """A time with most failures before it and some after."""
    times = np.unique(failures)
    if len(times) < MIN_FAILURES:
        return None
    return float(times[min(int(0.7 * len(times)), len(times) - 2)])


def _metrics(served: Candidate, baseline: Candidate, subject: str, by_asset: bool) -> list[Metric]:
    metrics = []
    for split, own, naive in (
        ("unseen_assets" if by_asset else "unseen_lives", served.across, baseline.across),
        ("time", served.ahead, baseline.ahead),
    ):
        if own and naive:
            place = split, subject, len(own.rows.epoch)
            metrics += [
                Metric("rmse_hours", own.rmse(), BASELINE, naive.rmse(), *place),
                Metric("relative_brier", own.brier(), BASELINE, naive.brier(), *place),
                Metric("coverage", served.coverage(own), "nominal", 0.8, *place),
            ]
    return metrics
