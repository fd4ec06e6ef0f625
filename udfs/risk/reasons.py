"""Why an asset's risk is high, in words.

The model says which topics raise the score, such as an asset's age or its manufacturer. The counts
in `woe` supply the words. A topic is named only where the two agree.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numba import njit

from udfs.payload import Payload

NOTHING = "nothing stands out from the fleet"
_MOST = 3
_LEAST_SHARE = 0.1
"""Of all that raises an asset's score."""


@dataclass(frozen=True)
class Reasons:
    phrases: list[str | None]
    """Per bin of all features; None for a bin whose rate is not above the fleet's."""
    starts: list[int]
    """Per feature: its first bin."""
    topics: list[int]
    """Per feature. Within a topic, the features that read best come first."""

    def __call__(self, bins: np.ndarray, contributions: np.ndarray) -> pa.Array:
        if (bins >= np.diff([*self.starts, len(self.phrases)])).any():  # the kernel checks no index
            raise ValueError("These are not the bins of this model.")
        words, has_words = self._words
        starts, topics = np.array(self.starts), np.array(self.topics)
        numbers, moved = np.ascontiguousarray(bins + starts), np.ascontiguousarray(contributions)
        chosen = _strongest(numbers, moved, topics, has_words)
        said = [words.take(pa.array(place, mask=place < 0)) for place in chosen]
        first = said[0].fill_null(NOTHING)
        return pc.binary_join_element_wise(first, *said[1:], "; ", null_handling="skip")

    @cached_property
    def _words(self) -> tuple[pa.Array, np.ndarray]:
        words = pa.array(self.phrases, pa.string())
        return words, words.is_valid().to_numpy(zero_copy_only=False)

    def to_payload(self) -> Payload:
        return Payload({"phrases": self.phrases, "starts": self.starts, "topics": self.topics})

    @classmethod
    def from_payload(cls, payload: Payload) -> Self:
        return cls(**payload.meta)


@njit(nogil=True, cache=True)
def _strongest(
    bins: np.ndarray, contributions: np.ndarray, topics: np.ndarray, has_words: np.ndarray
) -> np.ndarray:
    """Per place and asset: the bin that speaks for the next strongest topic, or -1."""
    chosen = np.full((_MOST, len(bins)), -1)
    strength, speaker = np.empty(len(topics)), np.empty(len(topics), np.int64)
    for asset in range(len(bins)):
        strength[:], speaker[:] = 0, -1
        for feature, topic in enumerate(topics):
            number, moved = bins[asset, feature], contributions[asset, feature]
            strength[topic] += moved
            if speaker[topic] < 0 and moved > 0 and has_words[number]:
                speaker[topic] = number
        least = 0.0
        for value in strength:
            least += _LEAST_SHARE * max(value, 0)
        for place in range(_MOST):
            best, highest = -1, least
            for topic in range(len(topics)):
                if strength[topic] > highest and speaker[topic] >= 0:
                    best, highest = topic, strength[topic]
            if best >= 0:
                chosen[place, asset], speaker[best] = speaker[best], -1
    return chosen
