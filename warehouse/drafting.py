"""One change to the warehouse from start to end: lock, draft, audit, publish."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from functools import partial

import duckdb

from warehouse import predictions
from warehouse.build import Build, Request
from warehouse.errors import UserError
from warehouse.models import registry
from warehouse.quoting import literal, qualified
from warehouse.release import RELEASE
from warehouse.schema import TABLES
from warehouse.settings import read_settings
from warehouse.storage import catalog, draft, formats, readers
from warehouse.storage.audit import audit
from warehouse.storage.compaction import compact
from warehouse.storage.connection import define_store_files, open_draft
from warehouse.storage.folder import Folder


@contextmanager
def drafting(folder: Folder, request: Request) -> Iterator[Build]:
    """A draft that is published when the block ends, if the block recorded a change."""
    with _explained(), draft.writer_lock(folder), draft.draft_file(folder) as path:
        settings = read_settings(folder.settings)
        with closing(open_draft(folder, path)) as connection:
            if settings.memory_limit:
                connection.execute(f"SET memory_limit = {literal(settings.memory_limit)}")
            is_migrated = formats.migrate(connection, folder)
            created = _create_missing(connection)
            build = Build(connection, folder, settings, request)
            published = build.store.files()
            sweep = partial(
                readers.sweep, folder, grace_seconds=settings.operations.grace_minutes * 60
            )
            sweep(published)
            try:
                _prepare(build, created, is_migrated)
                yield build
                if build.log.newest == build.log.at_start:
                    return
                listed = _finish(build)
            except BaseException:
                sweep(published)
                raise
        readers.retire(folder, published)
        draft.publish(folder, path, [folder.store / f for f in build.store.written & set(listed)])
        sweep(listed)


@contextmanager
def _explained() -> Iterator[None]:
    """Turn the failures of the machine into messages."""
    try:
        yield
    except duckdb.OutOfMemoryException as error:
        cause = str(error).splitlines()[0]
        raise UserError(f"{cause}\nRaise memory_limit. Nothing was published.") from error
    except (
        OSError,
        duckdb.IOException,
        duckdb.FatalException,
        duckdb.TransactionException,
    ) as error:
        raise UserError(f"{error}\nThe build stopped, and nothing was published.") from error


def _create_missing(connection: duckdb.DuckDBPyConnection) -> list[str]:
    """Create each declared table that the draft lacks, empty; a view's too, until it is defined."""
    missing = list(TABLES.keys() - catalog.relations(connection).keys())
    connection.execute(
        "BEGIN; CREATE SCHEMA IF NOT EXISTS live; CREATE SCHEMA IF NOT EXISTS internal"
    )
    for table in (TABLES[name] for name in sorted(missing)):
        kind = "VIEW" if table.is_series else "TABLE"
        rows = catalog.no_rows(table.visible)
        connection.execute(f"CREATE {kind} {qualified(table.name)} AS {rows}")
        catalog.comment(connection, table, kind)
    connection.execute("COMMIT")
    return missing


def _prepare(build: Build, created: list[str], is_migrated: bool) -> None:
    if created or is_migrated:
        build.log.record("builds")
    define_store_files(build.connection, build.folder)
    values = literal(build.settings.model_dump_json(exclude={"source", "serve"}))
    build.connection.execute(
        f"""CREATE OR REPLACE MACRO setting(path) AS json_extract_string({values}, '$.' || path);
            CREATE MACRO IF NOT EXISTS build_as_of() AS NULL::TIMESTAMPTZ"""
    )
    registry.define_serving_version(build)


def _finish(build: Build) -> list[str]:
    """Audit, tidy and stamp the draft. Returns the store files that it lists."""
    audit(build)
    predictions.expire(build)
    for table in TABLES.values():
        if table.is_series:
            compact(build.store, table.name)
    build.log.save()
    build.query(
        "INSERT INTO builds VALUES (?, ?, build_as_of(), ?, ?, ?, ?)",
        [
            build.build_id,
            build.started_at,
            (datetime.now(UTC) - build.started_at).total_seconds(),
            build.request.run_id,
            RELEASE,
            formats.FORMAT_VERSION,
        ],
    )
    build.connection.execute("CHECKPOINT")
    return build.store.files()
