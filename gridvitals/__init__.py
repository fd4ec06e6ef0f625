"""A predictive-maintenance warehouse for power equipment."""

from collections.abc import Iterable
from os import PathLike
from typing import TYPE_CHECKING

from warehouse.errors import UserError

if TYPE_CHECKING:
    from datetime import datetime
    from pathlib import Path

    import dagster
    import duckdb

__all__ = ["UserError", "build", "connect", "definitions", "feedback"]


def connect(folder: str | PathLike[str]) -> "duckdb.DuckDBPyConnection":
    """A read-only DuckDB connection with the models' functions, so that `live.*` works.

    It stays on the build that was published when it was opened.
    """
    from warehouse.storage.connection import open_published
    from warehouse.storage.folder import Folder

    return open_published(Folder(folder))


def build(
    folder: str | PathLike[str],
    *,
    as_of: str | None = None,
    retrain: bool = False,
    select: Iterable[str] = (),
    recompute_from: str | None = None,
    recompute_to: str | None = None,
) -> list[str]:
    """Do what `gridvitals build` does, and return the names of the assets that were updated."""
    from assets.config import BuildConfig
    from assets.instance import materialize
    from warehouse.storage.folder import Folder

    config = BuildConfig(
        as_of=as_of, retrain=retrain, recompute_from=recompute_from, recompute_to=recompute_to
    )
    return materialize(Folder(folder), config, select)


def feedback(
    folder: str | PathLike[str],
    asset_id: str,
    verdict: str | None = None,
    *,
    action: str | None = None,
    rating: int | None = None,
    correct_action: str | None = None,
    as_of: "str | datetime | None" = None,
    comment: str | None = None,
) -> "Path":
    """Do what `gridvitals feedback` does, and return the file that keeps the answer."""
    from warehouse.feedback.record import record
    from warehouse.storage.folder import Folder

    return record(
        Folder(folder),
        asset_id,
        verdict,
        action=action,
        rating=rating,
        correct_action=correct_action,
        as_of=as_of,
        comment=comment,
    )


def definitions(folder: str | PathLike[str], prefix: str | None = None) -> "dagster.Definitions":
    """The plant's assets, checks, sensor and schedule, for a Dagster deployment of your own.

    `prefix` goes before every asset key and name, so that several plants can stand side by side.
    """
    from assets import automation
    from warehouse.storage.folder import Folder

    return automation.definitions(Folder(folder), prefix)
