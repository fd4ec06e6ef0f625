"""Past repairs, and which of them had alarms most like a case's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from udfs.payload import Payload
from udfs.repairs.cases import Cases
from udfs.repairs.counts import profile
from udfs.repairs.windows import Windows

_LEAST_COSINE = 0.3


@dataclass(frozen=True)
class Precedents:
    """One per visit, oldest first."""

    asset_id: np.ndarray
    at: np.ndarray
    done: np.ndarray
    rarity: np.ndarray
    """Per alarm. Alarms that every visit has say little about likeness."""
    vectors: sparse.csr_array
    is_sign: np.ndarray
    """Actions by alarms: whether the alarm can stand as evidence for the action."""

    @classmethod
    def of(
        cls, visits: Cases, is_sign: np.ndarray, vocabulary: Sequence[str], actions: Sequence[str]
    ) -> Self:
        profiles = profile(visits.windows, vocabulary)
        rarity = np.log((len(visits) + 2) / ((profiles > 0).sum(axis=0) + 1))
        vectors = _unit(profiles * rarity).astype(np.float32)
        done = visits.targets(actions)
        return cls(visits.asset_id, visits.at + 0.001, done, rarity, vectors, is_sign)

    def most_like(
        self, windows: Windows, vocabulary: Sequence[str], action: np.ndarray, most: int
    ) -> np.ndarray:
        """Rows by `most`: the visits up to the row's time that did its action; -1 for no more."""
        cosines = (_unit(profile(windows, vocabulary) * self.rarity) @ self.vectors.T).toarray()
        did_it = np.pad(self.done, ((0, 0), (0, 1)))[:, np.minimum(action, self.done.shape[1])].T
        cosines *= did_it & (self.at <= windows.at[:, None])
        rows, best = np.arange(len(windows)), np.empty((len(windows), most), int)
        for place in range(most):
            visit = cosines.argmax(axis=1)
            best[:, place] = np.where(cosines[rows, visit] >= _LEAST_COSINE, visit, -1)
            cosines[rows, visit] = 0
        return best

    def to_payload(self) -> Payload:
        parts = {name: getattr(self.vectors, name) for name in ("data", "indices", "indptr")}
        plain = {
            name: getattr(self, name) for name in ("asset_id", "at", "done", "rarity", "is_sign")
        }
        return Payload(arrays=plain | parts)

    @classmethod
    def from_payload(cls, payload: Payload) -> Self:
        arrays = dict(payload.arrays)
        parts = tuple(arrays.pop(name) for name in ("data", "indices", "indptr"))
        shape = len(arrays["at"]), len(arrays["rarity"])
        return cls(**arrays, vectors=sparse.csr_array(parts, shape))


def _unit(rows: sparse.sparray) -> sparse.csr_array:
    lengths = np.sqrt((rows * rows).sum(axis=1))
    return sparse.csr_array(rows / np.maximum(lengths, 1e-9)[:, None])
