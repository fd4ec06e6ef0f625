"""Which alarms are signs of which repair."""

from collections.abc import Sequence

import numpy as np

from udfs.repairs.cases import Cases
from udfs.repairs.counts import profile

_LEAST_SHARE, _LATELY, _FAINT = 0.2, 0.1, 0.01


def sign_strengths(
    visits: Cases, quiet: Cases, vocabulary: Sequence[str], actions: Sequence[str]
) -> np.ndarray:
    """Actions by alarms: 0 if the alarm is no sign of the action, and more the more it tells.

    A model gives some weight even to the weather, which is no evidence to show an engineer. An
    alarm is a sign of an action if it precedes it often, and twice as strongly as it fills quiet
    times.
    """
    profiles, done = profile(visits.windows, vocabulary).toarray(), visits.targets(actions)
    counts = np.maximum(done.sum(axis=0), 1)[:, None]
    share, strength = (
        done.T @ values / counts for values in (1.0 * (profiles > _LATELY), profiles)
    )
    usual = profile(quiet.windows, vocabulary).sum(axis=0) / max(len(quiet), 1)
    is_sign = (share >= _LEAST_SHARE) & (strength >= 2 * usual)
    return is_sign * strength * np.log1p(strength / (usual + _FAINT))
