"""The build that new queries get. An older one stays open until its last reader is done."""

import logging
from threading import Lock

import duckdb

from gridvitals.server.catalog.mirror import Relation, read_relations
from gridvitals.server.database import Database
from warehouse.errors import UserError
from warehouse.settings.serve import ServeSettings
from warehouse.storage.connection import open_published
from warehouse.storage.folder import Folder

log = logging.getLogger("gridvitals")


class Build(Database):
    def __init__(self, folder: Folder, settings: ServeSettings) -> None:
        connection = open_published(folder)
        try:
            self.schema: tuple[Relation, ...] = read_relations(connection)
            super().__init__(connection, settings, readable=[folder.store])
        except duckdb.Error as error:
            connection.close()
            raise UserError(f"Cannot open {folder.warehouse}: {error}") from None
        self.relations = frozenset((r.schema, r.name.lower()) for r in self.schema)


class Builds:
    def __init__(self, folder: Folder, settings: ServeSettings) -> None:
        self._folder, self._settings, self._lock = folder, settings, Lock()
        self._seen = self._identity()
        self._current = Build(folder, settings)

    def acquire(self) -> Build:
        """The newest build, to be released after use."""
        self.refresh()
        with self._lock:
            return self._current.retain()

    def refresh(self) -> None:
        """Move on to the published file if it is another one."""
        with self._lock:
            # Looked at before opening: if a publish comes in between, the next call catches up.
            identity = self._identity()
            if identity == self._seen or identity is None:
                return
            self._seen = identity
            try:
                old, self._current = self._current, Build(self._folder, self._settings)
            except UserError as error:
                log.error("Still serving the previous build. %s", error)
                return
            old.is_replaced = True
        old.release()

    def heal(self) -> None:
        """Open the build again if a query has broken it."""
        with self._lock:
            if not self._current.is_healthy():
                self._seen = None

    def close(self) -> None:
        self._current.release()

    def _identity(self) -> tuple[int, int, int] | None:
        try:
            status = self._folder.warehouse.stat()
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns, status.st_size
