"""What a build must read, and which loaded rows came from settings that no longer hold."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from warehouse.build import Build
from warehouse.loading import digests, records
from warehouse.loading.files import Feed, feeds_of
from warehouse.loading.records import Record
from warehouse.settings import Settings

WALL_CLOCK = {"dates", "local times"}
"""The facts of a file whose reading depends on the time zone."""
ABSOLUTE = {"times with offsets", "absolute times"}
ASSET_IN_NAME = "asset from the file name"
_SAME_DELIVERY_SECONDS = 60


@dataclass(frozen=True)
class Arrival:
    feed: Feed
    digest: str
    size_bytes: int
    before: Record | None
    """The version of the file that this one follows."""


@dataclass
class Plan:
    known: list[Record]
    arrivals: list[Arrival] = field(default_factory=list)
    """In the order in which their rows take precedence."""
    undone: list[Record] = field(default_factory=list)
    """Read wrongly, and to be taken out. An arrival of the same path takes their place in line."""
    rezoned: dict[Record, str] = field(default_factory=dict)
    """Files that are gone, whose local times belong in another zone."""
    outdated: list[Record] = field(default_factory=list)
    """Files that are gone, and were read with other settings."""
    forgotten: list[str] = field(default_factory=list)


def zone_of(feed: Feed, settings: Settings) -> str:
    return feed.source.timezone or settings.timezone or "UTC"


def make_plan(build: Build, table: str, all_feeds: Sequence[Feed]) -> Plan:
    feeds: dict[str, dict[str, Feed]] = defaultdict(dict)
    for feed in all_feeds:
        if feed.source.table == table:
            feeds[feed.path][feed.mapping] = feed
    files = {path: next(iter(by_mapping.values())).file for path, by_mapping in feeds.items()}
    now = digests.digests(build.folder, table, files)
    plan = Plan(_follow_renames(build, records.read(build, table), feeds, now))
    history: dict[str, list[Record]] = defaultdict(list)
    for record in plan.known:
        if record.status != "forgotten":
            history[record.path].append(record)
    forgotten = {(r.digest, *r.from_name.values()) for r in plan.known if r.status == "forgotten"}

    current: set[Record] = set()
    for path, by_mapping in feeds.items():
        wanted = [
            feed
            for feed in by_mapping.values()
            if (now[path], *feed.from_name.values()) not in forgotten
        ]
        if wanted:
            current.update(_compare(build, plan, wanted, now[path], history[path]))
        else:
            plan.forgotten.append(path)
    for path in {feed.path for feed in all_feeds} - feeds.keys():
        plan.undone += history.get(path, [])  # the file now feeds other tables only
    gone = {r for versions in history.values() for r in versions} - current - set(plan.undone)
    _check_gone(build, plan, table, gone)
    plan.arrivals = _in_order_of_delivery(plan.arrivals, build.settings)
    return plan


def _compare(
    build: Build, plan: Plan, feeds: list[Feed], digest: str, history: list[Record]
) -> list[Record]:
    """Plan one file, and return the records that are up to date with it."""
    newest = newest_version(history)
    holding = [r for r in newest if any(_holds(r, feed, build.settings) for feed in feeds)]
    if newest and newest[0].digest == digest:
        plan.undone += [record for record in newest if record not in holding]
        done = {record.mapping for record in holding}
        feeds = [feed for feed in feeds if feed.mapping not in done]
        before = None
    else:
        before = newest[0] if newest else None
        file = feeds[0].file
        is_wrong = before and (holding != newest or _ended_mid_line(file, before.size_bytes))
        if before and is_wrong and digests.digest(file, before.size_bytes) == before.digest:
            plan.undone += newest  # the file has only grown, so it still has all their rows
        holding = []
    plan.arrivals += [Arrival(feed, digest, feed.file.stat().st_size, before) for feed in feeds]
    return holding


def newest_version(history: list[Record]) -> list[Record]:
    start = len(history)
    while start and history[start - 1].digest == history[-1].digest:
        start -= 1
    return history[start:]


def _holds(record: Record, feed: Feed, settings: Settings) -> bool:
    is_same_zone = record.timezone == zone_of(feed, settings) or not record.facts & WALL_CLOCK
    return record.mapping == feed.mapping and is_same_zone


def _ended_mid_line(file: Path, size: int) -> bool:
    with file.open("rb") as stream:
        stream.seek(max(size - 1, 0))
        return re.fullmatch(rb"[^\r\n]{2}", stream.read(2)) is not None


def _follow_renames(
    build: Build, known: list[Record], feeds: dict[str, dict[str, Feed]], now: dict[str, str]
) -> list[Record]:
    """A rotated export is the file that it was. Read as new, it would undo later corrections."""
    left: dict[str, list[Record]] = defaultdict(list)
    for record in known:
        if record.status != "forgotten" and now.get(record.path) != record.digest:
            left[record.digest].append(record)
    seen = {(record.path, record.digest) for record in known}
    moved = {}
    for path, digest in now.items():
        if digest in left and (path, digest) not in seen:
            same = [r for r in left[digest] if r.path == left[digest][-1].path]
            is_named = any(ASSET_IN_NAME in record.facts for record in same)
            if not is_named and any(record.mapping in feeds[path] for record in same):
                records.update(build, [record.file_id for record in same], path=path)
                moved |= {record: replace(record, path=path) for record in same}
                del left[digest]
    return [moved.get(record, record) for record in known]


def _check_gone(build: Build, plan: Plan, table: str, gone: Iterable[Record]) -> None:
    finder = feeds_of(build.folder, build.settings)
    for record in sorted(gone, key=lambda one: one.file_id):
        feeds = [feed for feed in finder(record.path) if feed.source.table == table]
        same = [feed for feed in feeds if feed.mapping == record.mapping]
        if not feeds or record.status != "loaded":
            continue
        is_movable = not record.facts & ABSOLUTE
        zone = zone_of((same or feeds)[0], build.settings)
        is_misplaced = zone != record.timezone and bool(record.facts & WALL_CLOCK)
        if is_misplaced and is_movable:
            plan.rezoned[record] = zone
        if not same or (is_misplaced and not is_movable):
            plan.outdated.append(record)


def _in_order_of_delivery(arrivals: list[Arrival], settings: Settings) -> list[Arrival]:
    """Older files first. Copying shuffles those saved together, so they go by source and name."""
    places = {id(source): at for at, source in enumerate(settings.source)}
    times = [arrival.feed.file.stat().st_mtime for arrival in arrivals]
    delivery, last = {}, float("-inf")
    for time in sorted(times):
        delivery[time] = time if time - last > _SAME_DELIVERY_SECONDS else delivery[last]
        last = time

    def rank(at: int) -> tuple[float, int, list[tuple[str, int]]]:
        stem = re.sub(r"(\.[a-zA-Z]\w*)+$", "", arrivals[at].feed.path)
        parts = re.findall(r"(\D*)(\d*)", stem.casefold())
        place = places.get(id(arrivals[at].feed.source), len(places))
        return delivery[times[at]], place, [(text, int(number or -1)) for text, number in parts]

    return [arrivals[at] for at in sorted(range(len(arrivals)), key=rank)]
