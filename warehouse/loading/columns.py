"""What each column of a file means, given its header and its source."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from fnmatch import fnmatchcase

from warehouse.errors import suggestion
from warehouse.loading.files import Feed
from warehouse.loading.names import (
    DATE_AND_TIME,
    JOURNALS,
    LONG_QUALITY,
    ROW_NUMBERS,
    key,
    usual_keys,
)
from warehouse.loading.patterns import tag_regex
from warehouse.schema import TABLES

Header = tuple[str, ...]


@dataclass
class Columns:
    """Columns of the file are given by their position."""

    header: Header
    mapped: dict[str, tuple[int, ...]] = field(default_factory=dict)
    tags: dict[int, tuple[str | None, str]] = field(default_factory=dict)
    """A wide file's signals, each with the asset that its name holds, if any."""
    flags: dict[int, int] = field(default_factory=dict)
    """The quality column of a signal that has its own."""
    doubt: int | None = None
    """PI's `Questionable`, which it gives beside the quality."""
    raised: tuple[int, str] | None = None
    """In a journal, the column that tells what an event is, and a pattern for a raised alarm."""
    attributes: dict[int, str] = field(default_factory=dict)
    takes_asset_from_name: bool = False
    missing: list[str] = field(default_factory=list)
    """Required columns of the table that nothing feeds."""
    problems: list[str] = field(default_factory=list)
    """Why the file cannot be read this way."""

    @property
    def unused(self) -> list[str]:
        used = {*self.tags, *self.flags.values(), *self.attributes, self.doubt}
        used = used.union(*self.mapped.values(), (self.raised or ())[:1])
        return [name for at, name in enumerate(self.header) if name and at not in used]

    def find(self, name: str) -> int | None:
        """The column of this name, however it is spelt; or None, with a problem noted."""
        found = [at for at, cell in enumerate(self.header) if cell == name]
        found = found or [at for at, cell in enumerate(self.header) if key(cell) == key(name)]
        if len(found) > 1:
            self.problems.append(f'it has {len(found)} columns named "{name}".')
        if not found:
            self.problems.append(f'it has no column "{name}".{suggestion(name, self.header)}')
        return found[0] if found else None


def match_columns(feed: Feed, header: Header) -> Columns:
    source, table, columns = feed.source, TABLES[feed.source.table], Columns(header)
    for name, given in source.columns.items():
        found = [columns.find(one) for one in ([given] if isinstance(given, str) else given)]
        if found and None not in found:
            columns.mapped[name] = tuple(at for at in found if at is not None)
    taken = set[int]().union(*columns.mapped.values(), _ignored(columns, source.ignore))
    free = {at: name for at, name in enumerate(header) if name and at not in taken}

    settled = {*source.columns, *source.values, *feed.from_name}
    settled |= {"asset_id"} if source.tag_pattern else set()
    settled |= {"tag", "value"} if source.layout == "wide" else set()
    for name in (column.name for column in table.visible if column.name not in settled):
        if usual := _usual(columns, free, table.name, name):
            columns.mapped[name] = usual
            free = {at: cell for at, cell in free.items() if at not in usual}

    present = settled | columns.mapped.keys()
    is_unsaid = feed.is_conventional and table.name == "readings"
    if source.layout == "wide" or (is_unsaid and not present & {"tag", "value"}):
        present |= {"tag", "value"}
        _take_tags(columns, free, source.tag_pattern)
    elif table.name == "readings":
        _take_flags(columns, free, "quality" in present)
    elif table.name == "alarms":
        _take_event_type(columns, free)
    elif table.is_open:
        _take_attributes(columns, free, [column.name for column in table.columns])
    if "asset_id" not in present and table.has("ts") and feed.asset_in_name:
        present.add("asset_id")
        columns.takes_asset_from_name = True

    columns.missing = [c.name for c in table.visible if c.is_required and c.name not in present]
    if table.name == "alarms" and source.tag_pattern and "code" not in present:
        columns.missing.append("code")
    elif table.name == "alarms" and not present & {"code", "message"}:
        columns.missing.append("message")
    columns.problems += [_how_to_give(name, list(free.values())) for name in columns.missing]
    return columns


def _ignored(columns: Columns, patterns: Sequence[str]) -> set[int]:
    found = set()
    for pattern in patterns:
        hits = {
            at
            for at, name in enumerate(columns.header)
            if key(name) == key(pattern) or fnmatchcase(name.casefold(), pattern.casefold())
        }
        # One list serves files with different columns, so only a likely misspelling is refused.
        if not hits and "*" not in pattern:
            alike = [
                n for n in columns.header if re.findall(r"\d", n) == re.findall(r"\d", pattern)
            ]
            if near := get_close_matches(key(pattern), map(key, alike), n=1, cutoff=0.85):
                meant = next(name for name in alike if key(name) == near[0])
                columns.problems.append(
                    f'ignore names no column "{pattern}". Did you mean "{meant}"?'
                )
        found |= hits
    return found


def _usual(columns: Columns, free: dict[int, str], table: str, name: str) -> tuple[int, ...]:
    places = {key(cell): at for at, cell in free.items()}
    best = next((usual for usual in usual_keys(table, name) if usual in places), None)
    if best is None:
        return ()
    for pair in (*DATE_AND_TIME, ("floatvalue", "intvalue")):
        if best in pair and all(part in places for part in pair):
            return tuple(places[part] for part in pair)
    same = [at for at, cell in free.items() if cell == columns.header[places[best]]]
    if best == "description":  # SAP gives the order's text, then those of its objects
        return (same[0],)
    found = columns.find(columns.header[places[best]])
    return () if found is None else (found,)


def _take_flags(columns: Columns, free: dict[int, str], has_quality: bool) -> None:
    places = {key(name): at for at, name in free.items()}
    columns.doubt = places.get("questionable")
    if not has_quality and (found := [places[name] for name in LONG_QUALITY if name in places]):
        columns.mapped["quality"] = (found[0],)


def _take_event_type(columns: Columns, free: dict[int, str]) -> None:
    keys = set(map(key, columns.header))
    for at, name in free.items():
        for own, other, raised in JOURNALS:
            if key(name) == own and other in keys:
                columns.raised = (at, raised)


def _take_tags(columns: Columns, free: dict[int, str], pattern: str | None) -> None:
    places = {key(name): at for at, name in free.items()}
    for at, name in free.items():
        if f"{key(name)}quality" in places:
            columns.flags[at] = places[f"{key(name)}quality"]
    others = {*usual_keys("readings", "ts"), *usual_keys("readings", "asset_id")}
    flags, seen = set(columns.flags.values()), set()
    for at, name in free.items():
        if at in flags or key(name) in others or ROW_NUMBERS.fullmatch(name):
            continue
        if (timed := re.fullmatch("(.+)(timestamp|datetime)", key(name))) and timed[1] in places:
            columns.problems.append(
                f'"{name}" gives one tag its own times. Export a row per reading, or give each '
                "tag a [[source]] that names its ts and value."
            )
        parts = re.match(tag_regex(pattern), name) if pattern else None
        if pattern and not parts:
            columns.problems.append(f'column "{name}" does not fit tag_pattern; add it to ignore.')
        columns.tags[at] = (parts["asset_id"], parts["tag"]) if parts else (None, name)
        if columns.tags[at] in seen:
            columns.problems.append(f'it has two columns for the tag "{name}".')
        seen.add(columns.tags[at])
    if not columns.tags:
        columns.problems.append("it has no column of values.")


def _take_attributes(columns: Columns, free: dict[int, str], declared: list[str]) -> None:
    taken = {name.casefold() for name in declared}
    for at, name in free.items():
        unique, count = name, 1
        while unique.casefold() in taken:
            count += 1
            unique = f"{name}_{count}"
        taken.add(unique.casefold())
        columns.attributes[at] = unique


def _how_to_give(name: str, candidates: list[str]) -> str:
    other_ways = {
        "asset_id": ', values = { asset_id = "…" }, {asset_id} in path, or tag_pattern',
        "tag": ', or layout = "wide" if each tag has a column',
        "message": ", or a column for code",
    }
    return (
        f"no column holds {name}.{suggestion(name, candidates)} In a [[source]], "
        f'set columns = {{ {name} = "…" }}{other_ways.get(name, "")}.'
    )
