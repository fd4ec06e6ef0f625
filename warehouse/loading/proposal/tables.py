"""Which table a sample feeds, by its files' names, its columns' names and what they hold."""

import re
from collections.abc import Mapping

from warehouse.loading.files import table_in_name
from warehouse.loading.names import key
from warehouse.loading.proposal.samples import Export, Profile, Sample

_IN_FILE_NAMES = {
    "assets": "asset|register|equipment|machines|turbines|inventory|fleet|static|ih08|anlagen",
    "tags": "tags|tag.?list|limit|threshold|points|grenzwert",
    "readings": "reading|scada|histori(an|e)|telemetry|trend|signals|sensor|measure|messwert",
    "alarms": r"alarm|event|error|status|logs?(?![a-z])|journal|alert|meldung",
    "repairs": r"repair|orders|work.?order|maint|(?<![a-z])wos?(?![a-z])|iw3[89]|auftr|wartung",
    "defects": "defect|failure|break(s|down)|outage|incident|notification|iw2[89]|finding|störung",
}
_IN_COLUMN_NAMES = {
    "assets": """manufacturer install commission built ^model serial parent latitude material ^age$
        ^rat(ed|ing) (asset|equipment)type criticality""",
    "tags": "limit nominal threshold engunit ^units?$ ^(lo|low|hi|high)$ ^weight$ ^role$",
    "alarms": """alarm error(id|code) event(type|time|stamp) message time(detected|reset|on|off)$
        cleared displaypath ^code$ timestamp(start|end)""",
    "repairs": """workorder wonum (work|order|pm)type ^order$ shorttext ^action planned ^actfinish
        actualfinish cost repair startdate workdone technician""",
    "defects": "fail defect malfunct incident break notif damage ^level$ finding ^endedat$",
}
_TIME_WORDS = "time|date|stamp|^ts$|zeit|datum|fecha|时间|日期"


def rank_tables(sample: Sample) -> list[tuple[float, str]]:
    """The tables that the sample could feed, each with its score, the likeliest first."""
    keys = [key(name) for name in sample.header]
    scores = {table: _named(sample.exports[0], table) for table in _IN_FILE_NAMES}
    long, register = sample.matched("readings").mapped, sample.matched("assets").mapped
    claimed = set()
    for table, patterns in _IN_COLUMN_NAMES.items():
        if table == "tags" and "ts" in long:
            continue
        hits = [{name for name in keys if re.search(p, name)} for p in patterns.split()]
        claimed |= set().union(*hits)
        scores[table] += min(sum(map(bool, hits)), 3)

    has_time = any(is_time(profile) for profile in sample.profiles)
    if "value" in long and not sample.matched("alarms").mapped.keys() & {"code", "priority"}:
        scores["readings"] += 5
    elif "tag" in long and "ts" not in long:
        scores["tags"] += 3
    elif has_time:
        scores["readings"] += _as_wide(sample, long, claimed)
    ids = [sample.profiles[at] for at in register.get("asset_id", ())] or sample.profiles[:2]
    if "ts" not in long and any(p.is_unique and not is_time(p) for p in ids):
        scores["assets"] += 1.5 if has_time else 2.5
    if not has_time and sample.rows.height:
        scores = {table: scores[table] for table in ("assets", "tags")}
    ranked = [(score, table) for table, score in scores.items() if score >= 1]
    return sorted(ranked, key=lambda one: -one[0])


def _as_wide(sample: Sample, mapped: Mapping[str, tuple[int, ...]], claimed: set[str]) -> float:
    """A wide file has a time, and numbers under names that no other table has `claimed`."""
    others = [
        profile
        for at, profile in enumerate(sample.profiles)
        if profile.filled and at not in mapped.get("asset_id", ())
        if not is_time(profile) and profile.clocks < 0.9
    ]
    signals = [p for p in others if p.numbers > 0.8 and key(p.name) not in claimed]
    has_clock = any(
        p.clocks > 0.9 or (p.dates > 0.9 and ":" in p.distinct[0]) for p in sample.profiles[:5]
    )
    if not ("ts" in mapped or has_clock or sample.profiles[0].dates > 0.9):
        return 0
    if len(signals) > 0.6 * len(others):
        return 3.5
    has_decimals = any(profile.distinct.str.contains("[.,]").any() for profile in signals)
    return 2 * (has_decimals and len(others) - len(signals) <= 2)


def is_time(profile: Profile) -> bool:
    if profile.dates > 0.8:
        return True
    numbers = profile.distinct.str.replace(",", ".").cast(float, strict=False)
    is_named = re.search(_TIME_WORDS, key(profile.name)) is not None
    return is_named and profile.numbers > 0.9 and bool((numbers >= 10_000).all())


def named_tables(export: Export) -> tuple[str, ...]:
    return tuple(table for table in _IN_FILE_NAMES if _named(export, table))


def _named(export: Export, table: str) -> float:
    """The nearer a name is to the rows, the more it says."""
    folder, _, name = export.path.rpartition("/")
    if key(export.sheet.name or "") == table:
        return 20
    if table_in_name(export.path) == table:
        return 10
    weights = ((export.sheet.name or "", 4), (name, 3), (folder, 2))
    return max(w * bool(re.search(_IN_FILE_NAMES[table], text.casefold())) for text, w in weights)
