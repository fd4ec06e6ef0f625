"""Removing store files that no build lists any more, but never under a reader.

A reader of an earlier build holds a lock on that build's file, even after it was replaced. So a
publish keeps a link to the old file and a list of its parts, and the parts stay while it is locked.
"""

import os
import sys
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

from warehouse.storage.folder import Folder

if sys.platform != "win32":  # Windows replaces no open file, so it has no earlier readers
    import fcntl

_OUR_FILES = "*-" + "[0-9a-f]" * 32 + ".parquet"


def lease(path: Path) -> BinaryIO:
    """Mark the warehouse file as being read, until the result is closed or dropped.

    DuckDB takes a lock too, but a process loses it when any of its connections closes.
    """
    file = path.open("rb")
    if sys.platform != "win32":
        fcntl.flock(file, fcntl.LOCK_SH)
    return file


def retire(folder: Folder, files: Collection[str]) -> None:
    """Note the parts of the published build, which is about to be replaced."""
    if not folder.warehouse.exists():
        return
    folder.retired.mkdir(exist_ok=True)
    listing = folder.retired / f"{uuid4().hex}.txt"
    listing.write_text("\n".join(files))
    if sys.platform != "win32":
        with suppress(OSError):  # a file system with no hard links has only the grace period
            os.link(folder.warehouse, listing.with_suffix(".duckdb"))


def sweep(folder: Folder, published: Collection[str], grace_seconds: float) -> None:
    """Remove the files that neither the published build nor a reader needs."""
    needed = set(published)
    for listing in folder.retired.glob("*.txt"):
        link = listing.with_suffix(".duckdb")
        if link.exists() and _is_read(link, folder):
            listing.touch()
        else:
            link.unlink(missing_ok=True)
        if link.exists() or time.time() - listing.stat().st_mtime < grace_seconds:
            needed.update(listing.read_text().splitlines())
        else:
            listing.unlink()
    for path in folder.store.glob(_OUR_FILES):
        if path.name not in needed:
            with suppress(PermissionError):  # open elsewhere on Windows: the next sweep takes it
                path.unlink()


def _is_read(link: Path, folder: Folder) -> bool:
    if sys.platform == "win32" or (folder.warehouse.exists() and link.samefile(folder.warehouse)):
        return False
    with link.open("r+b") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            return True
    return False
