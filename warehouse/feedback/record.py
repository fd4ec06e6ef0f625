"""The record of feedback: one new file per write, which appears whole or not at all.

Writers share no file and take no lock, so they never wait for a build or for each other.
"""

import json
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

from warehouse.clock import parse_time
from warehouse.feedback.answer import Answer, Published
from warehouse.settings import read_settings
from warehouse.storage.connection import open_published
from warehouse.storage.draft import sync
from warehouse.storage.folder import Folder


def record(
    folder: Folder,
    asset_id: str,
    verdict: str | None = None,
    *,
    action: str | None = None,
    rating: int | None = None,
    correct_action: str | None = None,
    as_of: str | datetime | None = None,
    comment: str | None = None,
) -> Path:
    """Check an answer against the published recommendations, and keep it for the next build."""
    time = parse_time(str(as_of), read_settings(folder.settings).timezone) if as_of else None
    given = Answer(asset_id, verdict, action, rating, correct_action, time, comment)
    with closing(open_published(folder)) as published:
        return write(folder, [asdict(Published(published).complete(given))])


def write(folder: Folder, answers: Sequence[Mapping[str, object]]) -> Path:
    now = datetime.now(UTC)
    rows = [{**answer, "given_at": now} for answer in answers]
    folder.feedback.mkdir(exist_ok=True)
    path = folder.feedback / f"{now:%Y%m%dT%H%M%S}-{uuid4().hex[:12]}.json"
    partial = path.with_name(f".{path.stem}.tmp")
    partial.write_text(json.dumps(rows, default=datetime.isoformat, indent=1) + "\n", "utf-8")
    sync(partial)
    partial.replace(path)
    sync(folder.feedback)
    sync(folder.root)
    return path
