"""Which files of a folder feed which table. It reads none of them, so a sensor can call it."""

import glob
import json
import os
import posixpath
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

from warehouse.loading.patterns import to_regex
from warehouse.schema import inputs
from warehouse.settings import Settings
from warehouse.settings.source import PLACEHOLDER, Source
from warehouse.storage.folder import Folder

KINDS = {
    **dict.fromkeys(["csv", "tsv", "txt", "tab", "dat"], "text"),
    **dict.fromkeys(["jsonl", "ndjson", "json"], "json"),
    **dict.fromkeys(["xlsx", "xlsm", "xlsb", "xls", "ods"], "workbook"),
    **dict.fromkeys(["parquet", "pq"], "parquet"),
}
PACKINGS = (".gz", ".bz2", ".xz")
_TEMPORARY = re.compile(
    r"(?i)^(\.|~\$|thumbs\.db$|desktop\.ini$)|\.(tmp|\w*part(ial)?|crdownload)$"
)
_NAMED_TABLE = re.compile(rf"(?i)(?:^|/)({'|'.join(t.name for t in inputs.TABLES)})(?![a-z])")
_CONVENTIONS = {
    t.name: Source.model_validate({"table": t.name, "path": "data"}) for t in inputs.TABLES
}


@dataclass(frozen=True)
class Feed:
    """A file and the source that it belongs to."""

    file: Path
    path: str
    """As it is recorded and shown: relative to the folder, with forward slashes."""
    source: Source
    from_name: dict[str, str] = field(default_factory=dict)
    """The values that the source's pattern takes from the file's name."""

    @property
    def is_conventional(self) -> bool:
        """Whether it is fed by its place in `data/`, with no settings."""
        return self.source is _CONVENTIONS[self.source.table]

    @property
    def asset_in_name(self) -> str | None:
        """The asset of `data/readings/T01.csv`, for a file that has no column for it."""
        named = re.fullmatch(rf"(?i)data/{self.source.table}/([^/]+)", self.path)
        if not named or not self.is_conventional:
            return None
        stem = stem_of(named[1])
        is_no_id = re.search(rf"(?i)(19|20)\d\d|export|data|part|{self.source.table}", stem)
        return None if is_no_id else stem

    @cached_property
    def mapping(self) -> str:
        """All that the settings say about how to read it, as text that compares stably."""
        left_out = {"path", "timezone", "max_rejected"}
        settings = self.source.model_dump(mode="json", exclude_defaults=True, exclude=left_out)
        return json.dumps(settings | {"from_name": self.from_name}, sort_keys=True)


@dataclass
class Listing:
    feeds: list[Feed] = field(default_factory=list)
    strays: dict[str, Path] = field(default_factory=dict)
    """Files in `data/`, or under a source's pattern, that feed no table."""
    idle: list[Source] = field(default_factory=list)
    """Sources that match no file."""


def input_files(folder: Folder, settings: Settings) -> list[Path]:
    """Every file that a build looks at."""
    listing = list_files(folder, settings)
    return sorted({*(feed.file for feed in listing.feeds), *listing.strays.values()})


def list_files(folder: Folder, settings: Settings) -> Listing:
    listing, seen = Listing(), dict(walk(folder, folder.data))
    in_data = dict(seen)
    for source in settings.source:
        pattern = path_pattern(folder, source)
        found = dict(_glob(folder, PLACEHOLDER.sub("*", pattern)))
        seen |= found
        feeds = [
            feed
            for path, file in found.items()
            if (kind_of(path) or not pattern.endswith("*"))
            and (feed := _feed(source, pattern, file, path))
        ]
        listing.feeds += feeds
        if not feeds:
            listing.idle.append(source)
    claimed = {feed.file for feed in listing.feeds}
    listing.feeds += [
        feed
        for path, file in in_data.items()
        if file not in claimed and (feed := _by_convention(file, path))
    ]
    claimed = {feed.file for feed in listing.feeds}
    listing.strays = {path: file for path, file in seen.items() if file not in claimed}
    return listing


def feeds_of(folder: Folder, settings: Settings) -> Callable[[str], list[Feed]]:
    """A function that says what a file of some name would feed, though it is no longer there."""
    patterns = [(source, path_pattern(folder, source)) for source in settings.source]

    @cache
    def find(path: str) -> list[Feed]:
        file = folder.root / path
        feeds = [_feed(source, pattern, file, path) for source, pattern in patterns]
        return [feed for feed in (feeds if any(feeds) else [_by_convention(file, path)]) if feed]

    return find


def kind_of(path: str) -> str | None:
    return KINDS.get(_unpacked(path).rpartition(".")[2].lower())


def stem_of(name: str) -> str:
    return Path(_unpacked(name)).stem


def table_in_name(path: str) -> str | None:
    """The table with which the name of a file, or of a folder above it, begins."""
    named = _NAMED_TABLE.search(path)
    return named[1].lower() if named else None


def path_pattern(folder: Folder, source: Source) -> str:
    path = posixpath.normpath(source.path.replace("\\", "/"))
    if Path(path).is_relative_to(folder.root):
        path = Path(path).relative_to(folder.root).as_posix()
    if (folder.root / path).is_dir():
        return posixpath.normpath(f"{glob.escape(path)}/**/*")
    return glob.escape(path) if (folder.root / path).exists() else re.sub(r"\*\*$", "**/*", path)


def walk(folder: Folder, directory: Path) -> Iterator[tuple[str, Path]]:
    """The files under a directory of the folder, by their recorded names."""
    inside = directory.relative_to(folder.root).as_posix()
    return _glob(folder, posixpath.normpath(f"{glob.escape(inside)}/**/*"))


def _glob(folder: Folder, pattern: str) -> Iterator[tuple[str, Path]]:
    # Path.glob takes neither `..` before a wildcard nor an absolute pattern.
    for name in sorted(glob.glob(pattern, root_dir=folder.root, recursive=True)):  # noqa: PTH207
        file = folder.root / name
        is_ours = name.split(os.sep)[0] in ("store", "feedback")  # noqa: PTH206
        if not is_ours and not _TEMPORARY.search(file.name) and file.is_file():
            yield os.fsencode(name).decode("utf-8", "replace").replace(os.sep, "/"), file


def _feed(source: Source, pattern: str, file: Path, path: str) -> Feed | None:
    named = re.match(to_regex(pattern), path, re.IGNORECASE if os.name == "nt" else 0)
    return Feed(file, path, source, named.groupdict()) if named else None


def _by_convention(file: Path, path: str) -> Feed | None:
    table = path.startswith("data/") and kind_of(path) and table_in_name(path)
    return Feed(file, path, _CONVENTIONS[table]) if table else None


def _unpacked(path: str) -> str:
    return path.rpartition(".")[0] if path.lower().endswith(PACKINGS) else path
