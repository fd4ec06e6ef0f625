"""Telling whether a file changed: by its size and times first, and only then by its content."""

import json
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any

from warehouse.storage.folder import Folder

_BLOCK_BYTES = 1 << 20


def digests(folder: Folder, table: str, files: Mapping[str, Path]) -> dict[str, str]:
    """Each file's digest, by path. Only files that were touched since the last call are read."""
    cache = folder.state / f"digests-{table}.json"
    try:
        known = json.loads(cache.read_bytes())
    except (FileNotFoundError, ValueError):
        known = {}
    current: dict[str, list[Any]] = {}
    for path, file in files.items():
        status = file.stat()
        stamp = [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
        *last_stamp, last_digest = known.get(path, [None])
        current[path] = [*stamp, last_digest if stamp == last_stamp else digest(file, stamp[0])]
    if current != known:
        cache.write_text(json.dumps(current), "ascii")
    return {path: entry[-1] for path, entry in current.items()}


def digest(file: Path, size: int) -> str:
    """SHA-256 of the file's first `size` bytes."""
    content = sha256()
    with file.open("rb") as stream:
        while block := stream.read(min(size - stream.tell(), _BLOCK_BYTES)):
            content.update(block)
    return content.hexdigest()
