"""The compiled loops. They are cached on disk, and run without the GIL.

One row's walk down a tree is a chain of dependent loads and unpredictable branches. A block of
rows steps down together with no branch at all, so the processor overlaps their loads. Indices are
unsigned, which spares numba's test for negative ones.
"""

import numpy as np
from numba import njit

BLOCK = 128
LARGEST = np.finfo(np.float32).max


@njit(nogil=True, cache=True, inline="always")
def _load(columns: np.ndarray, start: int, size: int, block: np.ndarray) -> None:
    """Each feature fills two lanes: a missing value is lowest in one and highest in the other."""
    for feature in range(len(columns)):
        values = columns[feature, start : start + size]
        low = block[2 * feature * BLOCK :]
        high = block[(2 * feature + 1) * BLOCK :]
        for row in range(size):
            value = values[row]
            bounded = min(max(value, -LARGEST), LARGEST)
            low[row] = -np.inf if np.isnan(value) else bounded
            high[row] = np.inf if np.isnan(value) else bounded


@njit(nogil=True, cache=True)
def add_leaves(
    columns: np.ndarray,
    lane: np.ndarray,
    threshold: np.ndarray,
    left: np.ndarray,
    value: np.ndarray,
    depth: np.ndarray,
    output: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add each row's leaf of each tree to `sums[output, row]`."""
    block = np.empty(2 * len(columns) * BLOCK, np.float32)
    nodes = np.empty(BLOCK, np.uint32)
    for start in range(0, columns.shape[1], BLOCK):
        size = min(BLOCK, columns.shape[1] - start)
        _load(columns, start, size, block)
        for tree in range(len(depth)):
            nodes[:] = tree
            for _ in range(depth[tree]):
                for row in range(np.uint64(size)):
                    node = nodes[row]
                    is_right = block[lane[node] * np.uint64(BLOCK) + row] > threshold[node]
                    nodes[row] = left[node] + np.uint32(is_right)
            for part in range(len(value)):
                leaves, totals = value[part], sums[output[tree] + part, start : start + size]
                for row in range(size):
                    totals[row] += leaves[nodes[row]]


@njit(nogil=True, cache=True)
def add_steps(
    columns: np.ndarray,
    lane: np.ndarray,
    threshold: np.ndarray,
    left: np.ndarray,
    value: np.ndarray,
    depth: np.ndarray,
    trees: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add the change of `value` at each step of a row's paths to `sums[row, feature]`."""
    block = np.empty(2 * len(columns) * BLOCK, np.float32)
    nodes = np.empty(BLOCK, np.uint32)
    for start in range(0, columns.shape[1], BLOCK):
        size = min(BLOCK, columns.shape[1] - start)
        _load(columns, start, size, block)
        totals = sums[start : start + size]
        for tree in trees:
            nodes[:] = tree
            for _ in range(depth[tree]):
                for row in range(np.uint64(size)):
                    node = nodes[row]
                    is_right = block[lane[node] * np.uint64(BLOCK) + row] > threshold[node]
                    child = left[node] + np.uint32(is_right)
                    totals[row, lane[node] >> np.uint32(1)] += value[child] - value[node]
                    nodes[row] = child
