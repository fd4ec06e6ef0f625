"""Telling a file that has arrived from one that may still be being copied."""

import time
from pathlib import Path

from warehouse.settings import Settings


def is_settled(path: Path, settings: Settings) -> bool:
    """Whether the file has been left alone for `operations.settle_seconds`."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return False
    # Copying tools may keep the source's modification time, but cannot set the change time.
    ages = [time.time() - stamp for stamp in (status.st_mtime, status.st_ctime)]
    return all(abs(age) >= settings.operations.settle_seconds for age in ages)
