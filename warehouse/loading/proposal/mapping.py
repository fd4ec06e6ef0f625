"""A sample's columns: by their usual names first, and then by what they hold."""

import re

from warehouse.loading.names import key
from warehouse.loading.proposal.entry import Entry
from warehouse.loading.proposal.samples import Profile
from warehouse.loading.proposal.tables import is_time

_NAMED_LIKE = {
    "ts": "start|begin|detect|raise|occur|incident|finish|complet|time|date",
    "commissioned_on": "install|commission|built|inservice",
    "tag": "tag|point|signal|sensor|channel|metric|item|name",
    "value": "val|reading|measure",
    "message": "message|text|descr|remark|alarm|event",
    "action": "action|work|text|descr|remark|summary|task|note|comment",
    "defect_type": "(fault|defect|failure)(type|kind|class)|component",
}
_ENDS = {"alarms": "cleared_at", "defects": "ended_at"}


def map_columns(entry: Entry) -> None:
    """Everything but the asset, where that has no usual name."""
    is_readings = entry.table == "readings"
    if is_readings and not _is_long(entry):
        entry.settings["layout"] = "wide"
    if "ts" in entry.columns.missing:
        _guess_time(entry)
    for name in entry.columns.missing:
        if name in ("tag", "value", "message", "action"):
            _guess(entry, name, _free(entry, is_text=name != "value"))
    if "action" in entry.columns.missing and (part := entry.columns.mapped.get("component")):
        entry.map("action", *part)
        entry.map("component", *part)
        entry.guesses.append("No column says what was done, so the component is the action.")
    if entry.table == "defects" and "defect_type" not in entry.columns.mapped:
        _guess(entry, "defect_type", _free(entry, is_text=True))
    if entry.table == "assets" and "commissioned_on" not in entry.columns.mapped:
        years = {at: p for at, p in _free(entry).items() if p.dates > 0.8 or _is_years(p)}
        _guess(entry, "commissioned_on", years)
    if entry.table == "tags" and not entry.columns.mapped.keys() & {"limit_low", "limit_high"}:
        entry.questions.append("No column is known as a warning limit: map limit_low, limit_high.")
    if entry.table == "repairs" and "is_planned" not in entry.columns.mapped:
        _guess_order_type(entry)


def finish_columns(entry: Entry) -> None:
    """Leave out a wide file's columns that are no signals, and spell the mapping out."""
    profiles, columns = entry.sample.profiles, entry.columns
    ignored = [
        profile.name
        for profile in (profiles[at] for at in columns.tags)
        if profile.is_text or (profile.is_counter and profile is profiles[0])
    ]
    if ignored:
        entry.settings["ignore"] = [*entry.settings.get("ignore", ()), *ignored]
        entry.guesses.append(
            f"Ignored, as they hold no measurements: {', '.join(ignored)}. "
            "`words` can turn a column's states into numbers."
        )
    for name, places in columns.mapped.items():
        # A name that the header has twice can only be found by the loader's own rule.
        given = [columns.header[at] for at in places]
        if given != [name] and all(columns.header.count(one) == 1 for one in given):
            entry.map(name, *places)


def free_columns(entry: Entry) -> dict[int, Profile]:
    taken = set[int]().union(*entry.columns.mapped.values())
    return {at: p for at, p in enumerate(entry.sample.profiles) if p.name and at not in taken}


def _is_long(entry: Entry) -> bool:
    if "value" in entry.columns.mapped:
        return True
    numbers = [p for p in free_columns(entry).values() if p.numbers > 0.8 and not is_time(p)]
    texts = _free(entry, is_text=True).values()
    has_tag = any(re.search("tag|signal|channel|metric", key(p.name)) for p in texts)
    return len(numbers) == 1 and (has_tag or "tag" in entry.columns.mapped)


def _free(entry: Entry, is_text: bool | None = None) -> dict[int, Profile]:
    return {
        at: profile
        for at, profile in free_columns(entry).items()
        if profile.filled
        and (is_text is None or (not is_time(profile) and is_text == profile.is_text))
    }


def _guess(entry: Entry, name: str, candidates: dict[int, Profile]) -> None:
    by_name = (
        at
        for word in re.split(r"\|(?![^(]*\))", _NAMED_LIKE[name])
        for at, profile in candidates.items()
        if re.search(word, key(profile.name))
    )
    is_only = len(candidates) == 1 and name in entry.columns.missing and name != "tag"
    at = next(by_name, next(iter(candidates)) if is_only else None)
    if at is not None:
        entry.map(name, at)
        entry.guesses.append(f'{name} is taken from "{candidates[at].name}".')


def _guess_time(entry: Entry) -> None:
    if not entry.sample.header[0] and entry.sample.profiles[0].dates > 0.9:  # a pandas index
        entry.map("ts", 0)
        return
    times = {at: p for at, p in _free(entry).items() if is_time(p)}
    fullest = max((profile.filled for profile in times.values()), default=0)
    starts = {at: p for at, p in times.items() if p.filled > 0.9 * fullest}
    _guess(entry, "ts", starts)
    for at in entry.columns.mapped.get("ts", ()):
        if any(profile.clocks > 0.9 for profile in entry.sample.profiles[at + 1 : at + 2]):
            entry.map("ts", at, at + 1)
        ends = [i for i, p in times.items() if re.search("end|clear|reset|off", key(p.name))]
        if ends and ends[0] != at and entry.table in _ENDS:
            entry.map(_ENDS[entry.table], ends[0])


def _guess_order_type(entry: Entry) -> None:
    for at, profile in _free(entry, is_text=True).items():
        if profile.distinct.is_in(["PM01", "PM02"]).sum() == 2:
            entry.questions.append(
                f'"{profile.name}" has SAP order types, whose meaning differs from plant to plant. '
                f'To tell repairs from planned work, add is_planned = "{entry.sample.header[at]}" '
                "to columns, and a line such as words = { PM01 = 0, PM02 = 1 }."
            )


def _is_years(profile: Profile) -> bool:
    return bool(profile.distinct.str.contains(r"^(18|19|20)\d\d$").all())
