"""One answer of a manager: checking it, and tying it to the recommendation that it is about."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime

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
    rating: float | None = None
    correct_action: str | None = None
    as_of: datetime | None = None
    comment: str | None = None


def complete(given: Answer, published: duckdb.DuckDBPyConnection) -> Answer:
    """The answer with its time, action and verdict filled in. Raises `UserError` if it is unfit."""
    answer = _tidy(given)
    as_of, action, verdict = answer.as_of, answer.action, answer.verdict
    first, is_advised = None, False
    # Before the first build there is nothing to check against, and a whole answer stands as it is.
    if not (as_of and action) or published.sql("FROM repair_recommendations LIMIT 1").fetchall():
        as_of, first, is_advised = _recommendation(published, answer)
        action = action and _known_action(published, action)
    if verdict is None and answer.rating and answer.rating != 3:
        verdict = "accept" if answer.rating > 3 else "reject"
    if action is None:
        # Where no repair was advised, that is the advice which is accepted or corrected.
        action = (
            first if is_advised or (verdict == "reject" and not answer.correct_action) else None
        )
        action = action or NO_REPAIR
    if answer.verdict is None and answer.correct_action:
        verdict = "accept" if answer.correct_action.casefold() == action.casefold() else "reject"
    return replace(answer, as_of=as_of, action=action, verdict=verdict)


def _tidy(answer: Answer) -> Answer:
    word = (answer.verdict or "").strip().casefold()
    if word and word not in _VERDICTS:
        raise UserError(f'The verdict is accept or reject, not "{answer.verdict}".')
    if answer.rating is not None and answer.rating not in range(1, 6):
        raise UserError(f"A rating is a whole number from 1 to 5, not {answer.rating}.")
    action, correct_action = (
        NO_REPAIR if text.casefold() in _NO_REPAIR_WORDS else text or None
        for text in (" ".join((t or "").split()) for t in (answer.action, answer.correct_action))
    )
    if not (word or answer.rating or correct_action):
        raise UserError(
            "Feedback needs a verdict (accept or reject), a rating or the right action."
        )
    return replace(
        answer,
        asset_id=str(answer.asset_id).strip(),
        verdict=_VERDICTS.get(word),
        action=action,
        rating=answer.rating and int(answer.rating),
        correct_action=correct_action,
    )


def _recommendation(
    published: duckdb.DuckDBPyConnection, answer: Answer
) -> tuple[datetime, str | None, bool]:
    """The time, first action and `is_advised` of what the manager saw."""
    asset, columns = answer.asset_id, "SELECT as_of, action, is_advised"
    latest = published.execute(
        f"{columns} FROM repair_recommendations WHERE asset_id = ? AND rank = 1", [asset]
    ).fetchall()
    if latest and (answer.as_of is None or answer.as_of >= latest[0][0]):
        found = latest
    elif answer.as_of:
        found = published.execute(
            f"""{columns} FROM repair_recommendations_history
                WHERE asset_id = ? AND as_of = ? AND rank = 1 ORDER BY build_id DESC""",
            [asset, answer.as_of],
        ).fetchall()
    else:
        found = []
    assets = [a for (a,) in published.sql("SELECT asset_id FROM repair_recommendations").fetchall()]
    if not found and answer.as_of and assets:
        found = published.execute(
            f"{columns} FROM live.repair_recommendations_at(?, ?) WHERE rank = 1",
            [asset, answer.as_of],
        ).fetchall()
    if not found:
        raise UserError(f'There is no recommendation for "{asset}".{suggestion(asset, assets)}')
    as_of, action, is_advised = found[0]
    return as_of.astimezone(UTC), action, is_advised


def _known_action(published: duckdb.DuckDBPyConnection, action: str) -> str:
    """A verdict on a misspelt action would otherwise change nothing, and nobody would know."""
    rows = published.sql(
        """SELECT unnest([text, action]) FROM action_labels
           UNION SELECT action FROM repair_recommendations ORDER BY ALL"""
    ).fetchall()
    known = [NO_REPAIR, *(text for (text,) in rows if text)]
    spellings = {text.casefold(): text for text in known}
    if action.casefold() not in spellings:
        raise UserError(f'There is no action "{action}".{suggestion(action, known)}')
    return action if action in known else spellings[action.casefold()]
