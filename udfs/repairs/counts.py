"""Count-and-recency features: how often each alarm came, how lately, and how soon it came again."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from udfs.repairs.windows import Windows

SPANS_HOURS = np.array([1, 4, 10, 24, 72, 168, np.inf])
RETURNS_HOURS = np.array([6, 24])
PER_ALARM = len(SPANS_HOURS) + len(RETURNS_HOURS) + 1


def count_features(
    windows: Windows, vocabulary: Sequence[str], asset_types: Sequence[str]
) -> sparse.csr_array:
    """`PER_ALARM` columns for each alarm in turn, and then one per asset type.

    An alarm's columns count it over each span, and then its quick, slow and slower returns.
    """
    tokens = windows.tokens(vocabulary)
    gaps = windows.gaps(tokens)
    returns = np.searchsorted(RETURNS_HOURS, gaps)[:, None] == np.arange(len(RETURNS_HOURS) + 1)
    faded = np.isfinite(gaps) * np.exp(-windows.age / 200)
    values = np.c_[windows.age[:, None] <= SPANS_HOURS, returns * faded[:, None]]
    alarm, column = np.nonzero(values * (tokens >= 0)[:, None])
    counts = sparse.csr_array(
        (values[alarm, column], (windows.row[alarm], tokens[alarm] * PER_ALARM + column)),
        (len(windows), len(vocabulary) * PER_ALARM),
    )
    types = sparse.csr_array(windows.asset_type[:, None] == np.array(asset_types, str))
    return sparse.hstack([counts.log1p(), types], format="csr")


def freshness(windows: Windows) -> np.ndarray:
    """Per alarm: 1 for its row's newest, halving every two days before that."""
    return 0.5 ** ((windows.age - windows.age[windows.starts[windows.row]]) / 48)


def profile(windows: Windows, vocabulary: Sequence[str]) -> sparse.csr_array:
    """A column per alarm: what a case looks like, whenever it is asked about."""
    tokens = windows.tokens(vocabulary)
    known = tokens >= 0
    return sparse.csr_array(
        (freshness(windows)[known], (windows.row[known], tokens[known])),
        (len(windows), len(vocabulary)),
    ).log1p()
