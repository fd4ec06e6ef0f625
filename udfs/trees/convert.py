"""From a model of XGBoost or scikit-learn to a `Forest` that predicts the same."""

import json
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from udfs.trees.forest import Forest, Link
from udfs.trees.kernel import LARGEST

_LINKS: dict[str, Link] = {
    "binary:logistic": "logistic",
    "reg:logistic": "logistic",
    "multi:softprob": "softmax",
    "multi:softmax": "softmax",
    "reg:squarederror": "identity",
    "reg:absoluteerror": "identity",
    "reg:pseudohubererror": "identity",
    "reg:quantileerror": "identity",
    "count:poisson": "exp",
    "reg:gamma": "exp",
    "reg:tweedie": "exp",
    "survival:aft": "exp",
}


class _Tree(NamedTuple):
    """One array entry per node, in the library's order. A leaf's children are -1."""

    feature: np.ndarray
    threshold: np.ndarray
    """float32; a greater value goes right."""
    left: np.ndarray
    right: np.ndarray
    is_missing_left: np.ndarray
    value: np.ndarray
    """Nodes by outputs. Only the leaves' are read."""
    weight: np.ndarray


def from_xgboost(model: Any) -> Forest:
    """A `Booster` with all its trees, or an estimator up to its best iteration.

    Boosted or in forest mode. Categorical splits and vector leaves are refused.
    """
    booster = model.get_booster() if hasattr(model, "get_booster") else model
    if booster is not model and booster.attr("best_iteration"):
        booster = booster[: booster.best_iteration + 1]
    learner = json.loads(booster.save_raw("json"))["learner"]
    objective, grower = learner["objective"]["name"], learner["gradient_booster"]
    if objective not in _LINKS or grower["name"] != "gbtree":
        raise ValueError(f"Cannot score XGBoost's {grower['name']} with {objective}.")
    # How base_score is stored varies by objective and release, so read it off one prediction.
    probe = np.zeros((1, booster.num_features()), np.float32)
    margin = booster.inplace_predict(probe, predict_type="margin", validate_features=False).ravel()
    trees = [_xgboost_tree(tree) for tree in grower["model"]["trees"]]
    outputs = grower["model"]["tree_info"]
    forest = _flatten(trees, outputs, len(margin), probe.shape[1], _LINKS[objective])
    return replace(forest, base=margin - forest.margin(probe).ravel())


def from_sklearn(model: Any) -> Forest:
    """A random forest, extra trees or one decision tree.

    A classifier gives `predict_proba`; of two classes, only the second one's column.
    """
    grown = [estimator.tree_ for estimator in getattr(model, "estimators_", [model])]
    columns = slice(1, 2) if getattr(model, "n_classes_", None) == 2 else slice(None)
    trees = [
        _Tree(
            tree.feature,
            _round_down(tree.threshold),
            tree.children_left,
            tree.children_right,
            tree.missing_go_to_left.astype(bool),
            tree.value.reshape(tree.node_count, -1)[:, columns] / len(grown),
            tree.weighted_n_node_samples,
        )
        for tree in grown
    ]
    n_outputs = trees[0].value.shape[1]
    return _flatten(trees, [0] * len(trees), n_outputs, model.n_features_in_, "identity")


def _xgboost_tree(tree: dict[str, Any]) -> _Tree:
    if tree["categories_nodes"] or int(tree["tree_param"]["size_leaf_vector"]) > 1:
        raise ValueError("Cannot score XGBoost's categorical splits or vector leaves.")
    conditions = np.array(tree["split_conditions"], np.float32)
    return _Tree(
        np.array(tree["split_indices"]),
        np.nextafter(conditions, np.float32(-np.inf)),  # XGBoost sends an equal value right
        np.array(tree["left_children"]),
        np.array(tree["right_children"]),
        np.array(tree["default_left"], bool),
        conditions[:, None].astype(float),
        np.array(tree["sum_hessian"]),
    )


def _round_down(thresholds: np.ndarray) -> np.ndarray:
    """scikit-learn compares float32 values with float64 thresholds; these part them alike."""
    nearest = np.minimum(thresholds, LARGEST).astype(np.float32)
    return np.where(nearest > thresholds, np.nextafter(nearest, np.float32(-np.inf)), nearest)


def _flatten(
    trees: list[_Tree], outputs: list[int], n_outputs: int, n_features: int, link: Link
) -> Forest:
    """Renumber the nodes level by level, which puts the roots first and siblings side by side."""
    sizes = [len(tree.left) for tree in trees]
    nodes = _Tree(*(np.concatenate(arrays) for arrays in zip(*trees, strict=True)))
    owner = np.repeat(np.arange(len(trees)), sizes)
    roots = np.cumsum([0, *sizes[:-1]])
    is_split = nodes.left >= 0
    children = np.column_stack([nodes.left, nodes.right]) + roots[owner, None]

    levels, depth = [roots], np.zeros(len(trees), np.int64)
    while len(splits := levels[-1][is_split[levels[-1]]]):
        depth[owner[splits]] += 1
        levels.append(children[splits].ravel())
    for level in reversed(levels):
        splits = level[is_split[level]]
        weights = nodes.weight[children[splits], None] + 1e-12
        nodes.value[splits] = (nodes.value[children[splits]] * weights).sum(1) / weights.sum(1)

    order = np.concatenate(levels)
    place = np.zeros(len(owner), np.uint32)
    place[order] = np.arange(len(order))
    lane = np.where(is_split, 2 * nodes.feature + ~nodes.is_missing_left, 0)
    return Forest(
        lane=lane[order].astype(np.uint32),
        threshold=np.where(is_split, nodes.threshold, np.float32(np.inf))[order],
        left=place[np.where(is_split[order], children[order, 0], order)],
        value=np.ascontiguousarray(nodes.value[order].T),
        depth=depth,
        output=np.array(outputs, np.uint32),
        base=np.zeros(n_outputs),
        n_features=int(n_features),
        link=link,
    )
