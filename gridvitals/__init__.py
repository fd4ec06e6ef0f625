"""A predictive-maintenance warehouse for power equipment."""

from collections.abc import Iterable
from os import PathLike
from typing import TYPE_CHECKING

from warehouse.errors import UserError

if TYPE_CHECKING:
    import duckdb

__all__ = ["UserError", "build", "connect"]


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
    from assets.definitions import BuildConfig
    from assets.instance import materialize
    from warehouse.storage.folder import Folder

    config = BuildConfig(
        as_of=as_of, retrain=retrain, recompute_from=recompute_from, recompute_to=recompute_to
    )
    return materialize(Folder(folder), config, select)
