"""The version of the stored format, and the steps from each older version to the next."""

from collections.abc import Callable

import duckdb

from warehouse.errors import UserError
from warehouse.storage.folder import Folder

FORMAT_VERSION = 1
MIGRATIONS: dict[int, Callable[[duckdb.DuckDBPyConnection, Folder], None]] = {}
"""`MIGRATIONS[n]` turns a draft of format n into one of format n + 1."""


def stored_version(connection: duckdb.DuckDBPyConnection) -> int | None:
    """None for a draft that was never published."""
    try:
        return connection.sql("SELECT max(format_version) FROM builds").fetchall()[0][0]
    except duckdb.CatalogException:
        return None


def refuse_newer(connection: duckdb.DuckDBPyConnection, folder: Folder) -> None:
    version = stored_version(connection)
    if version is not None and version > FORMAT_VERSION:
        connection.close()
        raise UserError(
            f"{folder.warehouse} has format {version}, and this gridvitals reads up to "
            f"{FORMAT_VERSION}. Upgrade gridvitals; nothing was changed."
        )


def migrate(connection: duckdb.DuckDBPyConnection, folder: Folder) -> bool:
    """Bring a draft up to today's format; True if it was older."""
    versions = range(stored_version(connection) or FORMAT_VERSION, FORMAT_VERSION)
    for version in versions:
        MIGRATIONS[version](connection, folder)
    return bool(versions)
