"""Training the forecaster: a backtest on the last quarter, then a fit on everything."""

from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa

from udfs.forecast import training
from udfs.forecast.examples import Examples
from udfs.forecast.histories import HOUR
from udfs.forecast.methods import METHODS, PERSISTENCE
from udfs.forecast.model import Forecaster, group_of
from warehouse.build import Build
from warehouse.errors import NotEnoughData
from warehouse.forecast import backtest
from warehouse.forecast.assets import stage_teachers
from warehouse.index.backtest import health_learned_before
from warehouse.models.trained import Duel, Incumbent, Trained

MAX_ROWS = 1_000_000
MIN_WINDOWS = training.MIN_TO_CALIBRATE


def train(build: Build, incumbent: Incumbent | None) -> Trained:
    settings, seed = build.settings.condition, build.settings.seed
    horizons, wanted = np.unique(np.array(settings.horizons_hours, float)), settings.forecaster
    if not stage_teachers(build):
        raise NotEnoughData("Needs `readings`.")
    types = [name for (name,) in build.query("SELECT DISTINCT asset_type FROM teachers ORDER BY 1")]
    examples = _examples(build, "FROM asset_health", types, horizons)
    if examples is None or len(examples) < MIN_WINDOWS:
        raise NotEnoughData(
            f"Needs an index in {MIN_WINDOWS} different hours, each followed by "
            f"{horizons[-1]:g} h without a gap or repair."
        )

    cut = float(np.quantile(examples.windows.epoch, 0.75))
    _, health = health_learned_before(build, datetime.fromtimestamp(cut, UTC))
    tested = _examples(build, build.to_sql(health), types, horizons)
    if not tested:
        return _without_backtest(examples, types, horizons)
    is_unseen = backtest.unseen(tested)
    learned = tested[(tested.windows.epoch + horizons[-1] * HOUR <= cut) & ~is_unseen]
    is_late = tested.windows.epoch >= cut
    if len(learned) < training.MIN_TO_CHOOSE or is_late.sum() < MIN_WINDOWS:
        return _without_backtest(examples, types, horizons)
    trial = training.fit(learned, types, horizons, wanted, seed)
    held_back = tested[is_late].in_units_of(trial.usual_change)
    forecasts = training.forecasts_by_method(trial, held_back, wanted)
    trial = training.choose(trial, learned, held_back, forecasts, wanted)
    result = backtest.Backtest.run(trial, held_back, forecasts, is_unseen[is_late])

    model = training.calibrate(trial, held_back, forecasts, np.full(len(held_back), True))
    methods = {name: METHODS[m] for name, m in zip(types, model.served, strict=False)}
    return Trained(
        training.refit(model, examples, seed).to_payload(),
        " and ".join(name for name in reversed(METHODS) if name in methods.values()),
        _start(examples),
        result.metrics(),
        {"method_by_asset_type": methods, "windows": len(examples)},
        result.note(),
        _duel(model, examples, incumbent, seed) if incumbent else None,
    )


def _duel(model: Forecaster, examples: Examples, incumbent: Incumbent, seed: int) -> Duel | None:
    """The challenger learns half of what the incumbent has not seen; both forecast the rest."""
    epoch = examples.windows.epoch
    is_new = epoch > incumbent.data_end.timestamp()
    if is_new.sum() < MIN_WINDOWS:
        return None
    cut = np.median(epoch[is_new])
    challenger = training.refit(model, examples[epoch + model.horizons[-1] * HOUR <= cut], seed)
    recent = examples[epoch >= cut]

    def rmse(rival: Forecaster) -> float:
        group = group_of(pa.array(model.asset_types), rival.asset_types)[recent.windows.group]
        windows = replace(recent.windows, group=group, usual_change=rival.usual_change[group])
        return float(np.sqrt(np.mean((rival.forecast(windows)[1] - recent.targets) ** 2)))

    return Duel("RMSE", rmse(challenger), rmse(Forecaster.from_payload(incumbent.payload)))


def _examples(build: Build, health: str, types: list[str], horizons: np.ndarray) -> Examples | None:
    """From the newest `MAX_ROWS` of the teachers' index."""
    assets = build.fetch(
        f"""WITH steps AS (
                SELECT asset_id, epoch(max(ts)) AS epoch, arg_max(tci, ts) AS tci
                FROM ({health}) JOIN teachers USING (asset_id)
                WHERE tci IS NOT NULL AND ts <= last_ts AND epoch(ts) > epoch(last_ts)
                    - step_seconds * {MAX_ROWS} / (SELECT count(*) FROM teachers)
                GROUP BY asset_id, ceil(epoch(ts) / step_seconds)
            ), histories AS (
                SELECT asset_id, list({{'epoch': epoch, 'tci': tci}}) AS history
                FROM steps GROUP BY asset_id
            )
            SELECT asset_type, step_seconds AS interval_seconds, gap_seconds, renewals, history
            FROM histories JOIN teachers USING (asset_id) ORDER BY asset_id"""
    )
    return Examples.draw(assets, types, horizons, build.settings.seed) if len(assets) else None


def _without_backtest(examples: Examples, types: list[str], horizons: np.ndarray) -> Trained:
    """Persistence and drift learn nothing, so every window may size their intervals."""
    model = training.fit(examples, types, horizons, "persistence", 0)
    model = replace(model, is_forced=False)
    examples = examples.in_units_of(model.usual_change)
    forecasts = training.forecasts_by_method(model, examples, "persistence")
    model = training.calibrate(model, examples, forecasts, np.full(len(examples), True))
    note = (
        f"Only {len(examples)} windows, too few to learn from or to test the interval. "
        "Build with --retrain once there are a few weeks of readings."
    )
    return Trained(model.to_payload(), METHODS[PERSISTENCE], _start(examples), note=note)


def _start(examples: Examples) -> datetime:
    return datetime.fromtimestamp(examples.windows.epoch.min(), UTC)
