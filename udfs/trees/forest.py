"""Trees as flat arrays, whichever library grew them."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from udfs.calibration import sigmoid, softmax
from udfs.payload import Payload
from udfs.trees import kernel

Link = Literal["identity", "logistic", "softmax", "exp"]

_ARRAYS = ("lane", "threshold", "left", "value", "depth", "output", "base")


@dataclass(frozen=True, eq=False)
class Forest:
    """`link(base + one leaf of each tree)`. Node `t` is the root of tree `t`.

    Its methods take a matrix of rows by features, with NaN for a missing value. Column-major
    float32 is read without a copy.
    """

    lane: np.ndarray
    """Per node: twice the feature that it tests, plus 1 if a missing value goes right."""
    threshold: np.ndarray
    """Per node: a greater value goes right. Infinite for a leaf."""
    left: np.ndarray
    """Per node: its left child, which the right one follows. A leaf points to itself."""
    value: np.ndarray
    """Per output of a tree and node: a leaf's value, or the mean over the training rows below."""
    depth: np.ndarray
    """Per tree: the steps to its deepest leaf."""
    output: np.ndarray
    """Per tree: the first output that it adds to."""
    base: np.ndarray
    n_features: int
    link: Link

    def __post_init__(self) -> None:
        # The kernel checks no index, so a damaged file must stop here.
        nodes = len(self.left)
        last_child = self.left.astype(np.int64) + (self.threshold < np.inf)
        if not (
            len(self.lane) == self.value.shape[1] == nodes >= len(self.depth) == len(self.output)
            and (last_child < nodes).all()
            and (self.lane < 2 * self.n_features).all()
            and (self.output <= len(self.base) - len(self.value)).all()
        ):
            raise ValueError("The arrays of this tree model do not fit together.")

    def predict(self, rows: np.ndarray) -> np.ndarray:
        """What the training library predicts: a vector for one output, else rows by outputs."""
        margin = self.margin(rows)
        if self.link == "logistic":
            return sigmoid(margin)
        if self.link == "softmax":
            return softmax(margin)
        return np.exp(margin) if self.link == "exp" else margin

    def margin(self, rows: np.ndarray) -> np.ndarray:
        """The prediction before the link, such as log odds."""
        sums = np.repeat(self.base[:, None], len(rows), axis=1)
        kernel.add_leaves(*self._walk(rows), self.value, self.depth, self.output, sums)
        return sums[0] if len(sums) == 1 else sums.T

    def contributions(self, rows: np.ndarray, output: int = 0) -> np.ndarray:
        """Rows by features: how far the splits on each feature moved one output's margin.

        A row's contributions add up to its margin less that of the average training row.
        """
        width = len(self.value)
        trees = np.flatnonzero(self.output // width == output // width)
        sums = np.zeros((len(rows), self.n_features))
        kernel.add_steps(*self._walk(rows), self.value[output % width], self.depth, trees, sums)
        return sums

    def _walk(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        if rows.ndim != 2 or rows.shape[1] != self.n_features:
            raise ValueError(f"Expected rows of {self.n_features} features, not {rows.shape}.")
        with np.errstate(over="ignore"):
            columns = np.require(rows.T, np.float32, ["C", "W"])
        return columns, self.lane, self.threshold, self.left

    def to_payload(self) -> Payload:
        meta = {"n_features": self.n_features, "link": self.link}
        return Payload(meta, {name: getattr(self, name) for name in _ARRAYS})

    @classmethod
    def from_payload(cls, payload: Payload) -> Self:
        lane, left, output = (
            payload.arrays[name].astype(np.uint32) for name in ("lane", "left", "output")
        )
        arrays = payload.arrays | {"lane": lane, "left": left, "output": output}
        return cls(**arrays, **payload.meta)  # type: ignore[arg-type]
