"""The measures of a backtest."""

import numpy as np
from sklearn import metrics

from udfs.calibration import calibration_error

PERCENTS = np.arange(1, 101) / 100


def of_occurrence(probability: np.ndarray, labels: np.ndarray) -> dict[str, float]:
    """Those that still mean something at 2% positives. Both classes must be present."""
    found = gains(probability, labels)
    return {
        "average_precision": average_precision(probability, labels),
        "auc": metrics.roc_auc_score(labels, probability),
        "log_loss": log_losses(probability, labels).mean(),
        "calibration_error": calibration_error(probability, labels),
        "found_in_top_5_percent": found[4],
        "found_in_top_10_percent": found[9],
    }


def of_levels(probabilities: np.ndarray, levels: np.ndarray) -> dict[str, float]:
    likeliest = probabilities.argmax(axis=1)
    return {
        "macro_f1": metrics.f1_score(levels, likeliest, average="macro", labels=np.unique(levels)),
        "accuracy": (likeliest == levels).mean(),
        "log_loss": level_losses(probabilities, levels).mean(),
    }


def average_precision(probability: np.ndarray, labels: np.ndarray) -> float:
    return float(metrics.average_precision_score(labels, probability))


def gains(probability: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The share of events found at each percent inspected. Tied assets share their events."""
    _, tie, sizes = np.unique(-probability, return_inverse=True, return_counts=True)
    found = np.bincount(tie, labels).cumsum() / labels.sum()
    return np.interp(PERCENTS, [0, *sizes.cumsum() / len(labels)], [0, *found])


def log_losses(probability: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return -np.log(np.maximum(np.where(labels, probability, 1 - probability), 1e-12))


def level_losses(probabilities: np.ndarray, levels: np.ndarray) -> np.ndarray:
    return -np.log(np.maximum(probabilities[np.arange(len(levels)), levels], 1e-12))


def lead(losses: np.ndarray, rival_losses: np.ndarray) -> float:
    """By how many standard errors `losses` are lower than the rival's on the same cases."""
    saved = rival_losses - losses
    return float(saved.sum() / max(saved.std() * np.sqrt(len(saved)), 1e-9)) if len(saved) else 0.0
