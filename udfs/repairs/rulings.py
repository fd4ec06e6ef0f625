"""What people have already done or said about an asset's open alarms."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from udfs.repairs import NO_REPAIR
from udfs.repairs.windows import Windows

_PLAUSIBLE_SHARE = 0.25


@dataclass(frozen=True)
class Events:
    """Of all rows end to end: `planned` work, and rulings that `reject` or give as `correct`."""

    row: np.ndarray
    age: np.ndarray
    action: np.ndarray
    kind: np.ndarray

    @classmethod
    def from_arrow(cls, events: pa.ListArray, at: np.ndarray) -> Self:
        row = np.repeat(np.arange(len(at)), events.value_lengths().fill_null(0))
        ts, action, kind = (f.to_numpy(zero_copy_only=False) for f in events.flatten().flatten())
        return cls(row, (at[row] - ts) / 3600, action, kind)

    def places(self, actions: list[str]) -> np.ndarray:
        found = pc.index_in(pa.array(self.action, pa.string()), pa.array(actions))
        return found.fill_null(-1).to_numpy()


@dataclass(frozen=True)
class Rulings:
    is_rejected: np.ndarray
    """Rows by actions."""
    is_given: np.ndarray
    """Rows by actions."""
    is_dismissed: np.ndarray
    """Per row: the manager wants no repair, or has rejected every one."""

    @property
    def is_settled(self) -> np.ndarray:
        """Per row: the manager has given the right action."""
        return self.is_given.sum(axis=1) > 0


def answered_by_plan(
    windows: Windows, shares: np.ndarray, events: Events, actions: list[str]
) -> np.ndarray:
    """Per alarm: planned work since then did a repair that the row's alarms call for."""
    action = events.places(actions)
    is_plausible = (action >= 0) & (shares[events.row, action] >= _PLAUSIBLE_SHARE)
    answers = (events.kind == "planned") & is_plausible
    newest = np.full(len(windows), np.inf)
    np.minimum.at(newest, events.row[answers], events.age[answers])
    return windows.age >= newest[windows.row]


def rulings(windows: Windows, events: Events, actions: list[str]) -> Rulings:
    """A ruling holds until most of the open alarms are ones that the manager had not seen."""
    cases = windows.take(events.row)
    is_unseen = cases.age < events.age[cases.row]
    holds = 2 * np.bincount(cases.row, is_unseen, len(cases)) <= cases.sizes
    # A later right action replaces an earlier one.
    is_correction, newest = events.kind == "correct", np.full(len(windows), np.inf)
    np.minimum.at(newest, events.row[is_correction], events.age[is_correction])
    holds &= ~is_correction | (events.age == newest[events.row])
    action = events.places([*actions, NO_REPAIR])

    def marked(kind: str) -> np.ndarray:
        chosen = holds & (events.kind == kind) & (action >= 0)
        matrix = np.zeros((len(windows), len(actions) + 1), bool)
        matrix[events.row[chosen], action[chosen]] = True
        return matrix

    rejected, given = marked("reject")[:, :-1], marked("correct")
    rejected &= ~given[:, :-1]
    return Rulings(rejected, given[:, :-1], given[:, -1] | rejected.all(axis=1))
