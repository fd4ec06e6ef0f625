"""The measures of a backtest."""

import numpy as np
from scipy.stats import rankdata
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
    decisions = of_decisions(probabilities.argmax(axis=1), levels)
    return {
        "macro_f1": decisions["f1"],
        "accuracy": decisions["accuracy"],
        "log_loss": level_losses(probabilities, levels).mean(),
    }


def of_decisions(said: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    """The paper's four. Of levels, each is the mean over the levels that occurred."""
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        truth,
        said,
        average="macro",
        labels=[True] if truth.dtype == bool else np.unique(truth),
        zero_division=0,
    )
    return {"accuracy": (said == truth).mean(), "precision": precision, "recall": recall, "f1": f1}


def average_precision(probability: np.ndarray, labels: np.ndarray) -> float:
    return float(metrics.average_precision_score(labels, probability))


def places(probability: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Per event: the share of the cases that are inspected before it is found."""
    return rankdata(-probability)[labels] / len(labels)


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
