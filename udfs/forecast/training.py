"""Fitting every method, choosing one per asset type, and sizing the intervals."""

from dataclasses import replace

import numpy as np

from udfs.forecast import methods
from udfs.forecast.examples import Examples
from udfs.forecast.methods import DRIFT, LSTM, METHODS, PAPER, PERSISTENCE, RIDGE
from udfs.forecast.model import Forecaster

MIN_TO_LEARN, MIN_TO_CHOOSE = 300, 72
"""With fewer windows to learn from or to judge by, a method wins by luck."""
MIN_TO_CALIBRATE = 12
"""Fewer errors say nothing of an interval, which is then that of a random walk."""
_RANDOM_WALK_BAND = np.array([-1.28, 1.28])
PENALTY = 3000
LARGEST_MOVE = 6
"""In units of `Windows.change`, per ten hours. A spike that nothing foretold must not steer."""
MARGIN = 0.98
"""A method is served only with an RMSE below this share of persistence's: less may be luck."""


def rivals(wanted: str) -> list[int]:
    """The methods that the setting calls for, simplest first."""
    last = {"auto": [LSTM], "lstm": [LSTM], "paper": [PAPER]}.get(wanted, [])
    return [PERSISTENCE, DRIFT, RIDGE, *last]


def fit(
    examples: Examples,
    asset_types: list[str],
    horizons: np.ndarray,
    wanted: str,
    seed: int,
    usual_change: np.ndarray | None = None,
) -> Forecaster:
    """A forecaster that has every rival fitted, serves persistence and has no intervals yet."""
    groups = len(asset_types) + 1
    usual_change = examples.usual_change(groups) if usual_change is None else usual_change
    windows = examples.in_units_of(usual_change).windows
    moves = (examples.targets - windows.now[:, None]) / windows.change[:, None]
    largest = LARGEST_MOVE * np.maximum(horizons / 10, 1)
    moves = np.clip(moves, -largest, largest)
    inputs = methods.ridge_inputs(windows)
    ridge = np.stack(
        [_ridge(inputs[windows.group == g], moves[windows.group == g]) for g in range(groups)]
    )
    weights = {}
    if rivals(wanted)[-1] in (LSTM, PAPER) and (wanted != "auto" or len(moves) >= MIN_TO_LEARN):
        from udfs.forecast import networks
        from udfs.networks.training import reproducible, weights_of

        with reproducible(seed):
            if wanted == "paper":
                weights = weights_of(networks.fit_paper(windows, horizons))
            else:
                linear = methods.ridge_move(windows, ridge)
                sequence, facts = methods.lstm_inputs(windows, linear)
                weights = weights_of(networks.fit_corrector(sequence, facts, moves - linear))
    served = np.full(groups, PERSISTENCE)
    bands = np.zeros((groups, len(METHODS), len(horizons), 2))
    is_forced = wanted != "auto"
    return Forecaster(horizons, usual_change, ridge, served, bands, asset_types, is_forced, weights)


def refit(model: Forecaster, examples: Examples, seed: int) -> Forecaster:
    """The same choices and intervals, with the served methods learned from other examples."""
    method = model.served.max()
    if method == PAPER or not len(examples):  # the paper learns from the first three quarters only
        return model
    final = fit(
        examples, model.asset_types, model.horizons, METHODS[method], seed, model.usual_change
    )
    return replace(model, ridge=final.ridge, weights=final.weights)


def forecasts_by_method(
    model: Forecaster, held_back: Examples, wanted: str
) -> dict[int, np.ndarray]:
    fitted = [method for method in rivals(wanted) if method < LSTM or model.weights]
    return {method: model.by(method, held_back.windows) for method in fitted}


def choose(
    model: Forecaster,
    learned: Examples,
    held_back: Examples,
    forecasts: dict[int, np.ndarray],
    wanted: str,
) -> Forecaster:
    """Serve each type the method with the least squared error on its held-back windows.

    An error counts up to 1, so that one garbled reading does not decide.
    """
    if model.is_forced:
        return replace(model, served=np.full_like(model.served, METHODS.index(wanted)))
    served = model.served.copy()
    for group in range(len(model.asset_types)):
        rows = held_back.windows.group == group
        if rows.sum() >= MIN_TO_CHOOSE:
            has_learned = (learned.windows.group == group).sum() >= MIN_TO_LEARN
            errors = {
                method: np.mean((tci - held_back.targets)[rows].clip(-1, 1) ** 2)
                for method, tci in forecasts.items()
                if has_learned or method < RIDGE
            }
            errors[PERSISTENCE] *= MARGIN**2
            served[group] = min(errors, key=errors.__getitem__)
    return replace(model, served=served)


def calibrate(
    model: Forecaster, held_back: Examples, forecasts: dict[int, np.ndarray], rows: np.ndarray
) -> Forecaster:
    """Size each interval to leave a tenth of the errors of `rows` on either side."""
    bands, windows = model.bands.copy(), held_back.windows
    # An index that rests at 1 is forecast without error, and says nothing of one that moves.
    rows = rows & ~windows.is_resting
    if rows.sum() < MIN_TO_CALIBRATE:
        bands[:] = np.sqrt(model.horizons / 3)[:, None] * _RANDOM_WALK_BAND
        return replace(model, bands=bands)
    for method, tci in forecasts.items():
        errors = (held_back.targets - tci) / windows.change[:, None]
        for group in range(len(bands)):
            own = rows & (windows.group == group)
            low, high = np.quantile(
                errors[own if own.sum() >= MIN_TO_CHOOSE else rows], (0.1, 0.9), axis=0
            )
            bands[group, method] = np.column_stack([low.clip(max=-0.1), high.clip(min=0.1)])
    return replace(model, bands=bands)


def _ridge(inputs: np.ndarray, moves: np.ndarray) -> np.ndarray:
    return np.linalg.solve(inputs.T @ inputs + PENALTY * np.eye(inputs.shape[1]), inputs.T @ moves)
