"""The LSTM and BiLSTM over alarm tokens and their timing: their input, and their forward pass."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import NamedTuple, Self

import numpy as np

from udfs.networks import layers
from udfs.payload import Payload
from udfs.repairs.windows import Windows

MAX_ALARMS = 75
"""A sequence is cut to its newest."""
_SCALES_HOURS = np.array([0.05, 1, 6, 24, 96])
TIMINGS = 3 * len(_SCALES_HOURS)


@dataclass(frozen=True)
class Shape:
    is_bidirectional: bool
    is_paper: bool = False
    """The paper's configuration: 300 wide, no timing, and only the last state is read."""

    @property
    def name(self) -> str:
        return f"{'paper_' * self.is_paper}{'bi' * self.is_bidirectional}lstm"


SHAPES = {s.name: s for s in (Shape(False), Shape(True), Shape(False, True), Shape(True, True))}


class Sequences(NamedTuple):
    """Rows by steps, oldest first and padded at the end. Token 0 is padding or an unknown alarm."""

    tokens: np.ndarray
    timings: np.ndarray
    lengths: np.ndarray

    @classmethod
    def of(cls, windows: Windows, vocabulary: Sequence[str]) -> "Sequences":
        windows = windows.keep(windows.place < MAX_ALARMS)
        tokens, row = windows.tokens(vocabulary) + 1, windows.row
        hours = np.stack([windows.age, windows.gaps(row), windows.gaps(tokens)], axis=1)
        shape = (len(windows), max(1, windows.sizes.max(initial=0)))
        padded = cls(np.zeros(shape, int), np.zeros((*shape, TIMINGS), np.float32), windows.sizes)
        step = windows.sizes[row] - 1 - windows.place
        padded.tokens[row, step] = tokens
        padded.timings[row, step] = np.exp(-hours[..., None] / _SCALES_HOURS).reshape(-1, TIMINGS)
        return padded

    @property
    def is_alarm(self) -> np.ndarray:
        return np.arange(self.tokens.shape[1]) < self.lengths[:, None]

    @property
    def backwards(self) -> tuple[np.ndarray, np.ndarray]:
        """An index that turns each row round and leaves its padding at the end."""
        steps = np.arange(self.tokens.shape[1])
        turned = np.where(self.is_alarm, self.lengths[:, None] - 1 - steps, steps)
        return np.arange(len(turned))[:, None], turned


@dataclass(frozen=True)
class Network:
    shape: Shape
    weights: dict[str, np.ndarray]
    """Of `lstm.Module`, which `logits` mirrors so that a query need not import torch."""

    def logits(self, windows: Windows, vocabulary: Sequence[str]) -> np.ndarray:
        logits = np.zeros((len(windows), len(self.weights["output.bias"])))
        # Rows of like length go together, to spend little on padding.
        by_length = np.argsort(windows.sizes, kind="stable")
        for rows in np.split(by_length, range(256, len(windows), 256)):
            logits[rows] = self._forward(Sequences.of(windows.take(rows), vocabulary))
        return logits

    def _forward(self, batch: Sequences) -> np.ndarray:
        inputs = self.weights["embedding.weight"][batch.tokens]
        if not self.shape.is_paper:
            inputs = np.concatenate([inputs, batch.timings], axis=2)
        states = layers.lstm(self.weights, "onward", inputs)
        if self.shape.is_bidirectional:
            backward = layers.lstm(self.weights, "backward", inputs[batch.backwards])
            states = np.concatenate([states, backward], axis=2)
        if self.shape.is_paper:
            summary = states[np.arange(len(states)), batch.lengths - 1]
        else:
            summary = np.where(batch.is_alarm[..., None], states, -1).max(axis=1)
        return layers.linear(self.weights, "output", summary)

    def to_payload(self) -> Payload:
        return Payload(asdict(self.shape), self.weights)

    @classmethod
    def from_payload(cls, payload: Payload) -> Self:
        return cls(Shape(**payload.meta), payload.arrays)
