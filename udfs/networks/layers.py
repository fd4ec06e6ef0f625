"""Forward passes of torch's layers over the arrays of `training.weights_of`."""

from collections.abc import Mapping

import numpy as np

Weights = Mapping[str, np.ndarray]


def linear(weights: Weights, name: str, inputs: np.ndarray) -> np.ndarray:
    """The `torch.nn.Linear` that the network holds as `name`."""
    return inputs @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]


def lstm(weights: Weights, name: str, inputs: np.ndarray, suffix: str = "l0") -> np.ndarray:
    """One layer and direction of a `torch.nn.LSTM`: (rows, steps, inputs) to (rows, steps, units).

    `suffix` is torch's: `l1` is the second layer, and `l0_reverse` takes the steps newest first.
    """
    recurrent = weights[f"{name}.weight_hh_{suffix}"].T
    bias = weights[f"{name}.bias_ih_{suffix}"] + weights[f"{name}.bias_hh_{suffix}"]
    rows, steps, units = *inputs.shape[:2], len(recurrent)
    hidden = cell = np.zeros((rows, units), inputs.dtype)
    states = np.empty((rows, steps, units), inputs.dtype)
    for step in range(steps):
        gates = inputs[:, step] @ weights[f"{name}.weight_ih_{suffix}"].T + hidden @ recurrent
        admit, keep, candidate, emit = np.split(gates + bias, 4, axis=1)
        cell = sigmoid(keep) * cell + sigmoid(admit) * np.tanh(candidate)
        states[:, step] = hidden = sigmoid(emit) * np.tanh(cell)
    return states


def sigmoid(values: np.ndarray) -> np.ndarray:
    """By way of tanh: several times faster than `calibration.sigmoid`, less exact in the tails."""
    return 0.5 + 0.5 * np.tanh(0.5 * values)
