"""What a build must read, and which loaded rows came from settings that no longer hold."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from zoneinfo import ZoneInfo

from warehouse.build import Build
from warehouse.loading import digests, records
from warehouse.loading.files import PACKINGS, Feed, feeds_of, kind_of
from warehouse.loading.records import Record
from warehouse.settings import Settings

WALL_CLOCK = {"dates", "local times"}
"""The facts of a file whose reading depends on the time zone."""
ABSOLUTE = {"times with offsets", "absolute times"}
ASSET_IN_NAME = "asset from the file name"
APPENDED = "appended rows"
_SAME_DELIVERY_SECONDS = 60


@dataclass(frozen=True)
class Arrival:
    feed: Feed
    digest: str
    size_bytes: int
    before: Record | None
    """The version of the file that this one follows."""
    continues: tuple[Record, ...] = ()
    """The versions that it only appends to. Their rows are not read again."""

    @property
    def start(self) -> int:
        return self.continues[-1].size_bytes if self.continues else 0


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
    sizes = {path: file.stat().st_size for path, file in files.items()}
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
            current.update(_compare(build, plan, wanted, now[path], sizes[path], history[path]))
        else:
            plan.forgotten.append(path)
    for path in {feed.path for feed in all_feeds} - feeds.keys():
        plan.undone += history.get(path, [])  # the file now feeds other tables only
    gone = {r for versions in history.values() for r in versions} - current - set(plan.undone)
    _check_gone(build, plan, table, gone)
    plan.arrivals = _in_order_of_delivery(plan.arrivals, build.settings)
    return plan


def _compare(
    build: Build, plan: Plan, feeds: list[Feed], digest: str, size: int, history: list[Record]
) -> list[Record]:
    """Plan one file, and return the records that are up to date with it."""
    newest = _whole_version(history)
    stale = {r.mapping for r in newest if not any(_holds(r, f, build.settings) for f in feeds)}
    holding = [record for record in newest if record.mapping not in stale]
    before, file = newest[-1] if newest else None, feeds[0].file
    if before and before.digest == digest:
        plan.undone += [record for record in newest if record.mapping in stale]
        done = {record.mapping for record in holding}
        plan.arrivals += [Arrival(f, digest, size, None) for f in feeds if f.mapping not in done]
        return holding
    continued: list[Record] = []
    if before and size > before.size_bytes:
        is_wrong = stale or re.fullmatch(rb"[^\r\n]{2}", _seam(file, before))
        can_resume = _can_resume(feeds, newest)
        if (is_wrong or can_resume) and digests.digest(file, before.size_bytes) == before.digest:
            # The file has only grown, so it still has all their rows.
            (plan.undone if is_wrong else continued).extend(newest)
    for feed in feeds:
        own = tuple(record for record in continued if record.mapping == feed.mapping)
        plan.arrivals.append(Arrival(feed, digest, size, before, own))
    return []


def newest_version(history: list[Record]) -> list[Record]:
    start = len(history)
    while start and history[start - 1].digest == history[-1].digest:
        start -= 1
    return history[start:]


def _holds(record: Record, feed: Feed, settings: Settings) -> bool:
    is_same_zone = record.timezone == zone_of(feed, settings) or not record.facts & WALL_CLOCK
    return record.mapping == feed.mapping and is_same_zone


def _whole_version(history: list[Record]) -> list[Record]:
    """The newest version, with those that it only appended to."""
    start = max(len(history) - 1, 0)
    while start and (
        APPENDED in history[start].facts or history[start - 1].digest == history[start].digest
    ):
        start -= 1
    return history[start:]


def _seam(file: Path, before: Record) -> bytes:
    """The last byte of the version before, and the next."""
    with file.open("rb") as stream:
        stream.seek(max(before.size_bytes - 1, 0))
        return stream.read(2)


def _can_resume(feeds: list[Feed], loaded: list[Record]) -> bool:
    """Whether lines added to a file can be read without those before them."""
    path, before = feeds[0].path, loaded[-1]
    # Only the rows before them tell in which pass of autumn's repeated hour they are.
    ends = [r.last_ts.astimezone(ZoneInfo(r.timezone)) for r in loaded[-len(feeds) :] if r.last_ts]
    return (
        kind_of(path) == "text"
        and not path.lower().endswith(PACKINGS)
        and not re.search("(?i)utf.?(16|32)", before.read_as)
        and {feed.mapping for feed in feeds} == {record.mapping for record in loaded}
        and all(end.replace(fold=0).utcoffset() == end.replace(fold=1).utcoffset() for end in ends)
        and _seam(feeds[0].file, before).startswith(b"\n")
    )


def _follow_renames(
    build: Build, known: list[Record], feeds: dict[str, dict[str, Feed]], now: dict[str, str]
) -> list[Record]:
    """A rotated export is the file that it was. Read as new, it would undo later corrections."""
    left: dict[str, list[Record]] = defaultdict(list)
    for record in known:
        if record.status != "forgotten" and now.get(record.path) != record.digest:
            left[record.digest].append(record)
    seen = {(record.path, record.digest) for record in known}
    moved: dict[Record, Record] = {}
    for path, digest in now.items():
        if digest in left and (path, digest) not in seen:
            last = left[digest][-1]
            versions = [r for r in known if r.path == last.path and r.status != "forgotten"]
            same = _whole_version(versions[: versions.index(last) + 1])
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
    delivery: dict[float, float] = {}
    last = float("-inf")
    for time in sorted(times):
        delivery[time] = time if time - last > _SAME_DELIVERY_SECONDS else delivery[last]
        last = time

    def rank(at: int) -> tuple[float, int, list[tuple[str, int]]]:
        stem = re.sub(r"(\.[a-zA-Z]\w*)+$", "", arrivals[at].feed.path)
        parts = re.findall(r"(\D*)(\d*)", stem.casefold())
        place = places.get(id(arrivals[at].feed.source), len(places))
        return delivery[times[at]], place, [(text, int(number or -1)) for text, number in parts]

    return [arrivals[at] for at in sorted(range(len(arrivals)), key=rank)]
