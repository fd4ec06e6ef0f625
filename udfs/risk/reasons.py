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
        words, has_words = self._words
        topics = np.array(self.topics)
        numbers = bins + np.array(self.starts)
        by_topic = contributions @ (topics[:, None] == np.arange(topics.max() + 1))
        least = _LEAST_SHARE * np.maximum(by_topic, 0).sum(axis=1, keepdims=True)
        can_speak = has_words[numbers] & (contributions > 0) & (by_topic > least)[:, topics]
        strength = np.where(can_speak, by_topic[:, topics], 0)

        assets, said = np.arange(len(bins)), []
        for _ in range(_MOST):
            feature = strength.argmax(axis=1)
            is_silent = strength[assets, feature] <= 0
            said.append(words.take(pa.array(numbers[assets, feature], mask=is_silent)))
            strength[topics == topics[feature, None]] = 0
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
