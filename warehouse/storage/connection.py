"""Opening a warehouse file with the models' functions registered."""

import os
from contextlib import closing
from functools import cache, partial
from glob import escape
from pathlib import Path
from uuid import uuid4
from weakref import finalize

import duckdb

from udfs.functions import Scorers, register, scorers
from warehouse.errors import UserError
from warehouse.quoting import literal
from warehouse.storage import readers
from warehouse.storage.folder import Folder
from warehouse.storage.formats import refuse_newer


def open_published(folder: Folder) -> duckdb.DuckDBPyConnection:
    """A read-only connection to the build that is published now. It stays on that build."""
    if not folder.warehouse.exists():
        raise UserError(f"{folder.root} has no warehouse yet. Run: gridvitals build {folder.root}")
    while True:
        lease = readers.lease(folder.warehouse)
        connection = _attach(folder, folder.warehouse, f"read-{uuid4().hex}", read_only=True)
        if os.path.samestat(os.fstat(lease.fileno()), folder.warehouse.stat()):
            register(connection, _published_scorers(folder.root))
            if os.name == "nt":  # there an open file stops a publish, and needs no lease
                lease.close()
            finalize(connection, lease.close)
            return connection
        # A build was published in between, so the lease may be on the wrong file.
        connection.close()
        lease.close()


def open_draft(folder: Folder, path: Path) -> duckdb.DuckDBPyConnection:
    connection = _attach(folder, path, "build", read_only=False)
    # A function cannot query the connection that is calling it.
    register(connection, scorers(partial(read_payload, connection.cursor())))
    return connection


def _attach(
    folder: Folder, path: Path, purpose: str, *, read_only: bool
) -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(
        ":memory:",
        config={
            # `store_files` finds the store beside this folder.
            "temp_directory": str(folder.spill(purpose)),
            "autoinstall_known_extensions": False,
            "python_enable_replacements": False,
        },
    )
    # Connecting by path would return an older build while this process has one open. Cursors do
    # not inherit USE, so the file takes over the name of the default database.
    try:
        connection.execute(
            f"""SET GLOBAL TimeZone = 'UTC';
                SET GLOBAL parquet_metadata_cache = true;
                SET enable_progress_bar = false;
                ATTACH ':memory:' AS opening; USE opening; DETACH memory;
                ATTACH {literal(str(path))} AS memory (TYPE duckdb, READ_ONLY {read_only});
                USE memory; DETACH opening"""
        )
    except duckdb.Error as error:
        raise UserError(f"Cannot open {folder.warehouse}: {error}") from None
    refuse_newer(connection, folder)
    return connection


@cache
def _published_scorers(root: Path) -> Scorers:
    """A folder's functions, which must never be freed: a cursor can outlive its connection, and
    DuckDB would then call freed memory. Every later build has the versions of the earlier ones.
    """
    folder = Folder(root)

    def read(version: str) -> bytes:
        with closing(_attach(folder, folder.warehouse, "models", read_only=True)) as newest:
            return read_payload(newest, version)

    return scorers(read)


def read_payload(connection: duckdb.DuckDBPyConnection, version: str) -> bytes:
    query = f"SELECT payload FROM internal.model_payloads WHERE model_version = {literal(version)}"
    found = connection.sql(query).fetchall()
    if not found:
        raise UserError(f"There is no model version {version}.")
    return bytes(found[0][0])


def define_store_files(connection: duckdb.DuckDBPyConnection, folder: Folder) -> None:
    """Define the macro that turns the names of store files into paths.

    A view cannot ask where its database is, but DuckDB puts its temporary folder beside the file
    that it opened, so a copied or moved folder reads its own store in any client. A client that
    attaches the file to another database gets the place of the last build.
    """
    connection.execute(
        rf"""CREATE OR REPLACE MACRO store_files(names) AS list_transform(names, lambda name:
                CASE WHEN regexp_matches(current_setting('temp_directory'), {_BESIDE})
                THEN regexp_replace(
                    regexp_extract(current_setting('temp_directory'), {_BESIDE}, 1),
                    '[\[*?]', '[\0]', 'g')
                ELSE {literal(escape(folder.root.as_posix()) + "/")} END || 'store/' || name)"""
    )


_BESIDE = literal(r"^(|.*[/\\])warehouse\.duckdb\.tmp[^/\\]*$")
