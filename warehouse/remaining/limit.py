"""Learning how far a decline can be trusted, from how earlier ones ended."""

from datetime import UTC, datetime

import numpy as np

from udfs.remaining.limit import USUAL_FACTORS, Cases, LimitClock
from warehouse.build import Build
from warehouse.errors import NotEnoughData
from warehouse.forecast.assets import stage_teachers
from warehouse.models.trained import Duel, Incumbent, Metric, Trained

MAX_TAGS, MAX_ROWS = 200, 1_000_000


def train(build: Build, incumbent: Incumbent | None) -> Trained:
    if not stage_teachers(build):
        raise NotEnoughData("Needs `readings`.")
    tags = build.fetch(
        f"""WITH chosen AS (
                SELECT asset_id, tag, last_ts, greatest(interval_seconds, 3600) AS interval_seconds
                FROM tag_limits JOIN teachers USING (asset_id) WHERE role = 'condition'
                ORDER BY md5(asset_id || tag) LIMIT {MAX_TAGS}
            ), histories AS (
                SELECT asset_id, tag, interval_seconds,
                    list({{'epoch': epoch(ts), 'tci': tci::DOUBLE}}) AS history
                FROM condition_features JOIN chosen USING (asset_id, tag)
                WHERE tci IS NOT NULL AND ts <= build_as_of() AND epoch(ts) > epoch(last_ts)
                    - interval_seconds * {MAX_ROWS} / (SELECT count(*) FROM chosen)
                GROUP BY asset_id, tag, interval_seconds
            )
            SELECT dense_rank() OVER (ORDER BY asset_id) AS asset, asset_type,
                histories.interval_seconds, lookback_hours, renewals, history
            FROM histories JOIN teachers USING (asset_id) ORDER BY asset_id, tag"""
    )
    if not len(tags):
        model = LimitClock({}, {})
        return Trained(model.to_payload(), "trend", None, note=_note(model, []))
    max_hours = build.settings.condition.max_hours
    cases = Cases.draw(tags, build.settings.seed)
    model = LimitClock.fit(cases, cases.said <= max_hours)
    start = datetime.fromtimestamp(cases.epoch.min(), UTC) if len(cases.epoch) else None
    factors = {
        f"{place}_factors": {
            name: [round(factor, 3) if np.isfinite(factor) else None for factor in ends]
            for name, ends in by_type.items()
        }
        for place, by_type in vars(model).items()
    }
    metrics = _metrics(cases, max_hours)
    duel = _duel(cases, max_hours, incumbent) if incumbent else None
    return Trained(
        model.to_payload(), "trend", start, metrics, factors, _note(model, metrics), duel
    )


def _metrics(cases: Cases, max_hours: float) -> list[Metric]:
    """The trend learns nothing, so every case tests it; the last third tests the interval."""
    is_said = cases.said <= max_hours
    is_known = is_said & (cases.is_reached | (cases.took >= max_hours))
    if not is_known.any():
        return []
    took = cases.took[is_known].clip(max=max_hours)
    error, naive = (np.abs(took - said).mean() for said in (cases.said[is_known], max_hours))
    metrics = [Metric("mae_hours", error, "persistence", naive, subject="limit", n=len(took))]

    cut = np.quantile(cases.epoch[is_said], 2 / 3)
    earlier = LimitClock.fit(cases.known_at(cut), is_said & (cases.epoch < cut))
    is_late = is_said & (cases.epoch >= cut)
    for name in np.unique(cases.asset_type[is_late & is_known]):
        rows = is_late & (cases.asset_type == name)
        subject = f"limit, {name}" if name else "limit"
        share = earlier.coverage(cases, rows)
        metrics.append(Metric("coverage", share, "nominal", 0.8, subject=subject, n=rows.sum()))
    return metrics


def _duel(cases: Cases, max_hours: float, incumbent: Incumbent) -> Duel | None:
    """The challenger learns half of what the incumbent has not seen; both bound the rest."""
    is_said = cases.said <= max_hours
    is_new = is_said & (cases.epoch > incumbent.data_end.timestamp())
    if not is_new.any():
        return None
    cut = np.median(cases.epoch[is_new])
    challenger = LimitClock.fit(cases.known_at(cut), is_said & (cases.epoch < cut))
    own, theirs = (
        abs(clock.coverage(cases, is_said & (cases.epoch >= cut)) - 0.8)
        for clock in (challenger, LimitClock.from_payload(incumbent.payload))
    )
    return Duel("distance from 80% coverage", own, theirs)


def _note(model: LimitClock, metrics: list[Metric]) -> str:
    note = "The hours to the limit carry a steady decline on; a sudden one is not foreseen."
    if metrics and (metrics[0].value or 0) >= (metrics[0].baseline_value or 0):
        # Serving "never" instead would hide the fleet's first real decline.
        note += " Most declines here came to nothing, so the trend did no better than 'never'."
    if model.near:
        return note
    low, high = USUAL_FACTORS
    return f"{note} With too few past declines, the interval is an assumed {low:g}–{high:g} times."
