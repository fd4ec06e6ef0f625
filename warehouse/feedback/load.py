"""Bringing `feedback` up to date with the folder of that name.

A row of a dropped file may leave out the time and the action, and then means the recommendation
that is published when it arrives. So it is completed once and copied into the record, where it
keeps that meaning through any rebuild.
"""

from collections import Counter
from datetime import datetime
from hashlib import sha256
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from warehouse.build import Build
from warehouse.clock import parse_time
from warehouse.errors import UserError
from warehouse.feedback.answer import Answer, Published
from warehouse.feedback.record import write
from warehouse.loading.files import kind_of
from warehouse.settling import is_settled

_SAID = ("verdict", "rating", "correct_action")
_MAX_NOTES = 5


class _Kept(BaseModel):
    asset_id: str
    as_of: datetime
    action: str
    verdict: Literal["accept", "reject"] | None = None
    rating: int | None = Field(None, ge=1, le=5)
    correct_action: str | None = None
    comment: str | None = None
    given_at: datetime
    path: str | None = None
    line: int | None = None
    fingerprint: str | None = None


def load_feedback(build: Build) -> None:
    """An answer that cannot be taken is named in a note, and tried again by every build."""
    files = {
        file.relative_to(build.folder.root).as_posix(): file
        for file in sorted(build.folder.feedback.rglob("*"))
        if kind_of(file.name) and not file.name.startswith((".", "~$")) and file.is_file()
    }
    records = {path: file for path, file in files.items() if file.suffix == ".json"}
    loaded = {path for (path,) in build.query("SELECT DISTINCT record FROM feedback")}
    problems: list[str] = []
    _append(build, [file for path, file in records.items() if path not in loaded], problems)

    dropped = {
        path: file
        for path, file in files.items()
        if path not in records
        and (not build.request.settled_only or is_settled(file, build.settings))
    }
    if dropped and (answers := _new_answers(build, dropped, problems)):
        _append(build, [write(build.folder, answers)], problems)
    for problem in problems[:_MAX_NOTES]:
        build.note(f"Not taken: {problem}")
    if len(problems) > _MAX_NOTES:
        build.note(f"{len(problems) - _MAX_NOTES:,} more answers in feedback/ were not taken.")


def _append(build: Build, records: list[Path], problems: list[str]) -> None:
    rows = []
    for file in records:
        path = file.relative_to(build.folder.root).as_posix()
        try:
            answers = TypeAdapter(list[_Kept]).validate_json(file.read_bytes())
        except ValidationError:
            problems.append(f"{path} is not a record that `gridvitals feedback` wrote.")
            continue
        rows += [{**dict(a), "path": a.path or path, "record": path} for a in answers]
    if rows:
        import pyarrow as pa

        new = build.to_sql(pa.Table.from_pylist(rows))
        build.write("feedback", f"FROM feedback UNION ALL BY NAME {new}")


def _new_answers(
    build: Build, dropped: dict[str, Path], problems: list[str]
) -> list[dict[str, object]]:
    from warehouse.repairs.sheets import read_rows

    # The draft still holds the last build's recommendations, which are those that people saw.
    published = Published(build.connection)
    taken = {fingerprint for (fingerprint,) in build.query("SELECT fingerprint FROM feedback")}
    answers: list[dict[str, object]] = []
    for path, file in dropped.items():
        try:
            rows = list(read_rows(file, path, ["asset_id"], [*_SAID, "action", "as_of", "comment"]))
            if rows and not rows[0][1].keys() & _SAID:
                raise UserError(f"{path}: it needs a column verdict, rating or correct_action.")
        except UserError as error:
            problems.append(str(error))
            continue
        times: Counter[str] = Counter()
        for line, row in rows:
            # Not the line, so that a file may be sorted or added to.
            said = repr((path, sorted(item for item in row.items() if item[1])))
            times[said] += 1
            fingerprint = sha256(f"{said} {times[said]}".encode()).hexdigest()[:16]
            if fingerprint in taken or not any(map(row.get, _SAID)):
                continue
            try:
                answer = published.complete(_answer(row, build.settings.timezone))
            except UserError as error:
                problems.append(f"{path}: line {line}: {error}")
            else:
                answers.append(
                    vars(answer) | {"path": path, "line": line, "fingerprint": fingerprint}
                )
    return answers


def _answer(row: dict[str, str | None], timezone: str | None) -> Answer:
    rating, as_of = row.get("rating"), row.get("as_of")
    return Answer(
        row["asset_id"] or "",
        row.get("verdict"),
        row.get("action"),
        rating,
        row.get("correct_action"),
        parse_time(as_of, timezone) if as_of else None,
        row.get("comment"),
    )
