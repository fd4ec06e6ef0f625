"""The input of the models: for each row, an asset's unanswered alarms at one time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa


@dataclass(frozen=True)
class Windows:
    """The rows' alarms lie end to end in `row`, `code` and `age`, each row's newest first."""

    at: np.ndarray
    """Per row, in seconds since 1970."""
    asset_type: np.ndarray
    """Per row; "" if unknown."""
    row: np.ndarray
    code: np.ndarray
    """A place in `names`."""
    age: np.ndarray
    """In hours."""
    names: Sequence[str]
    aliases: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def from_arrow(cls, at: pa.Array, asset_type: pa.Array, alarms: pa.ListArray) -> Self:
        times, flat = at.to_numpy(zero_copy_only=False), alarms.flatten()
        row = np.repeat(np.arange(len(at)), alarms.value_lengths().fill_null(0))
        coded = flat.field("alarm").dictionary_encode()
        return cls(
            times,
            np.array(asset_type.fill_null("").to_pylist(), str),
            row,
            coded.indices.to_numpy(),
            (times[row] - flat.field("ts").to_numpy()) / 3600,
            coded.dictionary.to_pylist(),
        )

    def __len__(self) -> int:
        return len(self.at)

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.row, minlength=len(self))

    @cached_property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.sizes) - self.sizes

    @property
    def place(self) -> np.ndarray:
        """Per alarm: 0 for its row's newest."""
        return np.arange(len(self.row)) - self.starts[self.row]

    def tokens(self, vocabulary: Sequence[str]) -> np.ndarray:
        """Per alarm, its place in the vocabulary, or -1."""
        places = {name: place for place, name in enumerate(vocabulary)}
        read_as = (self.aliases.get(name, name) for name in self.names)
        return np.array([places.get(name, -1) for name in read_as], int)[self.code]

    def gaps(self, kinds: np.ndarray) -> np.ndarray:
        """Per alarm, the hours since its row's previous alarm of the same kind; else infinite."""
        order = np.lexsort((kinds, self.row))
        has_older = (np.diff(self.row, append=-1) == 0) & (np.diff(kinds[order], append=-2) == 0)
        gaps = np.empty(len(order))
        gaps[order] = np.where(has_older, np.diff(self.age[order], append=0), np.inf)
        return gaps

    def vocabulary(self, most: int) -> list[str]:
        """The most frequent alarms, by name."""
        counts = np.bincount(self.code, minlength=len(self.names))
        seen = sorted((-n, name) for n, name in zip(counts, self.names, strict=True) if n)
        return sorted(name for _, name in seen[:most])

    def take(self, rows: np.ndarray) -> Self:
        """The rows of a mask, or of row numbers that may repeat."""
        rows = np.arange(len(self))[rows]
        sizes = self.sizes[rows]
        row = np.repeat(np.arange(len(rows)), sizes)
        picked = np.arange(len(row)) + (self.starts[rows] - (np.cumsum(sizes) - sizes))[row]
        return replace(
            self,
            at=self.at[rows],
            asset_type=self.asset_type[rows],
            row=row,
            code=self.code[picked],
            age=self.age[picked],
        )

    def followed_by(self, other: "Windows") -> Self:
        names, places = np.unique(np.array([*self.names, *other.names], str), return_inverse=True)
        return replace(
            self,
            at=np.r_[self.at, other.at],
            asset_type=np.r_[self.asset_type, other.asset_type],
            row=np.r_[self.row, len(self) + other.row],
            code=places[np.r_[self.code, len(self.names) + other.code]],
            age=np.r_[self.age, other.age],
            names=names.tolist(),
        )

    def keep(self, alarms: np.ndarray) -> Self:
        """The same rows with only the alarms of a mask."""
        return replace(self, row=self.row[alarms], code=self.code[alarms], age=self.age[alarms])

    def earlier(self, hours: np.ndarray | float) -> Self:
        """Each row as it stood so many hours before."""
        hours = np.broadcast_to(hours, len(self))
        moved = replace(self, at=self.at - 3600 * hours, age=self.age - hours[self.row])
        return moved.keep(moved.age >= 0)


def best_per_row(row: np.ndarray, score: np.ndarray, most: int) -> np.ndarray:
    """The places of each row's highest scores, by row and then from the highest down."""
    order = np.lexsort((-score, row))
    return order[np.arange(len(order)) - np.searchsorted(row[order], row[order]) < most]
