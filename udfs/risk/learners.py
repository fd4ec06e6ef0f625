"""The learners. Each fits a library's model, which `compact` turns into arrays for scoring."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xgboost
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.utils.class_weight import compute_sample_weight
from threadpoolctl import ThreadpoolController

from udfs.risk.classifier import Scorer
from udfs.risk.network import Network
from udfs.trees.convert import from_sklearn, from_xgboost

_BOOSTING_SIZES = ((5000, 5, 150), (2000, 4, 100), (150, 3, 80), (0, 2, 50))
"""From this many cases of the rarer class: the depth of the trees, and their number."""
_LIBRARIES = ThreadpoolController()


@contextmanager
def one_thread_each() -> Iterator[None]:
    """Fits run side by side. On matrices this small, BLAS's own threads cost ten times the work."""
    ignoring = warnings.catch_warnings(action="ignore", category=ConvergenceWarning)
    with _LIBRARIES.limit(limits=1, user_api="blas"), ignoring:
        yield


@dataclass(frozen=True)
class Task:
    rows: np.ndarray
    labels: np.ndarray
    is_woe: tuple[bool, ...]
    """Per column."""
    seed: int
    forest_size: tuple[int, int]
    """The trees of the paper's forest, and the columns that it tries at a split."""
    weights: np.ndarray | None = None

    def balanced(self, balancing: str) -> "Task":
        if balancing == "weights":
            return replace(self, weights=compute_sample_weight("balanced", self.labels))
        if balancing == "smote":
            from imblearn.over_sampling import SMOTE

            neighbours = min(5, int(np.bincount(self.labels).min()) - 1)
            smote = SMOTE(k_neighbors=neighbours, random_state=self.seed)
            rows, labels = smote.fit_resample(self.rows, self.labels)
            snapped = np.column_stack(list(map(_nearest, rows.T, self.rows.T)))
            return replace(self, rows=snapped, labels=labels)
        return self


def _nearest(made: np.ndarray, real: np.ndarray) -> np.ndarray:
    """SMOTE's values, moved to the nearest that a real case has.

    A column has a few values per fold. Trees would learn that anything between them is a made-up
    defect, and the WOE of all folds, which scoring uses, lies just there.
    """
    values = np.unique(real)
    return values[np.searchsorted((values[:-1] + values[1:]) / 2, made)]


def linear(task: Task) -> Pipeline:
    # WOE is already in log odds, so it is not scaled: a weak feature stays weak.
    return _fit(task, StandardScaler(with_std=False), LogisticRegression(C=0.05, max_iter=200))


def svm(task: Task) -> Pipeline:
    """An RBF kernel on a fixed number of centres, so that time grows with the rows only."""
    gamma = 0.5 / max(float(task.rows.var(axis=0).sum()), 1e-6)
    kernel = Nystroem(gamma=gamma, n_components=min(128, len(task.rows)), random_state=task.seed)
    return _fit(task, StandardScaler(with_std=False), kernel, LinearSVC(dual=False, tol=1e-3))


def mlp(task: Task) -> Pipeline:
    # About 1,500 steps, however many rows there are.
    epochs = int(np.clip(1500 * 200 // len(task.rows), 4, 60))
    network = MLPClassifier((32,), alpha=0.1, learning_rate_init=0.003, max_iter=epochs)
    return _fit(task, StandardScaler(with_std=False), network.set_params(random_state=task.seed))


def boosting(task: Task) -> xgboost.Booster:
    events = np.bincount(task.labels).min()
    depth, rounds = next(size for fewest, *size in _BOOSTING_SIZES if events >= fewest)
    parameters = {
        "objective": "binary:logistic",
        "max_depth": depth,
        "eta": 0.08,
        "min_child_weight": 2,
        "reg_lambda": 8,
        "colsample_bynode": 0.4,
        # More evidence of risk never lowers the score.
        "monotone_constraints": tuple(map(int, task.is_woe)),
    }
    return _grow(task, parameters, rounds)


def forest(task: Task) -> xgboost.Booster:
    """A random forest in XGBoost's forest mode. Squared error on 0 and 1 is Gini impurity."""
    parameters = {
        "num_parallel_tree": 60,
        "max_depth": 8,
        "eta": 1,
        "min_child_weight": 15,
        "reg_lambda": 0,
        "subsample": 0.63,
        "colsample_bynode": 0.3,
    }
    return _grow(task, parameters, 1)


def paper_forest(task: Task) -> RandomForestClassifier:
    """Fully grown trees."""
    trees, tried = task.forest_size
    model = RandomForestClassifier(
        trees, max_features=min(tried, task.rows.shape[1]), random_state=task.seed, n_jobs=-1
    )
    return model.fit(task.rows, task.labels, sample_weight=task.weights)


@dataclass(frozen=True)
class Learner:
    fit: Callable[[Task], Any]
    is_trees: bool
    seconds: float
    """Its cost per million cells of the training matrix, on one core."""


LEARNERS = {
    "linear": Learner(linear, False, 0.1),
    "xgboost": Learner(boosting, True, 0.5),
    "forest": Learner(forest, True, 0.8),
    "svm": Learner(svm, False, 0.8),
    "mlp": Learner(mlp, False, 0.8),
    "paper_forest": Learner(paper_forest, True, 25),
}


def compact(model: Any) -> Scorer:
    if isinstance(model, xgboost.Booster):
        return from_xgboost(model)
    if isinstance(model, RandomForestClassifier):
        return from_sklearn(model)
    mean, last = model[0].mean_, model[-1]
    if isinstance(last, MLPClassifier):
        (hidden, output), (hidden_bias, intercept) = last.coefs_, last.intercepts_
        return Network(mean, output[:, 0], float(intercept[0]), hidden, hidden_bias)
    output, intercept = last.coef_[0], float(last.intercept_[0])
    if isinstance(kernel := model[1], Nystroem):
        output = kernel.normalization_.T @ output
        return Network(mean, output, intercept, kernel.components_.T, gamma=kernel.gamma)
    return Network(mean, output, intercept)


def _fit(task: Task, *steps: Any) -> Pipeline:
    pipeline = Pipeline([(f"step{number}", step) for number, step in enumerate(steps)])
    weights = {f"{pipeline.steps[-1][0]}__sample_weight": task.weights}
    return pipeline.fit(task.rows.astype(float), task.labels, **weights)


def _grow(task: Task, parameters: dict[str, Any], rounds: int) -> xgboost.Booster:
    shared: dict[str, Any] = {"max_bin": 64, "nthread": 1}
    data = xgboost.QuantileDMatrix(task.rows, task.labels, weight=task.weights, **shared)
    return xgboost.train(parameters | shared | {"seed": task.seed}, data, rounds)
