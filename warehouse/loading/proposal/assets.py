"""Where a sample names its asset: in a column, its tags, its titles, its sheets or its name."""

import re
from collections.abc import Collection, Sequence
from functools import partial
from itertools import product
from pathlib import PurePosixPath

from warehouse.loading.files import stem_of
from warehouse.loading.names import key, usual_keys
from warehouse.loading.patterns import tag_regex
from warehouse.loading.proposal import paths
from warehouse.loading.proposal.entry import Entry
from warehouse.loading.proposal.mapping import free_columns
from warehouse.loading.proposal.tables import is_time

_NAMED_LIKE = "asset|equip|turbine|machine|device|transformer|anlage|^unit|station|location|source"
_SEPARATORS = "./\\:|_- "
_MAX_SKIPPED = 5


def asset_ids(entry: Entry) -> set[str]:
    """The assets in the entry's column for them, if it has one."""
    places = entry.columns.mapped.get("asset_id", ())
    return {one for at in places for one in entry.sample.distinct(at)}


def find_register_id(entry: Entry, known: Collection[str]) -> None:
    """The register's column with one value per row, by preference the one that events use."""
    unique = {at: p for at, p in free_columns(entry).items() if p.is_unique and not is_time(p)}
    shared = {at: len(set(entry.sample.distinct(at)).intersection(known)) for at in unique}
    ranked = sorted(unique, key=lambda at: (-shared[at], key(unique[at].name) == "objectid"))
    if ranked:
        entry.map("asset_id", ranked[0])
        if not shared[ranked[0]] and entry.score < 3:
            entry.give_up("Nothing shows that its rows are assets.")
        entry.guesses.append(f'asset_id is taken from "{unique[ranked[0]].name}".')


def find_asset(entry: Entry, known: Collection[str], entries: Sequence[Entry]) -> None:
    """For a sample with no column of a usual name. `known` are the other samples' assets."""
    if entry.table == "tags":
        _as_in_readings(entry, entries)
        return
    in_file_names = partial(_in_file_names, entries=entries)
    ways = (_in_column, _in_titles, _in_tags, _in_sheet_names, in_file_names, _in_only_name)
    any(way(entry, known) for way in ways)


def _as_in_readings(entry: Entry, entries: Sequence[Entry]) -> None:
    names = [one for at in entry.columns.mapped.get("tag", ()) for one in entry.sample.distinct(at)]
    for other in entries:
        pattern = other.settings.get("tag_pattern") if other.table == "readings" else None
        if pattern and names and all(re.match(tag_regex(pattern), name) for name in names):
            entry.settings["tag_pattern"] = pattern


def _in_column(entry: Entry, known: Collection[str]) -> bool:
    free = {at: p for at, p in free_columns(entry).items() if p.filled > 0.9 and not is_time(p)}
    if entry.table == "readings":
        free = {at: p for at, p in free.items() if _parts_rows(entry, at)}
    found = [
        at
        for at, p in free.items()
        if 2 * p.distinct.is_in(list(known)).sum() >= len(p.distinct)
        # Any whole numbers can pass for numbered assets.
        and (p.is_text or re.search(f"{_NAMED_LIKE}|(id|no|nr)$", key(p.name)))
    ]
    found = found or [
        at
        for at, p in free.items()
        if re.search(_NAMED_LIKE, key(p.name))
        and not (key(p.name).startswith("unit") and "tag" in entry.columns.mapped)
        and not p.distinct.str.contains(":/").any()
    ]
    if not found and entry.columns.tags:
        found = [at for at, p in free.items() if p.is_text and len(p.distinct) > 1]
        found = found if _has_shared_times(entry) else []
    if found:
        entry.map("asset_id", found[0])
        entry.guesses.append(f'asset_id is taken from "{free[found[0]].name}".')
    return bool(found)


def _parts_rows(entry: Entry, at: int) -> bool:
    """Whether a column of readings could be their asset, as a signal such as `Unit load` cannot."""
    profile = entry.sample.profiles[at]
    if profile.is_text or (len(profile.distinct) == 1 and re.search("(id|no)$", key(profile.name))):
        return True
    is_whole = not profile.distinct.str.contains("[.,]").any()
    return is_whole and _has_shared_times(entry) and not _has_shared_times(entry, at)


def _has_shared_times(entry: Entry, *places: int) -> bool:
    mapped = entry.columns.mapped
    names = [str(at) for at in (*mapped.get("ts", ()), *mapped.get("tag", ()), *places)]
    rows = entry.sample.rows
    return bool(names) and rows.select(names).n_unique() < 0.75 * rows.height


def _in_titles(entry: Entry, known: Collection[str]) -> bool:
    titles = [export.sheet.titles for export in entry.sample.exports]
    for name in (*usual_keys("readings", "asset_id"), "unit"):
        if all(name in one for one in titles):
            entry.settings["values"] = {"asset_id": f"{{{name}}}"}
            return True
    return False


def _in_tags(entry: Entry, known: Collection[str]) -> bool:
    columns = entry.columns
    named_in = ("code", "message") if entry.table == "alarms" else ("tag",)
    places = [at for name in named_in for at in columns.mapped.get(name, ())]
    if columns.tags:
        names = [tag for at, (_, tag) in columns.tags.items() if entry.sample.profiles[at].numbers]
        pattern = _tag_pattern(names, known, is_strict=len(entry.sample.exports) > 1)
    elif places:
        names = entry.sample.distinct(places[0])
        pattern = _tag_pattern(names, known, is_strict=entry.table != "readings")
    else:
        return False
    if not pattern:
        return False
    if entry.table == "alarms":
        entry.map("code", places[0])
    regex = tag_regex(pattern)
    misfits = [tag for _, tag in columns.tags.values() if not re.match(regex, tag)]
    entry.settings |= {"tag_pattern": pattern} | ({"ignore": misfits} if misfits else {})
    parts = next(found for name in names if (found := re.match(regex, name)))
    entry.guesses.append(f'"{parts[0]}" is the tag {parts["tag"]} of {parts["asset_id"]}.')
    if misfits:
        entry.guesses.append(f"Ignored, as they name no asset: {', '.join(misfits)}.")
    return True


def _tag_pattern(names: Sequence[str], known: Collection[str], is_strict: bool) -> str | None:
    """The split that gives known assets, or else several assets that have the same tags.

    Strictly, as in an alarm's text or a file per asset, that needs a separator of paths.
    """
    splits = []
    for separator, skipped in product(_SEPARATORS, range(_MAX_SKIPPED)):
        pattern = separator.join([*"*" * skipped, "{asset_id}", "{tag}"])
        found = [one for name in names if (one := re.match(tag_regex(pattern), name))]
        if not found or len(found) < 0.9 * len(names):
            continue
        assets, tags = ({one[part] for one in found} for part in ("asset_id", "tag"))
        is_path, is_numbered = separator in "./\\:|", all(re.search(r"\d", a) for a in assets)
        if len(assets.intersection(known)) > len(assets) / 2:
            score = 3.0
        elif len(assets) > 1 and (is_path or (is_numbered and not is_strict)):
            score = is_numbered + (len(tags) < len(found))
        else:
            score = 0.5 * (is_path and is_numbered and not is_strict)
        if score:
            splits.append((-score, skipped * (score == 3), max(map(len, assets)), pattern))
    return min(splits)[-1] if splits else None


def _in_sheet_names(entry: Entry, known: Collection[str]) -> bool:
    names = sorted({export.sheet.name or "" for export in entry.sample.exports})
    is_no_asset = any(not paths.names_something(name) for name in names)
    if not set(names) <= set(known) and (len(names) < 2 or is_no_asset):
        return False
    entry.settings["values"] = {"asset_id": "{sheet}"}
    entry.guesses.append(f"Each sheet is an asset, such as {names[0]}.")
    return True


def _in_file_names(entry: Entry, known: Collection[str], entries: Sequence[Entry]) -> bool:
    files = sorted({export.path for export in entry.sample.exports})
    if entry.table == "readings" and "tag" in entry.columns.missing:  # one file per tag
        tags = {path: stem_of(PurePosixPath(path).name) for path in files}
        entry.from_name = {path: {"tag": tag} for path, tag in tags.items()}
        if pattern := _tag_pattern(list(tags.values()), known, is_strict=False):
            entry.settings["tag_pattern"] = pattern
        entry.guesses.append(f"Each file's name is a tag, such as {tags[files[0]]}.")
        return bool(pattern)
    # Assets have a signal more or less, which puts their files in other samples.
    header = set(entry.sample.header)
    alike = [e for e in entries if 2 * len(header.intersection(e.sample.header)) > len(header)]
    with_alike = sorted({export.path for other in alike for export in other.sample.exports})
    if ids := paths.assets_in(files, known) or paths.assets_in(with_alike or files, known):
        entry.from_name = {path: {"asset_id": ids[path]} for path in files}
        entry.guesses.append(f"A file's name holds its asset: {files[0]} is {ids[files[0]]}.")
    return bool(ids)


def _in_only_name(entry: Entry, known: Collection[str]) -> bool:
    if entry.table != "readings":
        return False
    name = paths.without_dates(stem_of(entry.sample.exports[0].path.rpartition("/")[2]))
    name = name if name and not entry.from_name else "plant"
    entry.settings["values"] = {"asset_id": name}
    entry.questions.append(
        f'Nothing names an asset, so all the rows go to one called "{name}". Put its id in values.'
    )
    return True
