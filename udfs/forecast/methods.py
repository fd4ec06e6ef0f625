"""The ways to forecast. Each gives the index at every horizon, for every window."""

import numpy as np

from udfs.forecast.windows import STEPS, Windows
from udfs.networks import layers

METHODS = ("persistence", "drift", "ridge", "lstm", "paper")
PERSISTENCE, DRIFT, RIDGE, LSTM, PAPER = range(len(METHODS))
PATCH = 12
"""Hours that the LSTM takes in at a time: a week in 14 steps trains far faster than in 168."""


def persistence(windows: Windows, horizons: np.ndarray) -> np.ndarray:
    return np.repeat(windows.now[:, None], len(horizons), axis=1)


def drift(windows: Windows, horizons: np.ndarray) -> np.ndarray:
    """The slope over eight hours, or three slower intervals, carried on.

    It is the median of the last five such slopes, which one wild reading does not move.
    """
    lag = np.round(3 * windows.interval_hours).clip(8, STEPS - 5).astype(int)[:, None]
    before = np.take_along_axis(windows.steps, np.arange(STEPS - 5, STEPS) - lag, axis=1)
    slope = np.median((windows.steps[:, -5:] - before) / lag, axis=1)
    return windows.now[:, None] + np.nan_to_num(slope)[:, None] * horizons


def ridge_inputs(windows: Windows) -> np.ndarray:
    """The last day in full, and the week as its daily means and its mean day."""
    damped = 2 * np.arcsinh(windows.shape / 2)  # so that a spike does not carry the forecast
    days = damped.reshape(len(damped), -1, 24)
    levels = days.mean(axis=2, keepdims=True)
    week = np.hstack([levels[..., 0], (days - levels).mean(axis=1)])
    # A larger input is penalised less, and these are less noisy than a single hour.
    return np.hstack([damped[:, -26:], 2 * week, 3 * windows.time_of_day])


def ridge_move(windows: Windows, coefficients: np.ndarray) -> np.ndarray:
    """The linear forecast of each asset type, as a move from now in units of `change`."""
    inputs, move = ridge_inputs(windows), np.empty((len(windows.now), coefficients.shape[2]))
    for group in np.unique(windows.group):
        rows = windows.group == group
        move[rows] = inputs[rows] @ coefficients[group]
    return move


def lstm_inputs(windows: Windows, move: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sequence for the LSTM, and what its head is told besides."""
    patches = np.arcsinh(windows.shape).reshape(len(move), -1, PATCH)
    known = windows.is_known.reshape(patches.shape).mean(axis=2, keepdims=True)
    # The index stops at 1, so the room above it shapes what can happen.
    headroom = np.tanh((1 - windows.now) / windows.change / 2)
    unrest = np.tanh(np.log(windows.change / windows.usual_change))
    facts = np.column_stack([np.arcsinh(move), windows.time_of_day, headroom, unrest])
    return np.concatenate([patches, known], axis=2), facts


def lstm_correction(weights: layers.Weights, sequence: np.ndarray, facts: np.ndarray) -> np.ndarray:
    state = np.hstack([layers.lstm(weights, "lstm", sequence)[:, -1], facts])
    return layers.linear(weights, "head", np.tanh(layers.linear(weights, "mix", state)))


def paper_inputs(windows: Windows) -> np.ndarray:
    return (windows.now[:, None] + windows.shape * windows.change[:, None])[..., None]


def paper(weights: layers.Weights, windows: Windows) -> np.ndarray:
    """Two LSTM layers on the index itself, an hour at a time."""

    def forward(inputs: np.ndarray) -> np.ndarray:
        states = layers.lstm(weights, "lstm", layers.lstm(weights, "lstm", inputs), "l1")
        return layers.linear(weights, "head", states[:, -1])

    centre, unit = weights["scale"]
    inputs = ((paper_inputs(windows) - centre) / unit).astype(np.float32)
    parts = np.array_split(inputs, len(inputs) // 256 + 1)
    return centre + unit * np.vstack([forward(part) for part in parts])
