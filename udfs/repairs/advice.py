"""The SQL function: the recommender's view, then the manager's corrections and rulings."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa

from udfs.payload import Payload
from udfs.repairs import NO_REPAIR
from udfs.repairs.corrections import Correction
from udfs.repairs.evidence import evidence
from udfs.repairs.model import Assessment, Recommender
from udfs.repairs.rulings import Events, answered_by_plan, rulings
from udfs.repairs.windows import Windows

RANKS = 3


@dataclass(frozen=True)
class Adviser:
    model: Recommender
    corrections: tuple[Correction, ...] = ()

    def score(
        self,
        at: pa.Array,
        asset_type: pa.Array,
        alarms: pa.ListArray,
        events: pa.ListArray,
        aliases: pa.ListArray,
    ) -> pa.ListArray:
        windows = Windows.from_arrow(at, asset_type, alarms)
        windows = replace(windows, aliases=dict(a.values() for a in aliases[0].as_py() or ()))
        known = Events.from_arrow(events, windows.at)
        taught = {outcome for correction in self.corrections for outcome in correction.outcomes}
        further = (taught | set(known.action[known.kind == "correct"])) - {NO_REPAIR}
        actions = list(dict.fromkeys([*self.model.actions, *sorted(further)]))

        seen = self.assess(windows, actions)
        if (is_answered := answered_by_plan(windows, seen.shares, known, actions)).any():
            windows = windows.keep(~is_answered)
            seen = self.assess(windows, actions)
        ruled = rulings(windows, known, actions)

        shares = np.where(ruled.is_rejected, 0, seen.shares + 1e-12)
        shares /= np.maximum(shares.sum(axis=1, keepdims=True), 1e-300)
        is_settled = ruled.is_settled
        chances = self.model.action_calibration(seen.action_scores(shares))
        chances = np.where(is_settled[:, None], ruled.is_given, chances)
        status = np.select(
            [is_settled, ruled.is_dismissed, seen.is_advised, seen.is_unfamiliar],
            ["advised", "no repair needed", "advised", "abstained"],
            "no repair needed",
        )
        order = np.argsort(-(shares + 2 * ruled.is_given), axis=1, kind="stable")[:, :RANKS]
        is_offered = ~np.take_along_axis(ruled.is_rejected, order, axis=1)
        is_offered[:, 0] = True  # an asset whose every action was rejected keeps a row to say so
        row, rank = np.nonzero(is_offered)
        action = order[row, rank]
        is_none_left = ruled.is_rejected[row, action]
        rows = {
            "rank": pa.array(rank + 1, pa.int32()),
            "action": pa.array(actions).take(pa.array(action, mask=is_none_left)),
            "probability": pa.array(chances[row, action], mask=is_none_left),
            "status": pa.array(status[row]),
            "repair_probability": pa.array(
                self.model.need_calibration(seen.need)[row], mask=(status == "abstained")[row]
            ),
            "evidence": evidence(self.model, windows, seen, ruled, status, actions, row, action),
        }
        return pa.ListArray.from_arrays(
            np.searchsorted(row, np.arange(len(windows) + 1)).astype(np.int32),
            pa.StructArray.from_arrays(list(rows.values()), list(rows)),
        )

    def assess(self, windows: Windows, actions: list[str]) -> Assessment:
        """The model's view with the corrections applied. `actions` extends the model's."""
        seen = self.model.assess(windows)
        advice = np.array([*self.model.actions, NO_REPAIR])[seen.advice]
        seen.shares = np.pad(seen.shares, ((0, 0), (0, len(actions) - len(self.model.actions))))
        for correction in self.corrections:
            rows = np.flatnonzero((advice == correction.outcomes[0]) & (windows.sizes > 0))
            chances = correction(windows.take(rows))
            is_repair = np.array(correction.outcomes) != NO_REPAIR
            shares = seen.shares[rows] * (chances[:, :1] + 1e-12)
            for place, outcome in enumerate(correction.outcomes):
                if place and is_repair[place]:
                    shares[:, actions.index(outcome)] += chances[:, place]
            seen.shares[rows] = shares / shares.sum(axis=1, keepdims=True)
            seen.is_advised[rows] = chances @ is_repair > 0.5
            seen.is_corrected[rows] = chances.argmax(axis=1) > 0
        return seen

    def to_payload(self) -> Payload:
        corrections = {f"correction {n}": c.to_payload() for n, c in enumerate(self.corrections)}
        return Payload(parts={"model": self.model.to_payload(), **corrections})

    @classmethod
    def from_payload(cls, payload: Payload) -> Self:
        model, *corrections = payload.parts.values()
        return cls(
            Recommender.from_payload(model), tuple(map(Correction.from_payload, corrections))
        )
