"""One answer of a manager: checking it, and tying it to the recommendation that it is about."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

import duckdb

from udfs.repairs import NO_REPAIR
from warehouse.errors import UserError, suggestion

_VERDICTS = {
    **dict.fromkeys(("accept", "accepted", "yes", "true"), "accept"),
    **dict.fromkeys(("reject", "rejected", "no", "false"), "reject"),
}
_NO_REPAIR_WORDS = (NO_REPAIR, "nothing", "no action", "no repair", "no repair needed")


@dataclass(frozen=True)
class Answer:
    asset_id: str
    verdict: str | None = None
    action: str | None = None
    rating: int | str | None = None
    correct_action: str | None = None
    as_of: datetime | None = None
    comment: str | None = None


class Published:
    """The recommendations that a manager can have seen."""

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self._connection = connection
        self._newest = {
            asset: said
            for asset, *said in self._query(
                "SELECT asset_id, action, is_advised FROM repair_recommendations WHERE rank = 1"
            )
        }
        [(self._as_of, self._latest_as_of)] = self._query(
            """SELECT coalesce((SELECT max(as_of) FROM repair_recommendations), build_as_of()),
                   (SELECT max(as_of) FROM builds)"""
        )

    def complete(self, given: Answer) -> Answer:
        """The answer with its time, action and verdict filled in. `UserError` if it is unfit."""
        answer = _tidy(given)
        asset, action, verdict = answer.asset_id, answer.action, answer.verdict
        as_of = answer.as_of or self._as_of
        # With no recommender there is nothing to check against, and a whole answer stands.
        if self._newest:
            # A manager may write today's date, where the data ends yesterday.
            as_of = self._as_of if as_of > self._latest_as_of else as_of
            if asset not in self._assets:
                near = suggestion(asset, self._assets)
                raise UserError(f'There is no recommendation for "{asset}".{near}')
            action = action and self._known_action(action)
        elif not (as_of and action):
            raise UserError("There is no recommendation yet. `gridvitals status` says why.")

        if verdict is None and answer.rating and answer.rating != 3:
            verdict = "accept" if answer.rating in (4, 5) else "reject"
        if action is None:
            first, is_advised = self._first(asset, as_of)
            # Where no repair was advised, that is the advice which is accepted or corrected.
            is_meant = is_advised or (verdict == "reject" and not answer.correct_action)
            action = first if first and is_meant else NO_REPAIR
        if answer.verdict is None and answer.correct_action:
            is_same = answer.correct_action.casefold() == action.casefold()
            verdict = "accept" if is_same else "reject"
        return replace(answer, as_of=as_of.astimezone(UTC), action=action, verdict=verdict)

    def _first(self, asset: str, as_of: datetime) -> Sequence[Any]:
        """The first action and `is_advised` that the manager saw."""
        if as_of == self._as_of and asset in self._newest:
            return self._newest[asset]
        found = self._query(
            """SELECT action, is_advised FROM repair_recommendations_history
               WHERE asset_id = ? AND as_of = ? AND rank = 1 ORDER BY build_id DESC""",
            asset,
            as_of,
        ) or self._query(
            "SELECT action, is_advised FROM live.repair_recommendations_at(?, ?) WHERE rank = 1",
            asset,
            as_of,
        )
        if not found:
            raise UserError(f'There is no recommendation for "{asset}" as of {as_of}.')
        return found[0]

    def _known_action(self, action: str) -> str:
        """A verdict on a misspelt action would otherwise change nothing, and nobody would know."""
        if action in self._actions:
            return action
        for known in self._actions:
            if known.casefold() == action.casefold():
                return known
        raise UserError(f'There is no action "{action}".{suggestion(action, self._actions)}')

    @cached_property
    def _assets(self) -> set[str]:
        return {asset for (asset,) in self._query("SELECT asset_id FROM internal.alarm_assets")}

    @cached_property
    def _actions(self) -> dict[str, None]:
        rows = self._query(
            """SELECT unnest([text, action]) FROM action_labels
               UNION SELECT action FROM repair_recommendations ORDER BY ALL"""
        )
        return dict.fromkeys([NO_REPAIR, *(text for (text,) in rows if text)])

    def _query(self, sql: str, *parameters: object) -> list[tuple[Any, ...]]:
        return self._connection.execute(sql, parameters).fetchall()


def _tidy(answer: Answer) -> Answer:
    word = (answer.verdict or "").strip().casefold()
    if word and word not in _VERDICTS:
        raise UserError(f'The verdict is accept or reject, not "{answer.verdict}".')
    rating = str(answer.rating).removesuffix(".0")
    if answer.rating is not None and rating not in ("1", "2", "3", "4", "5"):
        raise UserError(f"A rating is a whole number from 1 to 5, not {answer.rating}.")
    action, correct_action = (
        NO_REPAIR if text.casefold() in _NO_REPAIR_WORDS else text or None
        for text in (" ".join((t or "").split()) for t in (answer.action, answer.correct_action))
    )
    if not (word or answer.rating or correct_action):
        raise UserError(
            "Feedback needs a verdict (accept or reject), a rating or the right action."
        )
    if not str(answer.asset_id).strip():
        raise UserError("Feedback needs an asset_id.")
    return replace(
        answer,
        asset_id=str(answer.asset_id).strip(),
        verdict=_VERDICTS.get(word),
        action=action,
        rating=answer.rating and int(rating),
        correct_action=correct_action,
    )
