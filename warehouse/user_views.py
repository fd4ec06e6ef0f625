"""A user's own `.sql` files, each of which becomes a view and an asset.

A broken file fails alone: its last good view stays, and the rest of the build is published.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

import duckdb
from sqlglot.errors import SqlglotError

from warehouse.build import Build
from warehouse.errors import AssetFailed, UserError
from warehouse.quoting import identifier, literal
from warehouse.storage.folder import Folder
from warehouse.views import View, dependencies


@dataclass(frozen=True)
class UserView(View):
    path: Path

    @property
    def description(self) -> str:
        return super().description or f"Your view, from {self.path.name}."

    def create(self, build: Build) -> None:
        try:
            statements = duckdb.extract_statements(self.text)
            if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
                raise self._failed(build, "the file must hold one SELECT and nothing else.")
            build.define(self.name, statements[0].query)
        except (duckdb.ProgrammingError, duckdb.DataError, duckdb.NotSupportedError) as error:
            raise self._failed(build, str(error).split("\n\nLINE")[0]) from None
        build.query(f"COMMENT ON VIEW {identifier(self.name)} IS {literal(self.description)}")
        build.query(
            "INSERT INTO internal.user_views SELECT ? EXCEPT FROM internal.user_views", [self.name]
        )

    def _failed(self, build: Build, cause: str) -> AssetFailed:
        message = f"{self.path.relative_to(build.folder.root)}: {cause}"
        build.note(f"failed. {message}")
        return AssetFailed(message)


def view_files(folder: Folder) -> list[Path]:
    return sorted([*folder.root.glob("*.sql"), *folder.views.rglob("*.sql")])


def user_views(folder: Folder, taken: Collection[str]) -> Iterator[UserView]:
    names = set(taken)
    for path in view_files(folder):
        name = re.sub(r"\W+", "_", path.stem.lower())
        if name in names:
            raise UserError(f'{path}: the warehouse already has "{name}". Rename the file.')
        names.add(name)
        try:
            text = path.read_text("utf-8-sig")
        except UnicodeDecodeError:
            raise UserError(f"{path}: save the file as UTF-8.") from None
        try:
            reads, settings = dependencies(text)
        except SqlglotError:  # DuckDB has the last word on it, and the better message
            reads = settings = frozenset()
        yield UserView(name, text, reads, settings, path)


def drop_removed(build: Build, present: Collection[str]) -> None:
    """Drop the views whose file is gone."""
    for (name,) in build.query("FROM internal.user_views"):
        if name not in present:
            build.query(f"DROP VIEW {identifier(name)}")
            build.query("DELETE FROM internal.user_views WHERE name = ?", [name])
            build.log.record(name)
