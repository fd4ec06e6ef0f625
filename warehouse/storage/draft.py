"""Write, audit, publish: a build works on a copy, which one rename makes the warehouse."""

import logging
import os
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from warehouse.errors import UserError
from warehouse.storage.folder import Folder

log = logging.getLogger("gridvitals")

REPLACE_WAIT_SECONDS = 60.0


@contextmanager
def writer_lock(folder: Folder) -> Iterator[None]:
    """One writer at a time; the others wait their turn. The system frees it if a writer dies."""
    folder.state.mkdir(exist_ok=True)
    lock = FileLock(folder.state / "writer.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        log.warning("Waiting for another build of this folder to finish")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


@contextmanager
def draft_file(folder: Folder) -> Iterator[Path]:
    """A private copy of the published file, or a free path before the first build."""
    shutil.rmtree(folder.scratch, ignore_errors=True)
    shutil.rmtree(folder.spill("build"), ignore_errors=True)
    folder.scratch.mkdir()
    path = folder.scratch / "draft.duckdb"
    try:
        if folder.warehouse.exists():
            shutil.copy(folder.warehouse, path)
        yield path
    finally:
        shutil.rmtree(folder.scratch, ignore_errors=True)


def publish(folder: Folder, draft: Path, new_files: Iterable[Path]) -> None:
    """Make a closed draft the warehouse, once it and the files that it lists are on disk."""
    for path in (*new_files, folder.store, draft):
        sync(path)
    deadline = time.monotonic() + REPLACE_WAIT_SECONDS
    while True:
        try:
            draft.replace(folder.warehouse)
            break
        except PermissionError:
            if time.monotonic() >= deadline:
                raise UserError(
                    f"Cannot replace {folder.warehouse}: another program has it open, and Windows "
                    "does not replace an open file. Close that program and build again. "
                    "The last build is still published."
                ) from None
            time.sleep(0.2)
    sync(folder.root)


def sync(path: Path) -> None:
    """Force a file, or a folder's list of names, onto the disk."""
    if not path.exists() or (path.is_dir() and os.name == "nt"):
        return
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
